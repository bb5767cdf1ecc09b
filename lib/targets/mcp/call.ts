import { StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import { isObject, type JsonObject } from '../../contract/data/json';
import { messageOf } from '../../contract/errors';
import type { McpTarget } from '../../contract/manifest/manifest';
import { McpErrors } from '../../contract/mcp';
import { InvalidRequest, NotTaken } from '../../contract/targets';
import { withTimeout } from '../../runtime/attempts/call-handler';
import type { CallRequest } from '../../runtime/core/ports';
import { resourceName } from '../../runtime/values/target-settings';
import { setHeader } from '../http-request';
import { refuseSecretInClear } from '../private-urls';
import { type Credentials, quoted, type Secrets } from '../secrets';
import { callFailure, evidenceIn, outputOf, toolFailure } from './answer';
import type { StartCommand } from './command';
import { McpSession } from './session';

async function overHttp(written: string, vars: JsonObject, credentials: Credentials): Promise<() => Transport> {
  const address = await resourceName(written, vars);
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address))
    throw new InvalidRequest(`${written} gives no HTTP address. Start it with https://.`);
  const url = new URL(address);
  if (Object.keys(credentials).length > 0) refuseSecretInClear(url);
  const headers = new Headers();
  for (const [name, value] of Object.entries(credentials)) setHeader(headers, name, value);
  return () => new StreamableHTTPClientTransport(url, { requestInit: { headers }, redirectPolicy: 'same-origin' });
}

async function overCommand(
  { command = [], env = {}, folder }: McpTarget,
  vars: JsonObject,
  credentials: Credentials,
  start: StartCommand | undefined,
): Promise<() => Transport> {
  if (!start) throw new InvalidRequest('An MCP server is started by its "command" only in a local run.');
  const words = await Promise.all(command.map((word) => word && resourceName(word, vars)));
  const variables = await Promise.all(
    Object.entries(env).map(async ([name, value]) => [name, value && (await resourceName(value, vars))]),
  );
  return () => start({ words, env: { ...Object.fromEntries(variables), ...credentials }, folder });
}

function metaOf({ context: { key, traceparent, correlationId }, ref }: CallRequest): Record<string, unknown> {
  // Under the step's key, a find would be answered with the step's own stored reply.
  return { traceparent, 'cdk-saga/correlationId': correlationId, ...(ref.phase !== 'find' && { 'cdk-saga/key': key }) };
}

/** Connects, calls one tool and hangs up. Whatever fails before the call is sent proves that it had no effect. */
export async function callMcp(
  secrets: Secrets,
  target: McpTarget,
  request: CallRequest,
  startCommand?: StartCommand,
): Promise<unknown> {
  const { url, tool } = target;
  const args = request.input ?? {};
  if (!isObject(args)) throw new InvalidRequest(`The arguments of ${tool} must be an object. Write them under "with".`);
  let session: McpSession | undefined;
  let secret: string | undefined;
  let credentials: Credentials = {};
  let isSent = false;
  try {
    return await withTimeout(request, async (signal) => {
      const vars = await request.vars();
      secret = target.secret && (await resourceName(target.secret, vars));
      if (secret) credentials = await secrets.credentials(secret, signal);
      const newTransport = await (url === undefined
        ? overCommand(target, vars, credentials, startCommand)
        : overHttp(url, vars, credentials));
      session = new McpSession(newTransport, signal);
      const client = await session.open();
      // Once the time is up the attempt has been called not done, so nothing may be sent.
      signal.throwIfAborted();
      isSent = true;
      const result = await client
        .callTool({ name: tool, arguments: args, _meta: metaOf(request) }, session.limits)
        .catch((error: unknown) => Promise.reject(callFailure(tool, error, credentials)));
      if (result.isError) throw await toolFailure(result, target.error, credentials);
      return request.ref.phase === 'find' ? evidenceIn(result) : outputOf(result);
    });
  } catch (error) {
    // It may have been rotated.
    if (secret && (!isSent || /^Mcp\.Http40[13]$/.test((error as Error).name))) secrets.forget(secret);
    if (isSent || error instanceof InvalidRequest) throw error;
    const why = [error, (error as Error).cause ?? []].flat().map(messageOf).join(': ');
    throw new NotTaken(McpErrors.unreachable, `${tool} was not called. ${quoted(why, credentials)}`);
  } finally {
    await session?.close();
  }
}
