import { fitsIn, isObject, type Json } from '../../contract/data/json';
import { Errors, messageOf } from '../../contract/errors';
import { MAX_VALUE_BYTES } from '../../contract/limits';
import { jobByHandle } from '../attempts/job-handles';
import { parseOutsideJson } from '../core/outside-json';
import type { JobRef, Ports } from '../core/ports';
import { secretIn, withoutSecrets } from '../values/callback-url';
import { completeJob, failJob, heartbeatJob } from './jobs';

export interface CallbackRequest {
  readonly method: string;
  /** It ends with the secret. */
  readonly path: string;
  readonly body: Uint8Array;
}

export interface CallbackResponse {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
}

/** Room for an output of the largest size, and for what is around it. */
export const MAX_CALLBACK_BYTES = MAX_VALUE_BYTES + 1024;
const FORMS = 'Send {"output": ...}, {"error": "Name", "message": "..."} or {"heartbeat": true}.';
const FIELDS: Readonly<Record<string, readonly string[]>> = { output: [], error: ['message'], heartbeat: [] };

type Word = { readonly output: Json } | { readonly error: string; readonly message?: string } | { heartbeat: true };

function respond(status: number, body: object, headers = {}): CallbackResponse {
  const all = { 'content-type': 'application/json', 'cache-control': 'no-store', ...headers };
  return { status, headers: all, body: `${JSON.stringify(body)}\n` };
}

/** What the body says, or else what is wrong with it. A field that is null counts as absent, unless it is all there is. */
function wordIn(bytes: Uint8Array): Word | string {
  let body: Json;
  try {
    body = parseOutsideJson(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch (error) {
    return bytes.length === 0 ? 'The body is empty.' : `The body is not JSON in UTF-8: ${messageOf(error)}.`;
  }
  if (!isObject(body)) return 'The body is not an object.';
  const given = Object.keys(body).filter((name) => body[name] !== null && (name !== 'heartbeat' || body[name]));
  const kinds = given.filter((name) => Object.hasOwn(FIELDS, name));
  const [kind = body.output === null ? 'output' : undefined, other] = kinds;
  if (kind === undefined) return 'The body has none of "output", "error" and "heartbeat".';
  const stray = other ?? given.find((name) => name !== kind && !FIELDS[kind]?.includes(name));
  if (stray !== undefined) return `${JSON.stringify(stray.slice(0, 40))} does not go with "${kind}".`;
  if (kind === 'output') return { output: body.output ?? null };
  if (kind === 'heartbeat') return body.heartbeat === true ? { heartbeat: true } : '"heartbeat" must be true.';
  const { error, message = null } = body;
  if (typeof error !== 'string' || error.trim() === '') return '"error" must be the name of an error.';
  return message === null || typeof message === 'string'
    ? { error, message: message ?? undefined }
    : '"message" must be text.';
}

async function take(ports: Ports, ref: JobRef, word: Word): Promise<object> {
  if ('heartbeat' in word) return { wanted: await heartbeatJob(ports, { ref }) };
  if ('output' in word) return { answer: await completeJob(ports, { ref }, word.output) };
  const message = word.message ?? 'The worker reported a failure.';
  return { answer: await failJob(ports, { ref }, { name: word.error, message }) };
}

/** Takes a callback's word. One that is refused changes nothing, so its sender may mend it and send it again. */
export async function answerCallback(ports: Ports, { method, path, body }: CallbackRequest): Promise<CallbackResponse> {
  if (method !== 'POST') return respond(405, { error: `A callback takes POST. ${FORMS}` }, { allow: 'POST' });
  const secret = secretIn(path);
  const ref = secret && (await jobByHandle(ports, secret));
  const unknown = respond(404, { error: 'There is no such callback. Post to the URL exactly as it was given.' });
  if (!ref) return unknown;
  const tooLarge = `The output is over ${MAX_VALUE_BYTES} bytes. Store the data elsewhere and send a reference.`;
  if (body.length > MAX_CALLBACK_BYTES) return respond(413, { error: tooLarge });
  const word = wordIn(body);
  if (typeof word === 'string') return respond(400, { error: `${word} ${FORMS}` });
  if ('output' in word && !fitsIn(MAX_VALUE_BYTES, word.output)) return respond(413, { error: tooLarge });
  try {
    return respond(200, await take(ports, ref, withoutSecrets(word)));
  } catch (error) {
    if ((error as Error).name !== Errors.unknownRun) throw error;
    return unknown;
  }
}
