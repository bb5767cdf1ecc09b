import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Link } from 'wouter-preact';
import { formatDuration } from '../../../contract/data/durations';
import { MEANINGS, quietSentence } from '../../../view/brief';
import type { RunView } from '../../run-view';
import { ActButton } from '../act-dialog';
import { address } from '../api';
import { columnsFor, Drawing } from '../drawing';
import { GateCard } from '../gate';
import { Loaded, Note, Panel, useFirst } from '../layout';
import { useLive } from '../live';
import { runLink, useQuery, useTitle } from '../navigation';
import { ModelCalls, PlanPanel } from '../plan';
import { Badge, OutcomeBadge, Plain, When } from '../values';
import { RunHistory } from './run-history';

function Head({ view }: { view: RunView }): JSX.Element {
  const { report, verbs, openedAtMs, closedAtMs, requestedBy, risk } = view;
  const { saga, run, outcome, round } = report;
  return (
    <header class="page-head">
      <div>
        <p class="quiet small">
          <Link href="/runs">Runs</Link> / <Link href={address('/runs', { saga })}>{saga}</Link>
        </p>
        <h1>
          <Plain text={run} /> <OutcomeBadge outcome={outcome} />
        </h1>
        <p class="quiet">
          {MEANINGS[outcome].replace(/^./, (first) => first.toUpperCase())}. Opened <When atMs={openedAtMs} />
          {requestedBy && <Plain text={` for ${requestedBy}`} />}
          {closedAtMs && ` · took ${formatDuration(closedAtMs - openedAtMs)}`}
          {round > 1 && ` · round ${round}`}
          {risk !== 'low' && ` · ${risk} risk`}
        </p>
      </div>
      <div class="buttons">
        {verbs.map((verb) => (
          <ActButton key={verb} saga={saga} run={run} intent={{ verb }} />
        ))}
      </div>
    </header>
  );
}

function ResolveButton({ view, path }: { view: RunView; path: string }): JSX.Element | null {
  if (!view.resolvable.includes(path)) return null;
  const { saga, run } = view.report;
  const intent = { verb: 'resolve', path, as: 'undone' } as const;
  return <ActButton saga={saga} run={run} intent={intent} isMitigable={view.mitigable.includes(path)} />;
}

function Leftovers({ view }: { view: RunView }): JSX.Element {
  const { leftovers } = view.report;
  const [shown, more] = useFirst(
    leftovers.toSorted((a, b) => Number(a.declared) - Number(b.declared)),
    8,
  );
  const tone = leftovers.every((leftover) => leftover.declared) ? 'warn' : 'bad';
  return (
    <Panel title="Leftovers" aside={<Badge tone={tone}>{String(leftovers.length)}</Badge>}>
      <ul class="items">
        {shown.map(({ path, reason, declared }) => (
          <li key={path + reason} class="item compact">
            <p class="grow">
              <code>{path}</code> <Plain text={reason} />
            </p>
            {declared && <Badge tone="muted">declared</Badge>}
            <ResolveButton view={view} path={path} />
          </li>
        ))}
      </ul>
      {more}
    </Panel>
  );
}

function RunDetails({ view }: { view: RunView }): JSX.Element {
  const [step, setStep] = useState<string>();
  const { report, gates, plans, modelCalls, drawing } = view;
  const { failure, outcome } = report;
  const [shownGates, moreGates] = useFirst(gates, 3);
  const topicOf = (round: number): string => `rollback-plan/${round}`;
  const otherCalls = modelCalls.filter((call) => !plans.some(({ round }) => call.topic === topicOf(round)));
  return (
    <>
      <Head view={view} />
      {failure && (
        <Note tone={outcome === 'needs-attention' ? 'bad' : 'muted'}>
          <strong>
            <Plain text={`${failure.error}${failure.step ? ` at ${failure.step}` : ''}.`} />
          </strong>{' '}
          <Plain text={failure.message} />
        </Note>
      )}
      {report.quiet && <Note tone="info">{quietSentence(report.quiet)}</Note>}
      {shownGates.map((gate) => (
        <GateCard key={`${gate.path} ${gate.gate}`} gate={gate}>
          {gate.kind === 'escalation' && <ResolveButton view={view} path={gate.path} />}
        </GateCard>
      ))}
      {moreGates}
      {report.waiting
        .filter((gate) => gate.kind === 'signal')
        .map(({ path, signal, signalName, expiresAt, isExpired }) => (
          <Note key={path} tone="info">
            <code>{path}</code>{' '}
            {isExpired ? (
              <>waited in vain for the signal "{signal}".</>
            ) : (
              <>
                waits for the signal "{signal}", and gives up <When atMs={Date.parse(expiresAt)} />. To reach this step
                alone, send it as <code>{signalName}</code>.
              </>
            )}
          </Note>
        ))}
      <div class={columnsFor(drawing)}>
        <Panel title="Steps" aside={<span class="quiet small">Choose a step to filter</span>}>
          <Drawing drawing={drawing} selected={step} onSelect={setStep} />
        </Panel>
        <div class="column">
          {report.leftovers.length > 0 && <Leftovers view={view} />}
          <RunHistory view={view} step={step} onClear={() => setStep(undefined)} />
          {plans.map((plan) => (
            <PlanPanel
              key={plan.round}
              plan={plan}
              calls={modelCalls.filter((call) => call.topic === topicOf(plan.round))}
            />
          ))}
          {otherCalls.length > 0 && (
            <Panel title="Model calls">
              <ModelCalls calls={otherCalls} />
            </Panel>
          )}
        </div>
      </div>
    </>
  );
}

export function RunPage(): JSX.Element {
  const { saga = '', run = '' } = useQuery();
  const link = runLink({ saga, run });
  useTitle(run);
  return <Loaded live={useLive<RunView>(link)}>{(view) => <RunDetails key={link} view={view} />}</Loaded>;
}
