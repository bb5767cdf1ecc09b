import { isObject, type Json, own } from '../contract/data/json';
import { leaseMs, wholeSeconds } from '../contract/limits';
import { analyseText } from '../spec/analyse';
import { actionSpec, type Effectful, effectfulsOf, findSpecOf, longForm, verifications } from '../spec/calls';
import { callbackOf, LONGEST_DELAY_MS, retryOf, retryPolicy, settleMsOf, timeoutMsOf, turnsOf } from '../spec/defaults';
import type { CallSpec, RetrySpec } from '../spec/schema';
import { loopsAround, type SagaFile, type SpecStep } from '../spec/tree';
import { honoursKeys, undoRequestsFor } from './undo-requests';

export interface CallLimits {
  readonly attempts: number;
  readonly timeoutMs: number;
  /** Every attempt timing out, with the waits between them. */
  readonly worstMs: number;
}

/** The limits of one use of an action, with the saga's defaults and the action's own settings applied. */
export function limitsOf(file: SagaFile, call: CallSpec, override?: RetrySpec): CallLimits {
  const name = call.do ?? '';
  const retry = retryPolicy([override], retryOf(file, name, call));
  const { attempts, backoff } = retry;
  const timeoutMs = timeoutMsOf(file, name, call) + (callbackOf(actionSpec(file, name))?.timeoutMs ?? 0);
  const intervalMs = 1000 * wholeSeconds(retry.intervalMs);
  const longestMs = retry.maxDelayMs ?? Math.max(intervalMs, LONGEST_DELAY_MS);
  let worstMs = attempts * timeoutMs;
  for (let wait = 0; wait < attempts - 1; wait++) worstMs += Math.min(longestMs, intervalMs * backoff ** wait);
  return { attempts, timeoutMs, worstMs };
}

/** The most items that a loop can get: by its own limit, its literal list, or the input's schema. */
export function itemLimit(file: SagaFile, { spec }: SpecStep): number | undefined {
  if (Array.isArray(spec.forEach)) return Math.min(spec.forEach.length, spec.maxItems ?? Number.POSITIVE_INFINITY);
  if (spec.maxItems !== undefined) return spec.maxItems;
  const [variable, ...fields] = analyseText(spec.forEach).soleReference ?? [];
  let schema: Json | undefined = variable === 'input' ? file.spec.input : undefined;
  for (const field of fields)
    schema = isObject(schema) && isObject(schema.properties) ? own(schema.properties, field) : undefined;
  return isObject(schema) && typeof schema.maxItems === 'number' ? schema.maxItems : undefined;
}

export interface RollbackTime {
  readonly worstMs: number;
  /** The step whose undos take the largest share. */
  readonly slowest?: SpecStep;
  /** A loop has no limit, and was counted as one item. */
  readonly isOpenEnded: boolean;
}

function settlingMs(file: SagaFile, { spec }: Effectful): number {
  return spec.readOnly ? 0 : settleMsOf(file, spec);
}

function undoMs(file: SagaFile, owner: Effectful): number {
  const times = undoRequestsFor(file, owner).map((request) => {
    const { worstMs, timeoutMs } = limitsOf(file, request.call);
    if (!honoursKeys(file, request)) return timeoutMs;
    // An unknown step is undone a second time once it is quiet. A mitigation waits until then, and acts once.
    return request.noun === 'undo' && settlingMs(file, owner) > 0 ? 2 * worstMs : worstMs;
  });
  return Math.max(0, ...times) + (owner.spec.undo ? findMs(file, owner) : 0);
}

/** One inquiry that uses all its attempts. */
function findMs(file: SagaFile, { spec }: Effectful): number {
  const find = findSpecOf(spec);
  return find ? limitsOf(file, find).worstMs : 0;
}

interface Undos extends RollbackTime {
  /** The longest that a step can take to become quiet. Steps do so side by side. */
  readonly quietMs: number;
}

function undosOf(file: SagaFile, isParallel: boolean, known: Map<SagaFile, Undos>): Undos {
  const cached = known.get(file);
  if (cached) return cached;
  const shares: { step: SpecStep; ms: number }[] = [];
  let [isOpenEnded, quietMs] = [false, 0];
  function add(step: SpecStep, ms: number, calls: number): void {
    const limits = loopsAround(step).map((loop) => itemLimit(file, loop));
    isOpenEnded ||= ms > 0 && limits.includes(undefined);
    shares.push({ step, ms: isParallel ? ms : limits.reduce<number>((all, each) => all * (each ?? 1), ms * calls) });
  }
  for (const owner of effectfulsOf(file).filter(({ step }) => !step.pastPivot || step.isPivot)) {
    const calls = owner.isTool ? (owner.spec.maxCalls ?? turnsOf(owner.step.spec.agent)) : 1;
    // A pivot is never undone, but a rollback waits to learn that it did not happen.
    if (!owner.step.pastPivot) add(owner.step, undoMs(file, owner), calls);
    // An unknown step is looked for at once, and again when it is quiet.
    const unknownMs = leaseMs(limitsOf(file, owner.spec).timeoutMs) + settlingMs(file, owner);
    quietMs = Math.max(quietMs, Math.max(unknownMs, findMs(file, owner)) + findMs(file, owner));
  }
  for (const step of file.steps) {
    if (!step.child || step.pastPivot) continue;
    const inner = undosOf(step.child, isParallel, known);
    add(step, inner.worstMs, 1);
    isOpenEnded ||= inner.isOpenEnded;
    quietMs = Math.max(quietMs, inner.quietMs);
  }
  const worstMs = shares.reduce((all, { ms }) => (isParallel ? Math.max(all, ms) : all + ms), 0);
  const slowest = shares.filter(({ ms }) => ms > 0).sort((a, b) => b.ms - a.ms)[0]?.step;
  const undos = { worstMs, slowest, isOpenEnded, quietMs };
  known.set(file, undos);
  return undos;
}

/** An unknown step becomes quiet, then every undo, find and verification uses all its attempts. People and models are not counted. */
export function worstRollback(root: SagaFile): RollbackTime {
  const { quietMs, ...undos } = undosOf(root, root.spec.rollback?.order === 'parallel', new Map());
  const verifyMs = verifications(root.spec).reduce((all, { call }) => all + limitsOf(root, longForm(call)).worstMs, 0);
  return { ...undos, worstMs: undos.worstMs + verifyMs + quietMs };
}
