import { isUtf8 } from 'node:buffer';
import { Errors, messageOf } from '../contract/errors';
import type { TriggerSettings } from '../contract/integrations';
import { businessKeyOf } from '../runtime/core/key-runs';
import { bodyOf, type HttpEvent, type HttpResult } from './http-api';
import {
  callerIn,
  invalid,
  isStartRefusal,
  readJson,
  type StartRequest,
  startFor,
  type TriggerPorts,
} from './start-request';

/** A request, with what its route's authoriser found. */
export interface HttpStart extends HttpEvent {
  readonly requestContext: HttpEvent['requestContext'] & {
    readonly authorizer?: {
      readonly jwt?: { readonly claims?: Readonly<Record<string, unknown>> };
      readonly iam?: {
        readonly userArn?: string;
        readonly cognitoIdentity?: { readonly identityId?: string } | null;
      };
      readonly lambda?: Readonly<Record<string, unknown>> | null;
    };
  };
}

const METHODS = ['POST', 'PUT'];
const STATUSES: Readonly<Record<string, number>> = {
  [Errors.inputTooLarge]: 413,
  [Errors.keyConflict]: 409,
  [Errors.tooSoon]: 409,
  [Errors.removed]: 410,
};

function answer(statusCode: number, body: object, headers: Record<string, string> = {}): HttpResult {
  const own = { 'content-type': 'application/json', 'x-content-type-options': 'nosniff' };
  return { statusCode, headers: { ...own, ...headers }, body: JSON.stringify(body) };
}

/** Only the authoriser says who asks, because a gate may exclude that person. `caller` outlasts an IAM session. */
function identityOf({ requestContext: { authorizer } }: HttpStart): { caller: string; requestedBy?: unknown } {
  const { jwt, iam, lambda } = authorizer ?? {};
  const claims = jwt?.claims ?? lambda ?? {};
  const subject = claims.sub ?? claims.principalId;
  const session = iam?.userArn && (/[^/]+@[^/]+$/.exec(iam.userArn)?.[0] ?? iam.userArn);
  const role = iam?.userArn?.replace(/(:assumed-role\/[^/]+)\/[^@]*$/, '$1');
  // All together, since many callers may share one of them, as a pool's identities share a role.
  const ids = [claims.sub, claims.principalId, lambda?.userId, iam?.cognitoIdentity?.identityId, role];
  // An address can change, so it counts only where there is no id.
  const caller = JSON.stringify([claims.iss, ids.some((id) => id !== undefined && id !== null) ? ids : claims.email]);
  return { caller, requestedBy: claims.email ?? subject ?? session };
}

function requestIn(event: HttpStart, newId: string): StartRequest {
  const { headers = {} } = event;
  const bytes = bodyOf(event);
  if (!isUtf8(bytes)) throw invalid('The body is not UTF-8.');
  const { caller, requestedBy } = identityOf(event);
  const given = { requestedBy, correlationId: headers['x-correlation-id'], traceparent: headers.traceparent };
  return {
    // One caller's key never meets another's.
    id: ['http', caller, headers['idempotency-key'] || newId],
    content: readJson(new TextDecoder().decode(bytes), 'The body'),
    caller: callerIn((name) => given[name]),
  };
}

export async function startFromHttp(
  ports: TriggerPorts,
  settings: TriggerSettings,
  event: HttpStart,
  deadlineAtMs: number,
): Promise<HttpResult> {
  if (!METHODS.includes(event.requestContext.http.method))
    return answer(405, { error: Errors.usage, message: 'Use POST to start a run.' }, { allow: METHODS.join(', ') });
  try {
    const { run, isDuplicate } = await startFor(ports, settings, requestIn(event, ports.newId()), deadlineAtMs);
    return answer(202, { run: businessKeyOf(run.ref), duplicate: isDuplicate });
  } catch (error) {
    if (isStartRefusal(error))
      return answer(STATUSES[error.name] ?? 400, { error: error.name, message: error.message });
    // The cause names the account's resources, so only the log gets it.
    ports.log({ event: 'start-failed', error: (error as Error).name, message: messageOf(error) });
    const message = 'The run may or may not have started. Repeat the request with the same key or Idempotency-Key.';
    return answer(503, { error: Errors.unavailable, message }, { 'retry-after': '5' });
  }
}
