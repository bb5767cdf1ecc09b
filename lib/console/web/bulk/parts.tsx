import type { JSX } from 'preact';
import type { Reasons } from '../../../client/bulk/tally';
import type { Tone } from '../../../graph/palette';
import { countOfRuns } from '../../../view/wording';
import type { RunQuery } from '../../run-query';
import { Note } from '../layout';
import { runLink } from '../navigation';
import { Lines, Plain } from '../values';

export function QueryChips({ query: { hours, ...rest } }: { query: RunQuery }): JSX.Element {
  const parts = Object.entries({ ...rest, opened: hours && `in the last ${hours}h` });
  return (
    <p class="chips">
      {parts.map(
        ([name, value]) =>
          value && (
            <span key={name}>
              <span class="quiet">{name}</span> <Plain text={value} />
            </span>
          ),
      )}
    </p>
  );
}

/** In a tab of its own, so that the dialog stays. */
export function RunAside(run: { saga: string; run: string }): JSX.Element {
  return (
    <a href={runLink(run)} target="_blank" rel="noreferrer">
      <Plain text={run.run} />
    </a>
  );
}

export function ReasonsNote({ tone, what, of }: { tone: Tone; what: string; of: Reasons }): JSX.Element | null {
  if (of.count === 0) return null;
  return (
    <Note tone={tone}>
      <strong>
        {what}: {countOfRuns(of.count)}
      </strong>
      {of.reasons.map(({ why, count, first }) => (
        <div key={why} class="reason">
          <Lines text={why} />
          <p class="named small">
            {first.map((run) => (
              <RunAside key={runLink(run)} {...run} />
            ))}
            {count > first.length && <span>and {count - first.length} more</span>}
          </p>
        </div>
      ))}
      {of.unlisted > 0 && <p class="reason">And {countOfRuns(of.unlisted)} for other reasons.</p>}
    </Note>
  );
}
