import { Fragment, type JSX } from 'preact';
import { oneLine, type Row, rowsOf } from '../../approvals/brief';
import { formatDuration } from '../../contract/data/durations';
import type { Json } from '../../contract/data/json';
import type { Tone } from '../../graph/palette';
import type { RunReport } from '../../view/report';

export const OUTCOMES: Record<RunReport['outcome'], { tone: Tone; meaning: string }> = {
  'needs-attention': { tone: 'bad', meaning: 'Effects may remain, and a person must act.' },
  waiting: { tone: 'warn', meaning: 'It waits for an answer.' },
  running: { tone: 'info', meaning: 'It has not closed yet.' },
  committed: { tone: 'good', meaning: 'It went through.' },
  'rolled-back': { tone: 'undo', meaning: 'No effect remains.' },
  mitigated: { tone: 'warn', meaning: 'Only declared effects remain.' },
};

export function Badge({ tone, children }: { tone: Tone; children: string }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function OutcomeBadge({ outcome }: Pick<RunReport, 'outcome'>): JSX.Element {
  return <span class={`badge dotted ${OUTCOMES[outcome].tone}`}>{outcome}</span>;
}

/** Users' text, which may not hide or reorder the words around it. */
export function Plain({ text }: { text: string }): JSX.Element {
  return <bdi>{oneLine(text)}</bdi>;
}

/** How far a moment is from now. The exact time shows on hover. */
export function When({ atMs }: { atMs: number }): JSX.Element {
  const aheadMs = atMs - Date.now();
  const unitMs = Math.abs(aheadMs) >= 86_400_000 ? 3_600_000 : 60_000;
  const span = formatDuration(Math.round(Math.abs(aheadMs) / unitMs) * unitMs).replace(/(?<=[dh])(?=\d)/, ' ');
  const soon = aheadMs > 1000 ? 'in under a minute' : 'just now';
  const exact = new Date(atMs).toISOString();
  return (
    <time dateTime={exact} title={exact}>
      {Math.abs(aheadMs) < 60_000 ? soon : aheadMs > 0 ? `in ${span}` : `${span} ago`}
    </time>
  );
}

/** For what has happened. A local run skips its waits, so its clock may be ahead of the reader's. */
export function Ago({ atMs }: { atMs: number }): JSX.Element {
  return <When atMs={Math.min(atMs, Date.now())} />;
}

export function Rows({ rows }: { rows: readonly Row[] }): JSX.Element {
  return (
    <dl class="rows">
      {rows.map(([label, value]) => (
        <Fragment key={label}>
          <dt>
            <Plain text={label} />
          </dt>
          <dd>
            <Plain text={value} />
          </dd>
        </Fragment>
      ))}
    </dl>
  );
}

export function Data({ value }: { value: Json | undefined }): JSX.Element {
  return <Rows rows={rowsOf(value)} />;
}
