import { canonicalJson, type Json, toJson } from '../contract/data/json';
import { Errors, messageOf, SagaError } from '../contract/errors';
import { MAX_VALUE_BYTES } from '../contract/limits';
import { MAX_RETRY_AFTER_MS } from '../contract/targets';
import { MappedOutput } from '../runtime/attempts/replies';
import { evaluate } from '../runtime/core/expressions';
import { bytesAsJson, parseBytes, readBounded } from './bytes';
import type { HttpRequest, HttpTarget } from './http-request';
import { type Credentials, quoted, withoutCredentials } from './secrets';
import { takesFieldOf } from './takes-field';

const ERROR_BODY_BYTES = 16 * 1024;

/** An answer, read to its end or to the most that is kept. */
export interface HttpAnswer {
  readonly status: number;
  readonly ok: boolean;
  readonly headers: Headers;
  readonly bytes: Buffer;
}

export async function readAnswer({ status, ok, headers, body }: Response): Promise<HttpAnswer> {
  const reading = body ? readBounded(body, ok ? undefined : ERROR_BODY_BYTES) : Promise.resolve(Buffer.alloc(0));
  // A failure's status is the answer, even if its body breaks off.
  return { status, ok, headers, bytes: await (ok ? reading : reading.catch(() => Buffer.alloc(0))) };
}

function retryAfterMs(header: string | null): number | undefined {
  if (header === null) return undefined;
  const ms = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return ms > 0 ? Math.min(ms, MAX_RETRY_AFTER_MS) : undefined;
}

function bodyOf({ headers, bytes }: HttpAnswer): unknown {
  const isJson = /json/i.test(headers.get('content-type') ?? 'json') || /^\s*[[{]/.test(bytes.toString());
  return isJson || bytes.length === 0 ? parseBytes(bytes) : bytesAsJson(bytes);
}

function isForm({ headers }: HttpAnswer): boolean {
  return /x-www-form-urlencoded/i.test(headers.get('content-type') ?? '');
}

/** What `error` and `output` see. To them a form is its fields, as it is in a request. */
function bindingsOf(answer: HttpAnswer): { status: number; headers: Record<string, string>; body: Json } {
  const { status, headers, bytes } = answer;
  const body = isForm(answer) ? Object.fromEntries(new URLSearchParams(bytes.toString())) : toJson(bodyOf(answer));
  return { status, headers: Object.fromEntries(headers), body };
}

function isUnreadable({ headers, bytes }: HttpAnswer): boolean {
  if (bytes.length > MAX_VALUE_BYTES) return true;
  const claimsJson = /json/i.test(headers.get('content-type') ?? '') || /^\s*[[{]/.test(bytes.toString());
  // What does not parse is given as it came.
  return (
    claimsJson && bytes.length > 0 && canonicalJson(toJson(parseBytes(bytes))) === canonicalJson(bytesAsJson(bytes))
  );
}

/** For an answer whose body says whether the call worked, or whether an effect is there. */
function refuseUnreadable(answer: HttpAnswer): void {
  const message = `The answer was ${answer.status}, and its body is too large or is not the JSON that it claims to be, so its meaning is not known.`;
  if (isUnreadable(answer)) throw new SagaError(Errors.invalidOutput, message);
}

/** Whether there is a body that is neither JSON nor a form. Of one that was cut, only the start can tell. */
function isText(answer: HttpAnswer): boolean {
  const { bytes } = answer;
  if (bytes.length === 0 || isForm(answer)) return false;
  if (bytes.length > MAX_VALUE_BYTES) return !/^\s*[[{]/.test(bytes.toString());
  return canonicalJson(toJson(bodyOf(answer))) === canonicalJson(bytesAsJson(bytes));
}

/** A proxy's page says nothing of the call, whatever its status. */
function textRefusal({ status }: HttpAnswer, fix: string): SagaError {
  const message = `The answer was ${status}, and its body is text, not JSON or a form, so its meaning is not known. ${fix}`;
  return new SagaError(Errors.invalidOutput, message);
}

function refuseFieldsOfText(reading: Json | undefined, answer: HttpAnswer): void {
  if (answer.ok && reading !== undefined && isText(answer) && takesFieldOf('body', reading))
    throw textRefusal(answer, 'If the service answers so, take no field of $body in "error" or "output".');
}

function readsBody(value: Json): boolean {
  return JSON.stringify(value).includes('$body');
}

/** A find's answer is evidence, so what is made of its body needs a body that can be read. */
export function refuseAsEvidence({ output }: HttpTarget, answer: HttpAnswer): void {
  refuseUnreadable(answer);
  if (isText(answer) && (output === undefined || readsBody(output)))
    throw textRefusal(answer, 'If the service answers so, give the action an "output" of $status or $headers alone.');
}

/** The name that `error` gives. A service cannot give one of ours, which would be taken for the runtime's word. */
async function failureName({ error }: HttpTarget, answer: HttpAnswer): Promise<string | undefined> {
  if (error === undefined) return undefined;
  // Where `error` cannot be asked, a 2xx may be a failure, so the attempt must not pass for done.
  if (answer.ok && readsBody(error)) refuseUnreadable(answer);
  const name = await evaluate(error, bindingsOf(answer)).catch((thrown) => (answer.ok ? Promise.reject(thrown) : null));
  if (name === undefined || name === null || name === false || name === '') return undefined;
  const isName = typeof name !== 'object' && name !== true && !/^(Saga|States|Http)\./.test(String(name));
  return isName ? String(name) : `Http.${answer.status}`;
}

/** The output of an answer. A failure is thrown. */
export async function outcomeOf(
  target: HttpTarget,
  { method, url }: HttpRequest,
  answer: HttpAnswer,
  credentials: Credentials,
): Promise<unknown> {
  const { status, ok, headers, bytes } = answer;
  refuseFieldsOfText(target.error, answer);
  const name = await failureName(target, answer);
  if (ok && name === undefined) return target.output === undefined ? bodyOf(answer) : mapped(target.output, answer);
  const isRedirect = !ok && headers.has('location') && status < 400;
  const detail = isRedirect
    ? 'This redirect is not followed; give the action its final URL.'
    : quoted(bytes.toString(), credentials);
  const message = `${method} to ${url.origin} was answered with ${status}. ${detail}`.trim();
  const byStatus = `Http.${status}`;
  throw Object.assign(new SagaError(withoutCredentials(name ?? byStatus, credentials), message), {
    ...(name !== undefined && { code: byStatus }),
    retryAfterMs: retryAfterMs(headers.get('retry-after')),
  });
}

async function mapped(output: Json, answer: HttpAnswer): Promise<MappedOutput> {
  refuseFieldsOfText(output, answer);
  const bindings = bindingsOf(answer);
  const isCut = answer.bytes.length > MAX_VALUE_BYTES && readsBody(output);
  if (isCut)
    return new MappedOutput(bindings, { problem: `The body is over ${MAX_VALUE_BYTES} bytes, and was not read.` });
  return evaluate(output, bindings).then(
    (value) => new MappedOutput(bindings, { value }),
    (error: unknown) => new MappedOutput(bindings, { problem: messageOf(error) }),
  );
}
