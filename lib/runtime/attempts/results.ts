import { fitsIn, type Json, toJson } from '../../contract/data/json';
import { Errors, messageOf } from '../../contract/errors';
import { MAX_VALUE_BYTES } from '../../contract/limits';
import { findStep } from '../../contract/manifest/lookup';
import type { Call, Manifest } from '../../contract/manifest/manifest';
import { parsePath } from '../../contract/manifest/paths';
import { InvalidRequest, MAX_RETRY_AFTER_MS } from '../../contract/targets';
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

function namesOf(thrown: unknown): NamedError {
  const { name, code } = (thrown ?? {}) as { name?: unknown; code?: unknown };
  const [own, coded] = [name, code].map((each) =>
    typeof each === 'string' || typeof each === 'number' ? String(each).slice(0, 200) : undefined,
  );
  // A plain Error with a code is known by its code.
  const error = (own === 'Error' ? coded : own) || coded || 'Error';
  return { error, code: error === coded ? own : coded };
}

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
  const step = findStep(manifest, parsePath(path).id);
  return {
    isUnknown: earlier.some((each) => outcomeOf(each) === 'unknown'),
    overAtMs: quietAtMs(earlier, step?.kind === 'action' ? step.settleMs : 0),
  };
}

/** What an error proves. */
export function resultOfError(
  call: Pick<Call, 'rejects' | 'tolerates'>,
  thrown: unknown,
  { isUnknown, overAtMs }: Doubt,
  nowMs: number,
): AttemptResult {
  if (thrown instanceof InvalidRequest)
    return { outcome: 'rejected', error: thrown.name, message: clip(thrown.message) };
  const named = namesOf(thrown);
  const outcome = isListed(call.tolerates, named) ? 'done' : isListed(call.rejects, named) ? 'rejected' : 'unknown';
  const { retryAfterMs } = (thrown ?? {}) as { retryAfterMs?: unknown };
  const notBeforeMs = typeof retryAfterMs === 'number' ? nowMs + Math.min(retryAfterMs, nowMs) : undefined;
  const result: AttemptResult = { outcome, ...named, message: clip(messageOf(thrown)), notBeforeMs };
  if (outcome === 'unknown' || ![named.error, named.code].some((name) => CONFLICT.test(name ?? ''))) return result;

  // A conflict may be with our own lost request, which can yet go either way. So it is asked again once that is over.
  const isInDoubt = outcome === 'done' ? nowMs < overAtMs : isUnknown;
  if (!isInDoubt) return result;
  const askAtMs = Math.max(notBeforeMs ?? 0, Math.min(overAtMs, nowMs + MAX_RETRY_AFTER_MS));
  return { ...result, outcome: 'unknown', isQuiet: true, notBeforeMs: askAtMs };
}
