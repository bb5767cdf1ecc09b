import type { ComponentChildren, JSX } from 'preact';
import { useContext } from 'preact/hooks';
import { Link } from 'wouter-preact';
import { counted } from '../../../contract/data/counted';
import type { Stalled } from '../../../local/sweeping';
import { causeWords, formatCount } from '../../../view/wording';
import type { AttentionView, InboxView } from '../../inbox-view';
import { ActButton, ResolveButton } from '../act-dialog';
import { GroupRow } from '../bulk/group-row';
import { GateRow } from '../gate';
import { Icon } from '../icon';
import { Empty, Loaded, PageHead, Panel } from '../layout';
import { OverviewContext, useLive } from '../live';
import { runLink } from '../navigation';
import { Ago, Badge, Lines, Plain } from '../values';

/** The inbox reads every run that it shows, which on a stack is paid for. */
const STACK_POLL_MS = 5000;

interface AlertProps {
  readonly item: { readonly saga: string; readonly run: string };
  /** Beside the run's name. */
  readonly remark?: string;
  readonly buttons: ComponentChildren;
  readonly children: ComponentChildren;
}

function AlertRow({ item, remark, buttons, children }: AlertProps): JSX.Element {
  return (
    <li class="item">
      <span class="mark large bad">
        <Icon name="alert" />
      </span>
      <div class="grow">
        <Link href={runLink(item)} class="item-title" data-row>
          <Plain text={item.run} /> {remark && <span>{remark}</span>}
        </Link>
        {children}
      </div>
      {buttons}
    </li>
  );
}

function AttentionRow({ item }: { item: AttentionView }): JSX.Element {
  const { saga, run, sinceMs, failure, leftovers, verbs, toResolve } = item;
  const first = leftovers.find((leftover) => !leftover.declared) ?? leftovers[0];
  const buttons = (
    <div class="buttons">
      {toResolve && <ResolveButton saga={saga} run={run} {...toResolve} />}
      {verbs.map((verb) => (
        <ActButton key={verb} saga={saga} run={run} intent={{ verb }} />
      ))}
    </div>
  );
  return (
    <AlertRow item={item} remark={counted(leftovers.length, 'leftover')} buttons={buttons}>
      {first && (
        <p>
          <code>{first.path}</code> <Lines text={first.reason} />
        </p>
      )}
      <p class="quiet small">
        {saga} · {failure && <Plain text={`${causeWords(failure)} · `} />}
        halted <Ago atMs={sinceMs} />
      </p>
    </AlertRow>
  );
}

function StalledRow({ item }: { item: Stalled }): JSX.Element {
  const { saga, run, problem } = item;
  return (
    <AlertRow item={item} buttons={<ActButton saga={saga} run={run} intent={{ verb: 'resume' }} />}>
      <p>
        <Lines text={problem ?? 'Its command ended half-way, and nothing drives it now.'} />
      </p>
      <p class="quiet small">
        {saga} · effects may remain{problem && ' · tried again every minute'}
      </p>
    </AlertRow>
  );
}

function Unlisted({ count, outcome }: { count: number; outcome: string }): JSX.Element | null {
  if (count === 0) return null;
  return (
    <footer>
      <Link href={`/runs?outcome=${outcome}`}>{formatCount(count)} more than fit here</Link>
    </footer>
  );
}

export function InboxPage(): JSX.Element {
  const { stack } = useContext(OverviewContext);
  const live = useLive<InboxView>('/inbox', stack === undefined ? undefined : STACK_POLL_MS);
  return (
    <>
      <PageHead title="Inbox" lead="What waits for a person, the most urgent first." />
      <Loaded live={live}>
        {({ groups, attention, gates, stalled = [], unlisted }) => (
          <>
            {stalled.length > 0 && (
              <Panel title="Stalled" aside={<Badge tone="bad">{String(stalled.length)}</Badge>}>
                <ul class="items">
                  {stalled.map((item) => (
                    <StalledRow key={runLink(item)} item={item} />
                  ))}
                </ul>
              </Panel>
            )}
            {groups.length > 0 && (
              <Panel title="By cause">
                <ul class="items">
                  {groups.map((group) => (
                    <GroupRow key={JSON.stringify([group.saga, group.kind, group.step, group.error])} group={group} />
                  ))}
                </ul>
              </Panel>
            )}
            {attention.length + unlisted.attention > 0 && (
              <Panel
                title="Needs attention"
                aside={<Badge tone="bad">{String(attention.length + unlisted.attention)}</Badge>}
              >
                <ul class="items">
                  {attention.map((item) => (
                    <AttentionRow key={runLink(item)} item={item} />
                  ))}
                </ul>
                <Unlisted count={unlisted.attention} outcome="needs-attention" />
              </Panel>
            )}
            {gates.length + unlisted.gates > 0 && (
              <Panel
                title="Waiting for a decision"
                aside={<Badge tone="warn">{String(gates.length + unlisted.gates)}</Badge>}
              >
                <ul class="items">
                  {gates.map((gate) => (
                    <GateRow key={`${runLink(gate)} ${gate.path} ${gate.gate}`} gate={gate} />
                  ))}
                </ul>
                <Unlisted count={unlisted.gates} outcome="waiting" />
              </Panel>
            )}
            {[groups, attention, gates, stalled].flat().length + unlisted.attention + unlisted.gates === 0 && (
              <Empty icon="check" title="Nothing waits for you">
                Gates and runs that need attention appear here as they come.
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
