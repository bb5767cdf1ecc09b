import { parsePath } from '../contract/paths';
import type { StepReport, StepStatus } from '../runtime/report';
import type { Tone } from './palette';

export type PathStatus = Pick<StepReport, 'path' | 'status'> & Partial<Pick<StepReport, 'attempts'>>;

/** How a step stands in a run. A step in a loop has one standing for all its items. */
export interface Standing {
  readonly status: StepStatus;
  readonly tone: Tone;
  /** Where the step ran for several items: `2 undone, 1 unknown`. */
  readonly counts?: string;
  readonly isAtGate: boolean;
}

/** What most needs an eye comes first, so that one unknown item is not hidden by a hundred undone ones. */
const TONES: Record<StepStatus, Tone> = {
  unknown: 'bad',
  waiting: 'warn',
  running: 'info',
  done: 'good',
  mitigated: 'warn',
  'not-done': 'bad',
  undone: 'undo',
  skipped: 'muted',
};

export function standingsOf(steps: readonly PathStatus[]): Map<string, Standing> {
  const byId = new Map<string, PathStatus[]>();
  for (const step of steps) {
    const { id } = parsePath(step.path);
    const items = byId.get(id) ?? [];
    items.push(step);
    byId.set(id, items);
  }
  return new Map([...byId].map(([id, items]) => [id, standingOf(items)]));
}

function standingOf(items: readonly PathStatus[]): Standing {
  const counted = (Object.keys(TONES) as StepStatus[])
    .map((status) => ({ status, count: items.filter((item) => item.status === status).length }))
    .filter(({ count }) => count > 0);
  const status = counted[0]?.status ?? 'unknown';
  return {
    status,
    tone: TONES[status],
    counts: items.length > 1 ? counted.map((each) => `${each.count} ${each.status}`).join(', ') : undefined,
    isAtGate: items.some((item) => item.status === 'waiting' && !item.attempts),
  };
}
