import { Errors, type Failure } from '../../contract/errors';
import type { Manifest, Step } from '../../contract/manifest/manifest';
import { FactKeys } from '../../ledger/fact-keys';
import type { Fact, Seal, Verdict } from '../../ledger/facts';
import type { StepState } from '../../ledger/fold';
import { effectOf, isUndone } from '../../ledger/step-status';
import { isOverdue, type Run } from '../core/run';

export function deadlineFailure(step: string | null): Failure {
  return { step, error: Errors.deadlineExceeded, message: 'The run did not finish within its deadline.' };
}

/** Contends for a round's final verdict, and returns the one that stands. */
export async function contendVerdict(run: Run, verdict: Omit<Verdict, 'type' | 'afterPivot'>): Promise<Fact<Verdict>> {
  const { fact } = await run.ledger.write<Verdict>({ type: 'verdict', ...verdict });
  if (fact.direction !== 'forward') return fact;
  return (await run.ledger.write<Verdict>({ type: 'verdict', ...verdict, afterPivot: true })).fact;
}

/** In one read: the reason why a step may not go forward, if there is one. */
export async function forwardFence(
  run: Run,
  path: string | null,
  sealKeys: readonly string[] = [],
): Promise<Failure | undefined> {
  const facts = await run.ledger.getAll<Verdict | Seal>([FactKeys.verdict(1), FactKeys.verdict(1, true), ...sealKeys]);
  const directions = facts.flatMap((fact) => (fact?.type === 'verdict' ? [fact.direction] : []));
  if (directions.some((direction) => direction !== 'forward')) {
    return { step: path, error: Errors.aborted, message: 'The run has stopped going forward.' };
  }
  if (directions.length === 0 && isOverdue(run)) return deadlineFailure(path);
  return facts.find((fact) => fact?.type === 'seal')?.failure;
}

export function pivotsOf(manifest: Manifest): Step[] {
  return manifest.steps.filter((step) => step.kind === 'action' && step.pivot);
}

/** Whether a pivot may have happened. Only proof that it did not, or a person's finding, reopens rollback. */
export function holdsRun(pivot: StepState | undefined): boolean {
  return pivot !== undefined && effectOf(pivot) !== 'not-done' && !isUndone(pivot, 0);
}

export async function isPastPivot(run: Run): Promise<boolean> {
  const pivots = await Promise.all(pivotsOf(run.manifest).map((pivot) => run.ledger.readStep(pivot.id)));
  return pivots.some(holdsRun);
}
