import { messageOf, SagaError } from '../contract/errors';
import { InvalidRequest } from '../contract/targets';
import { withTimeout } from '../runtime/attempts/call-handler';
import type { CallRequest } from '../runtime/core/ports';
import { resourceName } from '../runtime/values/target-settings';
import { outcomeOf, readAnswer, refuseAsEvidence } from './http-answer';
import { type HttpRequest, type HttpTarget, httpRequest, setHeader } from './http-request';
import { refuseSecretInClear } from './private-urls';
import type { Secrets } from './secrets';

const MAX_REDIRECTS = 5;

type MayReach = (url: URL) => boolean;

/**
 * The request that a redirect asks for, if it is safe to make. A write is never turned into a GET, whose answer would
 * say nothing of the write, and never goes to another origin. A read goes there with none of the saga's headers.
 */
function redirected(request: HttpRequest, { status, headers }: Response): HttpRequest | undefined {
  const location = headers.get('location');
  const isRead = request.method === 'GET' || request.method === 'HEAD';
  if (location === null || !URL.canParse(location, request.url.href)) return undefined;
  if (!(isRead ? [301, 302, 303, 307, 308] : [307, 308]).includes(status)) return undefined;
  const url = new URL(location, request.url);
  if (url.username || url.password) return undefined;
  if (url.origin === request.url.origin) return { ...request, url };
  const isAsSecure = url.protocol === 'https:' || url.protocol === request.url.protocol;
  return isRead && isAsSecure ? { method: request.method, url, headers: new Headers() } : undefined;
}

async function exchange(
  request: HttpRequest,
  signal: AbortSignal,
  mayReach: MayReach,
  redirects = 0,
): Promise<Response> {
  const { url, ...rest } = request;
  const response = await fetch(url, { ...rest, signal, redirect: 'manual' });
  const next = redirects < MAX_REDIRECTS ? redirected(request, response) : undefined;
  if (!next || !mayReach(next.url)) return response;
  await response.body?.cancel();
  return exchange(next, signal, mayReach, redirects + 1);
}

function networkError({ method, url }: HttpRequest, error: unknown): Error {
  const cause = ((error as Error).cause ?? error) as { code?: string };
  const message = `${method} to ${url.origin} got no full answer: ${messageOf(cause) || cause.code}`;
  return Object.assign(new SagaError('Http.NetworkError', message), { code: cause.code, cause });
}

/** One request, with the key as `Idempotency-Key`. The output is the body of a 2xx answer, unless the target maps it. */
export function callHttp(
  secrets: Secrets,
  target: HttpTarget,
  call: CallRequest,
  mayReach: MayReach = () => true,
): Promise<unknown> {
  return withTimeout(call, async (signal) => {
    const request = await httpRequest(target, call);
    if (!mayReach(request.url)) throw new InvalidRequest(`${request.url.origin} is not called from here.`);
    const secret = target.secret === undefined ? undefined : await resourceName(target.secret, await call.vars());
    if (secret) refuseSecretInClear(request.url);
    const credentials = secret ? await secrets.credentials(secret, signal) : {};
    for (const [name, value] of Object.entries(credentials)) setHeader(request.headers, name, value);

    const answer = await exchange(request, signal, mayReach)
      .then(readAnswer)
      .catch((error: unknown) => Promise.reject(networkError(request, error)));
    if (secret && [401, 403].includes(answer.status)) secrets.forget(secret);
    if (answer.ok && call.ref.phase === 'find') refuseAsEvidence(target, answer);
    return outcomeOf(target, request, answer, credentials);
  });
}
