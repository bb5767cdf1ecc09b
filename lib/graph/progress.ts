import { groupedBy } from '../contract/data/grouped';
import { parsePath } from '../contract/manifest/paths';
import type { Leftover } from '../ledger/facts';
import type { StepReport, StepStatus } from '../view/report';
import type { Tone } from './palette';

export type PathStatus = Pick<StepReport, 'path' | 'status'> & Partial<Pick<StepReport, 'attempts' | 'confirmed'>>;

/** A step whose effect should be gone, and is not known to be, is a `leftover` whatever else it is. */
export type Shown = StepStatus | 'leftover' | 'confirmed gone';

/** How far a step has got in a run. A step in a loop has one for all its items. */
export interface Progress {
  readonly status: Shown;
  readonly tone: Tone;
  /** Where the step ran for several items: `2 undone, 1 unknown`. */
  readonly counts?: string;
  readonly isAtGate: boolean;
}

/** What most needs an eye comes first, so that one unknown item is not hidden by a hundred undone ones. */
const TONES: Record<Shown, Tone> = {
  leftover: 'bad',
  unknown: 'bad',
  waiting: 'warn',
  running: 'info',
  done: 'good',
  mitigated: 'warn',
  'not-done': 'bad',
  undone: 'undo',
  'confirmed gone': 'undo',
  skipped: 'muted',
};

type Entry = Omit<PathStatus, 'status'> & { readonly status: Shown };

export function progressByStep(steps: readonly PathStatus[], leftovers: readonly Leftover[]): Map<string, Progress> {
  const live = new Set(leftovers.flatMap(({ path, declared }) => (declared ? [] : path)));
  const entries = steps.map(
    (step): Entry => ({
      ...step,
      status: live.has(step.path) ? 'leftover' : step.confirmed ? 'confirmed gone' : step.status,
    }),
  );
  const byId = groupedBy(entries, ({ path }) => parsePath(path).id);
  return new Map([...byId].map(([id, items]) => [id, progressOf(items)]));
}

function progressOf(items: readonly Entry[]): Progress {
  const tallies = (Object.keys(TONES) as Shown[])
    .map((status) => ({ status, count: items.filter((item) => item.status === status).length }))
    .filter(({ count }) => count > 0);
  const status = tallies[0]?.status ?? 'unknown';
  return {
    status,
    tone: TONES[status],
    counts: items.length > 1 ? tallies.map((each) => `${each.count} ${each.status}`).join(', ') : undefined,
    isAtGate: items.some((item) => item.status === 'waiting' && !item.attempts),
  };
}
