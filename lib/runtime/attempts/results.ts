import { fitsIn, type Json, toJson } from '../../contract/data/json';
import { Errors, messageOf } from '../../contract/errors';
import { MAX_VALUE_BYTES } from '../../contract/limits';
import type { Call, Manifest } from '../../contract/manifest/manifest';
import { actionStepAt } from '../../contract/manifest/paths';
import { InvalidRequest, MAX_RETRY_AFTER_MS, NotTaken } from '../../contract/targets';
import type { AttemptResult, Begin } from '../../ledger/facts';
import type { Attempt } from '../../ledger/fold';
import { clip, isListed, type NamedError } from '../core/failures';
import { outcomeOf, quietAtMs } from '../protocol/effects';

/** How services say that another request with this key is at work. */
const CONFLICT = /^(Http\.)?409$|conflict|in_?progress|key_?in_?use/i;

export function resultOfOutput(output: unknown): AttemptResult {
  let json: Json;
  try {
    json = toJson(output);
  } catch (error) {
    return {
      outcome: 'done',
      error: Errors.invalidOutput,
      message: clip(`The output is not JSON: ${messageOf(error)}`),
    };
  }
  if (fitsIn(MAX_VALUE_BYTES, json)) return { outcome: 'done', output: json };
  const message = `The output is over ${MAX_VALUE_BYTES} bytes. Store the data elsewhere and return a reference.`;
  return { outcome: 'done', error: Errors.outputTooLarge, message };
}

/** Classes that say nothing of what went wrong. */
const PLAIN_CLASSES = ['Error', 'Object', 'String', 'Number', 'Boolean', 'SagaError', 'NotTaken', 'DOMException'];

/** `className` stands for the class of an error that was thrown in another thread. */
function namesOf(thrown: unknown): NamedError {
  const { name, code, className = thrown?.constructor?.name } = (thrown ?? {}) as Record<string, unknown>;
  const [own, coded, classed] = [name, code, PLAIN_CLASSES.includes(String(className)) || className].map((each) =>
    typeof each === 'string' || typeof each === 'number' ? String(each).slice(0, 200) : undefined,
  );
  // An Error that sets no name is known by its code, or else by its class.
  const error = (own === 'Error' ? undefined : own) || coded || classed || 'Error';
  const other = error === coded || (error === classed && own !== error) ? own : coded;
  return { error, code: other, ...(classed && classed !== error && classed !== other && { alias: classed }) };
}

export type Meanings = Pick<Call, 'rejects' | 'tolerates' | 'busy'>;

/** Of the attempts that came before under the same key. */
export interface Doubt {
  readonly isUnknown: boolean;
  /** When none of their requests can be at work any more. */
  readonly overAtMs: number;
}

export const NO_DOUBT: Doubt = { isUnknown: false, overAtMs: 0 };

export function doubtBefore(
  manifest: Manifest,
  { path, phase, key, attempt }: Begin,
  ofPhase: readonly Attempt[],
): Doubt {
  // A read holds no key.
  if (phase === 'find') return NO_DOUBT;
  const earlier = ofPhase.filter(({ begin }) => begin.key === key && begin.attempt < attempt);
  return {
    isUnknown: earlier.some((each) => outcomeOf(each) === 'unknown'),
    overAtMs: quietAtMs(earlier, actionStepAt(manifest, path)?.settleMs ?? 0),
  };
}

/** What an error proves. */
export function resultOfError(
  call: Meanings,
  thrown: unknown,
  { isUnknown, overAtMs }: Doubt,
  nowMs: number,
): AttemptResult {
  if (thrown instanceof InvalidRequest)
    return { outcome: 'rejected', error: thrown.name, message: clip(thrown.message) };
  const named = namesOf(thrown);
  const isBusy = thrown instanceof NotTaken || isListed(call.busy ?? [], named);
  const isTolerated = !(thrown instanceof NotTaken) && isListed(call.tolerates, named);
  const outcome = isTolerated ? 'done' : isBusy || isListed(call.rejects, named) ? 'rejected' : 'unknown';
  const { retryAfterMs } = (thrown ?? {}) as { retryAfterMs?: unknown };
  const notBeforeMs = typeof retryAfterMs === 'number' ? nowMs + Math.min(retryAfterMs, nowMs) : undefined;
  const result: AttemptResult = { outcome, ...named, message: clip(messageOf(thrown)), notBeforeMs };
  const asListed: AttemptResult = isBusy && !isTolerated ? { ...result, isBusy } : result;
  if (outcome === 'unknown' || !Object.values(named).some((name) => CONFLICT.test(name ?? ''))) return asListed;

  // A conflict may be with our own lost request, which can yet go either way. So it is asked again once that is over.
  const isInDoubt = outcome === 'done' ? nowMs < overAtMs : isUnknown;
  if (!isInDoubt) return asListed;
  const askAtMs = Math.max(notBeforeMs ?? 0, Math.min(overAtMs, nowMs + MAX_RETRY_AFTER_MS));
  return { ...result, outcome: 'unknown', isQuiet: true, notBeforeMs: askAtMs };
}
