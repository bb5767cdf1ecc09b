import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { Bundler } from '../../lib/constructs/functions/bundle';
import { DynamoStore } from '../../lib/ledger/dynamo-store';
import { VirtualClock } from '../../lib/local/engine/clock';
import { SagaClient } from '../../lib/runtime';
import { scratchFolder } from '../spec/folder';
import { startDynalite } from '../support/dynalite';
import { Trial } from '../support/trial';
import { pointSdkAt, serve, serveAws } from './loopback';

const { root } = scratchFolder();
const INVOKE = `
const { handler } = await import('./index.mjs');
await handler(JSON.parse(process.argv[1])).then((result) => console.log('\\n' + JSON.stringify(result)));`;

test('the bundled function and a SagaClient take a run through a queue and an HTTP call', async () => {
  const { client, endpoint, table, stop } = await startDynalite();
  onTestFinished(stop);
  pointSdkAt(endpoint, 'DYNAMODB');
  const api = await serve(() => [200, { published: true }]);
  const sqs = await serveAws(({ body }) => {
    return [200, { MD5OfMessageBody: createHash('md5').update(JSON.parse(body).MessageBody).digest('hex') }];
  }, 'SQS');
  const sfn = await serveAws(async ({ headers, body }) => {
    const { taskToken, output, error, cause } = JSON.parse(body);
    const { machines } = trial.deployment.ports;
    if (headers['x-amz-target'].endsWith('Heartbeat')) await machines.heartbeat(taskToken);
    else await machines.answer(taskToken, error ? { error, cause } : { output: JSON.parse(output) });
    return [200, {}];
  }, 'SFN');

  const address = JSON.stringify({ scope: 'local/trial', table, stateMachine: 'main', recoveryMachine: 'recovery' });
  async function intercept({ functionName, event }, invoke) {
    if (!functionName.startsWith('saga:action:')) return invoke();
    const args = ['--input-type=module', '-e', INVOKE, JSON.stringify(event)];
    const options = { cwd: root, env: { ...process.env, SAGA_ADDRESS: address } };
    return JSON.parse((await promisify(execFile)(process.execPath, args, options)).stdout.trim().split('\n').at(-1));
  }
  const trial = new Trial(
    `
actions:
  render: { queue: renders, timeout: 6h, heartbeat: 30m }
  publish: { http: { url: "{% '${api.url}/' & $input.id & '/{pages}' %}" } }
output: "{% $steps.b %}"
steps:
  - { id: a, do: render, undo: render }
  - { id: b, do: publish, with: "{% $steps.a %}", undo: publish }`,
    {
      intercept,
      store: new DynamoStore(table, client),
      clock: new VirtualClock(Date.now),
      vars: { 'queue:renders': 'arn:aws:sqs:us-east-1:111111111111:renders' },
    },
  );
  cpSync(new Bundler(trial.saga.manifest, root).entry('target').path, root, { recursive: true });
  symlinkSync(join(__dirname, '../../node_modules'), join(root, 'node_modules'), 'junction');

  await trial.run();
  const [worker, job] = [new SagaClient({ address }), JSON.parse(sqs.requests[0].body).MessageBody];
  expect(await worker.heartbeat(job)).toBe(true);
  await worker.complete(job, { pages: 3 });

  expect(await trial.settle()).toMatchObject({ outcome: 'committed', output: { published: true } });
  expect(api.lines()).toEqual(['POST /r1/3']);
  const told = sfn.requests.map(({ headers }) => headers['x-amz-target'].split('SendTask')[1]);
  expect(told).toEqual(['Heartbeat', 'Failure', 'Success']);
});
