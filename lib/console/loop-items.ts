import { groupedBy } from '../contract/data/grouped';
import type { RunReport, StepReport } from '../view/report';

/** One item of a loop, or one call of an agent, with all that is nested in it. */
export interface LoopItem {
  /** As `lines[3]`. */
  readonly path: string;
  readonly status: 'failed' | 'skipped' | 'waiting' | 'running' | 'undone' | 'not-done' | 'done';
  readonly why?: string;
}

const FIRST: readonly LoopItem['status'][] = ['failed', 'skipped', 'waiting', 'running'];

/** The outermost item that holds a step. */
export function itemAt(path: string | null | undefined): string | undefined {
  return /^[^[]+\[\d+\]/.exec(path ?? '')?.[0];
}

function standingOf(path: string, steps: readonly StepReport[], report: RunReport): Omit<LoopItem, 'path'> {
  const { failure, leftovers, waiting } = report;
  if (failure && itemAt(failure.step) === path) return { status: 'failed', why: failure.error };
  const trouble =
    leftovers.find((each) => !each.declared && itemAt(each.path) === path) ??
    waiting.find((each) => each.kind === 'escalation' && itemAt(each.path) === path);
  if (trouble) return { status: 'failed', why: trouble.reason };
  const skipped = steps.find(({ skippedAfter }) => skippedAfter);
  if (skipped) return { status: 'skipped', why: skipped.skippedAfter };
  const has = (...wanted: StepReport['status'][]): boolean => steps.some(({ status }) => wanted.includes(status));
  if (has('waiting')) return { status: 'waiting' };
  if (has('running')) return { status: 'running' };
  if (has('unknown')) return { status: 'failed', why: 'It may have taken effect' };
  if (has('done', 'mitigated')) return { status: 'done' };
  return { status: has('undone') ? 'undone' : 'not-done' };
}

/** Those that went wrong first, then those still open, then the rest in their order. */
export function loopItems(report: RunReport): LoopItem[] {
  const byItem = groupedBy(report.steps, ({ path }) => itemAt(path));
  const rank = ({ status }: LoopItem): number => (FIRST.includes(status) ? FIRST.indexOf(status) : FIRST.length);
  return [...byItem]
    .flatMap(([path, steps]) => (path ? { path, ...standingOf(path, steps, report) } : []))
    .sort((a, b) => rank(a) - rank(b));
}
