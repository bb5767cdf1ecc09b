import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { Bundler } from '../../lib/constructs/functions/bundle';
import { DynamoStore } from '../../lib/ledger/dynamo-store';
import { VirtualClock } from '../../lib/local/engine/clock';
import { StatesError } from '../../lib/local/engine/states';
import { scratchFolder } from '../spec/folder';
import { startDynalite } from '../support/dynalite';
import { Trial } from '../support/trial';
import { pointSdkAt, serve } from './loopback';

const { root, write } = scratchFolder();

// The work that `make` leaves goes on when the process is next used, as it would after a thaw.
write(
  'leaving.mjs',
  `import { rmSync, writeFileSync } from 'node:fs';
export function make({ error }) {
  if (error === 'Broken') process.once('message', () => setTimeout(() => writeFileSync('effect', ''), 200));
  throw Object.assign(new Error('It failed'), { name: error });
}
export function unmake() {
  rmSync('effect', { force: true });
  return new Promise((done) => setTimeout(done, 400));
}`,
);
const RUNTIME = `
const { handler } = await import('./index.mjs');
process.on('message', (event) => handler(event, { awsRequestId: 'id-1' }).then(
  (output) => process.send({ output }),
  (error) => process.send({ error: { errorType: error.name, errorMessage: error.message } })));
process.send({});`;

test("a function whose handler ended unknown gives the guard's answer and exits; one that rejected stays", async () => {
  const { client, endpoint, table, stop } = await startDynalite();
  onTestFinished(stop);
  pointSdkAt(endpoint, 'DYNAMODB');
  let posted = {};
  const api = await serve(({ url, body }) => {
    posted = { [url.endsWith('/error') ? 'error' : 'output']: JSON.parse(body) };
    return [202];
  });
  const env = {
    ...process.env,
    AWS_LAMBDA_RUNTIME_API: new URL(api.url).host,
    SAGA_ADDRESS: JSON.stringify({ scope: 'local/trial', table, stateMachine: 'main', recoveryMachine: 'recovery' }),
  };
  let warm = null;
  onTestFinished(() => warm?.kill());
  const answers = [];
  async function intercept({ functionName, event }, invoke) {
    if (!functionName.startsWith('saga:action:')) return invoke();
    if (!warm?.connected) {
      const stdio = ['ignore', 'ignore', 'inherit', 'ipc'];
      warm = spawn(process.execPath, ['--input-type=module', '-e', RUNTIME], { cwd: root, env, stdio });
      await once(warm, 'message');
    }
    warm.send(event);
    const { output, error, hasExited } = await Promise.race([
      once(warm, 'message').then(([answer]) => answer),
      once(warm, 'exit').then(() => ({ ...posted, hasExited: true })),
    ]);
    if (event.op === 'do') answers.push({ error: error?.errorType, hasExited });
    if (error) throw new StatesError(error.errorType, JSON.stringify(error));
    return output;
  }
  const trial = new Trial(
    `steps:
  - { id: a, do: make, undo: unmake, with: "{% $input %}", timeout: 1s, rejects: [Declined], retry: { attempts: 2 } }`,
    { intercept, store: new DynamoStore(table, client), clock: new VirtualClock(Date.now, 0, pause) },
  );
  cpSync(new Bundler(trial.saga.manifest, root).handlers('leaving.mjs').path, root, { recursive: true });
  symlinkSync(join(__dirname, '../../node_modules'), join(root, 'node_modules'), 'junction');

  expect(await trial.run({ error: 'Broken' })).toMatchObject({ outcome: 'rolled-back', failure: { error: 'Broken' } });
  expect(existsSync(join(root, 'effect'))).toBe(false);
  expect(answers.splice(0)).toEqual([
    { error: 'Saga.Retry', hasExited: true },
    { error: 'Saga.StepFailed', hasExited: true },
  ]);
  expect(api.lines()).toContain('POST /2018-06-01/runtime/invocation/id-1/error');

  await trial.run({ id: 'r2', error: 'Declined' });
  expect(answers).toEqual([{ error: 'Saga.StepFailed', hasExited: undefined }]);
});
