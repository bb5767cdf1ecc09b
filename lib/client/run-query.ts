import { misuse } from '../contract/errors';
import type { RunStatus } from '../view/brief';
import type { RunFilter } from '../view/search';

/** A run must meet all that is given. */
export interface RunQuery {
  /** How it ended, or that it is `waiting` or `running`. */
  readonly outcome?: RunStatus;
  /** Of what turned the run back, of a step that failed for good, or of an undo. */
  readonly error?: string;
  /** Where it failed, or waits at a gate. With `error`, where that error was. */
  readonly step?: string;
  /** Values of the saga's `labels`. */
  readonly labels?: Readonly<Record<string, string | number | boolean>>;
  /** It opened from this time on, and before `to`. */
  readonly from?: Date;
  readonly to?: Date;
}

/** What it does not know is refused, since an act would otherwise reach further than was meant. */
export function filterOf({ labels = {}, outcome, error, step, from, to, ...others }: RunQuery): RunFilter {
  const [unknown] = Object.keys(others);
  if (unknown !== undefined)
    throw misuse(`Runs are not found by "${unknown}". They are by: labels, outcome, error, step, from, to.`);
  const texts = Object.fromEntries(Object.entries(labels).map(([name, value]) => [name, String(value)]));
  return { labels: texts, outcome, error, step, fromMs: from?.getTime(), toMs: to?.getTime() };
}
