import type { Duplex } from 'node:stream';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import { SagaClient } from '../../client/client';
import { compileSaga } from '../../compile/compile';
import { misuse } from '../../contract/errors';
import { outsideAgentsOf } from '../../contract/manifest/lookup';
import type { Manifest } from '../../contract/manifest/manifest';
import { sagaMcpServer } from '../../mcp/server';
import { toolList } from '../../mcp/tool-list';
import type { Ports } from '../../runtime/core/ports';
import { sagasNamed } from '../../runtime/operate/backend';
import { jsonArgument, varArguments } from '../inputs';
import { type Output, plainText } from '../output';

export interface McpOptions {
  readonly input?: string;
  readonly state?: string;
  readonly stack?: string;
  readonly var?: string[];
  readonly realTargets?: boolean;
  readonly step?: string;
  readonly requestedBy?: string;
  readonly again?: boolean;
}

/** Within the minute after which many clients give up, so that a slow call still tells its id. */
const PATIENCE_MS = 45_000;

async function clientFor(file: string, manifest: Manifest, options: McpOptions): Promise<SagaClient> {
  const { state, stack, realTargets } = options;
  if (stack === undefined)
    return new SagaClient({ local: { file, state, realTargets, vars: await varArguments(manifest, options.var) } });
  const { StackBackend } = await import('../../client/stack-backend.js');
  const backend = new StackBackend(stack, 0);
  const [ports, another] = await sagasNamed(backend, manifest.saga);
  if (another) throw misuse(`The stack ${stack} has the saga ${manifest.saga} more than once. Use cdk-saga/mcp.`);
  return new SagaClient({ address: (await backend.addresses()).get(ports as Ports) });
}

/** Starts the input's run, or rejoins it, and serves it until the client hangs up. That leaves the run as it is. */
export async function serveRun(file: string, options: McpOptions, output: Output, open: () => Duplex): Promise<void> {
  const { manifest } = compileSaga(file);
  if (outsideAgentsOf(manifest).length === 0)
    throw misuse(`${file} has no outside agent. Give its agent "external: true".`);
  if (manifest.key === undefined)
    throw misuse(`${file} has no "key", so each start of the server would open another run. Give the saga a key.`);
  const { requestedBy, again, step } = options;
  const input = await jsonArgument('--input', options.input ?? '{}');
  const client = await clientFor(file, manifest, options);
  const { run, duplicate } = await client.start(input, { requestedBy, again });
  const agent = client.agent(run, { step, by: 'an MCP client', timeoutMs: PATIENCE_MS });
  const status = await agent.status();
  const names = toolList(status).map(({ name }) => name);
  const standing = `${duplicate ? 'Rejoined' : 'Started'} run ${JSON.stringify(run)} (${status.outcome})`;
  output.note(plainText(`${standing}. Serving ${names.join(', ')}.`));
  const channel = open();
  serveStdio(() => sagaMcpServer(agent), {
    transport: new StdioServerTransport(channel, channel),
    onerror: ({ message }) => output.note(plainText(message)),
  });
}
