import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { command, scratchFolder } from '../spec/folder';

const { root, write } = scratchFolder();

// A call is logged beside the handlers. The first call of the step that the input names then waits for a file.
write(
  'logging.mjs',
  `import { appendFileSync, existsSync, writeFileSync } from 'node:fs';
const logged = (name) => async (input, { run, step, key }) => {
  const file = (end) => new URL(run + end, import.meta.url);
  appendFileSync(file('.log'), [name, step, key].join(' ') + '\\n');
  if (input.holdAt !== name + ' ' + step || existsSync(file('.held'))) return;
  writeFileSync(file('.held'), '');
  while (!existsSync(file('.go'))) await new Promise((resolve) => setTimeout(resolve, 20));
};
export const make = logged('make'), unmake = logged('unmake');`,
);
const saga = write(
  'saga.yaml',
  `saga: three
handlers: ./logging.mjs
key: "{% $input.id %}"
defaults: { timeout: 5m }
steps: [{ id: a, do: make, undo: unmake }, { id: b, do: make, undo: unmake }, { id: c, do: make, undo: unmake }]`,
);
const state = join(root, 'state');

const local = async (...args) => (await command(...args, '--state', state, '--json')).json;
const lines = (run) =>
  readFileSync(join(root, `${run}.log`), 'utf8')
    .trim()
    .split('\n');
const calls = (run) => lines(run).map((line) => line.split(' ').slice(0, 2).join(' '));

/** Starts `saga run` in a process of its own, and returns once the handler holds. */
async function held(input, ...flags) {
  const args = ['run', saga, '--input', JSON.stringify(input), '--state', state, ...flags];
  const child = spawn(process.execPath, ['-r', './scripts/from-source.cjs', 'bin/saga.ts', ...args], {
    stdio: 'ignore',
  });
  const exited = once(child, 'exit');
  await vi.waitUntil(() => existsSync(join(root, `${input.id}.held`)) || child.exitCode !== null, { timeout: 100_000 });
  expect(child.exitCode).toBeNull();
  return { child, exited };
}

async function killed(input, ...flags) {
  const { child, exited } = await held(input, ...flags);
  child.kill('SIGKILL');
  await exited;
}

// Each waits for a killed command's lock to go stale, so they wait side by side.
test.concurrent('a run killed in a step is resumed: that step runs again with its key, and no other does', async () => {
  await killed({ id: 'forward', holdAt: 'make b' });
  expect((await local('show', 'forward')).steps).toContainEqual(expect.objectContaining({ path: 'a', status: 'done' }));
  expect(await local('resume', 'forward')).toMatchObject({ outcome: 'committed' });
  expect(calls('forward')).toEqual(['make a', 'make b', 'make b', 'make c']);
  expect(lines('forward')[2]).toBe(lines('forward')[1]);
});

test.concurrent('a run killed in a step can be cancelled, and that step is undone too', async () => {
  await killed({ id: 'cancelled', holdAt: 'make b' });
  expect(await local('cancel', 'cancelled')).toMatchObject({ outcome: 'rolled-back' });
  expect(calls('cancelled')).toEqual(['make a', 'make b', 'unmake b', 'unmake a']);
});

test.concurrent('a run killed in its rollback finishes it when it is started again', async () => {
  const input = { id: 'backward', holdAt: 'unmake b' };
  await killed(input, '--fail', 'c');
  expect(await local('run', saga, '--input', JSON.stringify(input))).toMatchObject({
    outcome: 'rolled-back',
    duplicate: true,
  });
  expect(calls('backward')).toEqual(['make a', 'make b', 'unmake c', 'unmake b', 'unmake b', 'unmake a']);
});

test.concurrent('while one command drives a run, others start their own, and a cancel reaches it', async () => {
  const { exited } = await held({ id: 'busy', holdAt: 'make b' });
  expect(await local('run', saga, '--input', '{"id":"other"}')).toMatchObject({ outcome: 'committed' });
  const cancelling = local('cancel', 'busy', '--reason', 'Changed my mind');
  await vi.waitUntil(async () => JSON.stringify(await local('audit', 'busy')).includes('Changed my mind'), {
    timeout: 60_000,
  });
  write('busy.go', '');
  expect(await cancelling).toMatchObject({ outcome: 'rolled-back' });
  const [exitCode, signal] = await exited;
  expect({ exitCode, signal }).toEqual({ exitCode: 1, signal: null });
  expect(calls('busy')).toEqual(['make a', 'make b', 'unmake b', 'unmake a']);
});

test('of several starts of one key at once, one runs, and all report its outcome', async () => {
  const reports = await Promise.all([1, 2, 3].map(() => local('run', saga, '--input', '{"id":"same"}')));
  expect(reports.map((report) => report.outcome)).toEqual(['committed', 'committed', 'committed']);
  expect(reports.filter((report) => !report.duplicate)).toHaveLength(1);
  expect(calls('same')).toEqual(['make a', 'make b', 'make c']);
});

test('a line that a killed writer left half written hides no fact, earlier or later', async () => {
  await local('run', saga, '--input', '{"id":"torn"}');
  for (const name of readdirSync(join(state, 'facts'))) appendFileSync(join(state, 'facts', name), '\n{"key":"clo');
  expect(await local('undo', 'torn', '--reason', 'A test')).toMatchObject({ outcome: 'rolled-back' });
  expect(await local('show', 'torn')).toMatchObject({ outcome: 'rolled-back' });
});
