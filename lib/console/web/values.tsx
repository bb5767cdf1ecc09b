import { Fragment, type JSX } from 'preact';
import { DAY_MS, formatDuration, HOUR_MS, MINUTE_MS } from '../../contract/data/durations';
import type { Json } from '../../contract/data/json';
import type { Tone } from '../../graph/palette';
import { inLines, oneLine, type Row, rowsOf, type Section } from '../../view/brief';
import type { RunReport } from '../../view/report';

export const TONES: Record<RunReport['outcome'], Tone> = {
  'needs-attention': 'bad',
  waiting: 'warn',
  running: 'info',
  committed: 'good',
  'rolled-back': 'undo',
  mitigated: 'warn',
};

export function Badge({ tone, children }: { tone: Tone; children: string }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function OutcomeBadge({ outcome }: Pick<RunReport, 'outcome'>): JSX.Element {
  return <span class={`badge dotted ${TONES[outcome]}`}>{outcome}</span>;
}

/** Users' text, which may not hide or reorder the words around it. */
export function Plain({ text }: { text: string }): JSX.Element {
  return <bdi>{oneLine(text)}</bdi>;
}

/** Users' text that may have line breaks. Its lines keep to a box of their own, so that none passes for ours. */
export function Lines({ text }: { text: string }): JSX.Element {
  return <bdi class={text.trimEnd().includes('\n') ? 'lines' : undefined}>{inLines(text)}</bdi>;
}

/** How far a moment is from now. The exact time shows on hover. */
export function When({ atMs }: { atMs: number }): JSX.Element {
  const aheadMs = atMs - Date.now();
  const unitMs = Math.abs(aheadMs) >= DAY_MS ? HOUR_MS : MINUTE_MS;
  const span = formatDuration(Math.round(Math.abs(aheadMs) / unitMs) * unitMs).replace(/(?<=[dh])(?=\d)/, ' ');
  const soon = aheadMs > 1000 ? 'in under a minute' : 'just now';
  const exact = new Date(atMs).toISOString();
  return (
    <time dateTime={exact} title={exact}>
      {Math.abs(aheadMs) < MINUTE_MS ? soon : aheadMs > 0 ? `in ${span}` : `${span} ago`}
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
            <Lines text={value} />
          </dd>
        </Fragment>
      ))}
    </dl>
  );
}

export function SectionOf({ section }: { section: Section }): JSX.Element {
  const { heading, lines = [], items = [], rows = [], omitted, isWarning } = section;
  return (
    <div class={isWarning ? 'caution' : undefined}>
      <h3>{heading}</h3>
      {lines.map((line) => (
        <p key={line}>
          <Lines text={line} />
        </p>
      ))}
      {items.length > 0 && (
        <ul>
          {items.map((item) => (
            <li key={item}>
              <Lines text={item} />
            </li>
          ))}
        </ul>
      )}
      {rows.length > 0 && <Rows rows={rows} />}
      {omitted ? <p class="quiet">… and {omitted} more</p> : null}
    </div>
  );
}

export function Data({ value }: { value: Json | undefined }): JSX.Element {
  return <Rows rows={rowsOf(value)} />;
}
