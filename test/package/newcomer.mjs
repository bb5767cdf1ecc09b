// Run in a project that `saga init` made: what a new user tries next, with nothing but the installed package.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';

const PACKAGE = resolve('node_modules/cdk-saga');
const CLI = `${PACKAGE}/dist/bin/saga.js`;
const ORDER = 'sagas/order/saga.yaml';

function node(...args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  assert.ok(status === 0 || status === 1, `${args.join(' ')}\n${stdout}\n${stderr}`);
  return { status, stdout, stderr };
}
const saga = (...args) => JSON.parse(node(CLI, ...args, '--json').stdout);

// Express.
writeFileSync('sagas/order/express.yaml', `${readFileSync(ORDER, 'utf8')}express: true\n`);
const quick = saga('run', 'sagas/order/express.yaml', '--input', '{"orderId": "quick", "amount": 5}');
assert.equal(quick.outcome, 'committed');
assert.match(node(CLI, 'audit', 'quick', '--format', 'csv').stdout, /opening/);

// The billing recipe, by its own tests and as a stack.
cpSync(`${PACKAGE}/sagas/billing`, 'sagas/billing', { recursive: true });
const tested = node('node_modules/vitest/vitest.mjs', 'run', 'sagas/billing');
assert.equal(tested.status, 0, tested.stdout + tested.stderr);

// An MCP client, here one that speaks the protocol by hand, whose calls go through `saga mcp` to a second `saga mcp`.
const agent = (name, more, tool) =>
  `saga: ${name}\nkey: "{% $input.id %}"\nrisk: low\n${more}\nsteps: [{ id: work, agent: { external: true, tools: [${tool}] } }]\n`;
writeFileSync('clock.mjs', "export const look = () => ({ hour: 'noon' });");
writeFileSync('inner.yaml', agent('inner', 'handlers: ./clock.mjs', '{ do: look, readOnly: true }'));
const inner = JSON.stringify([process.execPath, CLI, 'mcp', 'inner.yaml', '--input', '{"id":"in"}']);
const relay = `actions: { ask: { mcp: { command: ${inner}, tool: look } } }`;
writeFileSync('outer.yaml', agent('outer', relay, '{ do: ask, readOnly: true }'));

const server = spawn(process.execPath, [CLI, 'mcp', 'outer.yaml', '--input', '{"id":"out"}'], {
  stdio: ['pipe', 'pipe', 'inherit'],
});
const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
async function ask(id, method, params) {
  send({ id, method, params });
  return JSON.parse((await lines.next()).value).result;
}
try {
  await ask(1, 'initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 't', version: '1' },
  });
  send({ method: 'notifications/initialized' });
  const { tools } = await ask(2, 'tools/list', {});
  assert.ok(tools.some(({ name }) => name === 'ask'));
  assert.match(JSON.stringify(await ask(3, 'tools/call', { name: 'ask', arguments: {} })), /noon/);
} finally {
  server.stdin.end();
  await once(server, 'exit');
}

// The functions that carry copied libraries: Slack's, and that of an `mcp` target.
writeFileSync(
  'remote.yaml',
  `saga: remote
approvers: { ops: [ops@example.com] }
actions: { post: { mcp: { url: "https://desk.example.com/mcp", tool: post } } }
steps: [{ id: post, do: post, irreversible: It was read, approval: { by: ops } }]`,
);
writeFileSync(
  'more.ts',
  `import { App, Stack } from 'aws-cdk-lib';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Saga, SlackApp } from 'cdk-saga';
import { BillingStack } from './sagas/billing/stack';
const app = new App({ outdir: 'more.out' });
new BillingStack(app, 'Billing');
const stack = new Stack(app, 'Remote');
new Saga(stack, 'S', { spec: 'remote.yaml', slack: { app: new SlackApp(stack, 'Slack', { secret: new Secret(stack, 'Token') }), channels: { ops: 'C0123456789' } } });
app.synth();`,
);
const synthesized = node('node_modules/tsx/dist/cli.mjs', 'more.ts');
assert.equal(synthesized.status, 0, synthesized.stderr);
