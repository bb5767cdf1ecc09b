import { canonicalJson } from '../data/json';
import { isJob } from './jobs';
import { actionOf, callsOf } from './lookup';
import type { Manifest, Step } from './manifest';

function outlineOfStep(manifest: Manifest, step: Step): unknown {
  // A fixed wait may be entered or not, as the machine has it.
  const until = step.kind === 'wait' && step.waitMs > 0 ? [] : ['until'];
  const has = ['when', 'check', 'approval', ...until, 'find', 'tool', 'slice', 'idleMs'].filter((part) =>
    Reflect.get(step, part),
  );
  return [
    [step.id, step.kind, step.pastPivot, has, 'steps' in step && step.steps, 'concurrency' in step && step.concurrency],
    step.kind === 'action' && step.effect.kind,
    callsOf(step).map(({ action }) => [action, isJob(actionOf(manifest, action))]),
    step.onError.map(({ then, fallback, notify, retry }) => [then, fallback, Boolean(notify), Boolean(retry)]),
  ];
}

/** All that decides a machine's states and edges. One saga's machine can drive another's run only where these are equal. */
export function outlineOf(manifest: Manifest): string {
  const { root, steps, rollback } = manifest;
  const verify = rollback.verify.map(({ action }) => action);
  return canonicalJson([
    root,
    steps.map((step) => outlineOfStep(manifest, step)),
    rollback.order,
    rollback.onUndoFailure,
    verify,
  ]);
}
