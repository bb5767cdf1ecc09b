import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Link } from 'wouter-preact';
import { formatDuration } from '../../../contract/data/durations';
import { meaningOf, quietSentence } from '../../../view/brief';
import type { GateReport, RunReport } from '../../../view/report';
import { causeWords } from '../../../view/wording';
import type { RunView } from '../../run-view';
import { ActButton, ResolveButton } from '../act-dialog';
import { address } from '../api';
import { columnsFor, Drawing } from '../drawing';
import { GateCard } from '../gate';
import { LabelLinks } from '../labels';
import { Loaded, Note, Panel, useFirst } from '../layout';
import { useLive } from '../live';
import { runLink, useQuery, useTitle } from '../navigation';
import { ModelCalls, PlanPanel } from '../plan';
import { Badge, Lines, OutcomeBadge, Plain, When } from '../values';
import { RunHistory } from './run-history';
import { RunItems } from './run-items';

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
          {meaningOf(report).replace(/^./, (first) => first.toUpperCase())}. Opened <When atMs={openedAtMs} />
          {requestedBy && <Plain text={` for ${requestedBy}`} />}
          {closedAtMs && ` · took ${formatDuration(closedAtMs - openedAtMs)}`}
          {round > 1 && ` · round ${round}`}
          {risk !== 'low' && ` · ${risk} risk`}
        </p>
        <LabelLinks labels={report.labels} />
      </div>
      <div class="buttons">
        {verbs.map((verb) => (
          <ActButton key={verb} saga={saga} run={run} intent={{ verb }} />
        ))}
        {view.isForgettable && <ActButton saga={saga} run={run} intent={{ verb: 'forget' }} />}
      </div>
    </header>
  );
}

function Leftovers({ view }: { view: RunView }): JSX.Element {
  const { saga, run, leftovers } = view.report;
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
              <code>{path}</code> <Lines text={reason} />
            </p>
            {declared && <Badge tone="muted">declared</Badge>}
            {view.resolvable.includes(path) && (
              <ResolveButton saga={saga} run={run} path={path} isMitigable={view.mitigable.includes(path)} />
            )}
          </li>
        ))}
      </ul>
      {more}
    </Panel>
  );
}

function SignalWait({ report: { saga, run }, wait }: { report: RunReport; wait: GateReport }): JSX.Element {
  const { path, signal, signalName = path, expiresAt, isExpired } = wait;
  if (isExpired)
    return (
      <Note tone="info">
        <code>{path}</code> waited in vain for the signal "{signal}".
      </Note>
    );
  return (
    <Note tone="info">
      <div class="with-button">
        <p>
          <code>{path}</code> waits for the signal "{signal}", and gives up <When atMs={Date.parse(expiresAt)} />. To
          reach this step alone, send it as <code>{signalName}</code>.
        </p>
        <ActButton saga={saga} run={run} intent={{ verb: 'signal', name: signalName }} />
      </div>
    </Note>
  );
}

function AgentWait({ wait: { path, expiresAt } }: { wait: RunView['report']['waiting'][number] }): JSX.Element {
  return (
    <Note tone="info">
      <code>{path}</code> waits for a call from its outside agent, and gives up <When atMs={Date.parse(expiresAt)} />.
    </Note>
  );
}

function RunDetails({ view }: { view: RunView }): JSX.Element {
  const [step, setStep] = useState<string>();
  const [item, setItem] = useState<string>();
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
            <Plain text={`${causeWords(failure)}.`} />
          </strong>{' '}
          <Lines text={failure.message} />
        </Note>
      )}
      {report.finished && (
        <Note tone="warn">
          <Plain text={report.finished.by} /> finished it by hand: <Lines text={report.finished.reason ?? ''} />
        </Note>
      )}
      {report.handover && <p class="quiet small">Execution: {report.handover}.</p>}
      {report.quiet && <Note tone="info">{quietSentence(report.quiet)}</Note>}
      {shownGates.map((gate) => (
        <GateCard key={`${gate.path} ${gate.gate}`} gate={gate} />
      ))}
      {moreGates}
      {report.waiting.map(
        (wait) =>
          wait.kind === 'signal' &&
          (wait.awaitsAgent ? (
            <AgentWait key={wait.path} wait={wait} />
          ) : (
            <SignalWait key={wait.path} report={report} wait={wait} />
          )),
      )}
      <div class={columnsFor(drawing)}>
        <Panel title="Steps" aside={<span class="quiet small">Choose a step to filter</span>}>
          <Drawing drawing={drawing} selected={step} onSelect={setStep} />
        </Panel>
        <div class="column">
          {report.leftovers.length > 0 && <Leftovers view={view} />}
          {view.items.length > 0 && <RunItems items={view.items} selected={item} onSelect={setItem} />}
          <RunHistory
            view={view}
            step={step}
            item={item}
            onClearStep={() => setStep(undefined)}
            onClearItem={() => setItem(undefined)}
          />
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
