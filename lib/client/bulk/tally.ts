import { groupedBy } from '../../contract/data/grouped';
import type { RunStatus } from '../../view/brief';
import type { BulkRefusal, BulkResult, BulkRun } from './act-on-all';

/** The runs that give one reason. */
export interface Reason {
  readonly why: string;
  readonly count: number;
  readonly first: readonly { readonly saga: string; readonly run: string }[];
}

export interface Reasons {
  readonly count: number;
  /** How many of the runs have a reason that is not listed. */
  readonly unlisted: number;
  /** The commonest first. */
  readonly reasons: readonly Reason[];
}

/** A result of any size, cut to what a dialog or a terminal shows. */
export interface Tally {
  /** The runs that were acted on, or in a dry run would be. */
  readonly count: number;
  readonly first: readonly BulkRun[];
  /** How many runs past the first have a note. */
  readonly moreNotes: number;
  readonly already: number;
  readonly outcomes: readonly (readonly [RunStatus, number])[];
  readonly refused: Reasons;
  readonly failed: Reasons;
  readonly remaining: number;
}

const SHOWN = 20;
const NAMED_RUNS = 5;

/** A reason names its run, so reasons are compared without that. */
function reasonsOf(refusals: readonly BulkRefusal[]): Reasons {
  const groups = groupedBy(refusals, ({ run, why }) => why.replace(`Run ${JSON.stringify(run)} `, 'It '));
  const reasons = [...groups].map(([why, runs]) => ({
    why,
    count: runs.length,
    first: runs.slice(0, NAMED_RUNS).map(({ saga, run }) => ({ saga, run })),
  }));
  reasons.sort((a, b) => b.count - a.count);
  const unlisted = reasons.slice(SHOWN).reduce((sum, { count }) => sum + count, 0);
  return { count: refusals.length, unlisted, reasons: reasons.slice(0, SHOWN) };
}

export function tallyOf({ runs, refused, failed, remaining }: BulkResult): Tally {
  const byOutcome = groupedBy(runs, ({ outcome }) => outcome);
  const already = runs.filter(({ status }) => status === 'already').length;
  return {
    count: runs.length - already,
    first: runs.slice(0, SHOWN),
    moreNotes: runs.slice(SHOWN).filter(({ note }) => note).length,
    already,
    outcomes: [...byOutcome].map(([outcome, group]) => [outcome, group.length]),
    refused: reasonsOf(refused),
    failed: reasonsOf(failed),
    remaining,
  };
}
