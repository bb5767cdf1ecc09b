import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { project } from '../support/cli';
import { serve } from '../targets/loopback';

// The effect is a file. The undo takes long enough for work that is left to come after it.
const module = (body, top = '') => `
import { spawn } from 'node:child_process';
import { scrypt } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
const memory = new Set();
const file = (input) => join(input.folder, 'effect');
${top}
export const remember = () => void memory.add('kept');
export const recall = () => [...memory];
export const slow = () => pause(300).then(() => 'finished');
export async function book(input) {
  const land = () => writeFileSync(file(input), '');
  ${body};
  throw Object.assign(new Error('It broke'), { name: 'Broken' });
}
export async function cancel(input) {
  rmSync(file(input), { force: true });
  await pause(600);
}`;

const ACTIONS = `actions: { ${['remember', 'recall', 'slow', 'book', 'cancel'].map((name) => `${name}: { handler: ./work.ts#${name} }`)} }`;
const book = (more = '') =>
  `{ id: b, do: book, with: "{% $input %}", undo: cancel, timeout: 3s, retry: { attempts: 1 }, ${more} }`;

async function runOf(yaml, source) {
  const { run, write, file } = project(`${ACTIONS}\n${yaml}`);
  write('work.ts', source);
  const report = await run({ folder: dirname(file) });
  return { ...report, isLive: () => existsSync(join(dirname(file), 'effect')) };
}

test.each([
  ['a timer', 'setTimeout(land, 300)'],
  ['a timer that would not keep a process alive', 'setTimeout(land, 300).unref()'],
  [
    'a loop over files',
    'void (async () => { for (const end = Date.now() + 300; Date.now() < end; ) await readFile(__filename); land(); })()',
  ],
  ['a job in the thread pool', "scrypt('a', 'b', 64, { p: 6 }, land)"],
  ['a batch that the module sends', 'batch.push(land)', 'const batch = []; setInterval(() => batch.pop()?.(), 300);'],
])('%s that a failed handler leaves does not act after the undo', async (_what, body, top) => {
  const { outcome, failure, isLive } = await runOf(`steps: [${book()}]`, module(body, top));
  expect({ outcome, error: failure.error, isLive: isLive() }).toEqual({
    outcome: 'rolled-back',
    error: 'Broken',
    isLive: false,
  });
});

test('nor does its child process', async () => {
  const child = `spawn(process.execPath, ['-e', 'setTimeout(() => fs.writeFileSync(process.argv[1], ""), 4000)', file(input)])`;
  const running = runOf(`steps: [${book()}]`, module(child));
  const [{ outcome, isLive }] = await Promise.all([running, pause(5500)]);
  expect({ outcome, isLive: isLive() }).toEqual({ outcome: 'rolled-back', isLive: false });
});

const beside = `
output: { slow: "{% $steps.s %}", memory: "{% $steps.r %}" }
steps:
  - { id: m, do: remember, readOnly: true }
  - id: both
    parallel:
      - { id: s, do: slow, readOnly: true, retry: { attempts: 1 } }
      - ${book('onError: [{ then: skip }]')}
  - { id: r, do: recall, readOnly: true }`;

test('another call in the same thread finishes before the thread is ended', async () => {
  const { output, isLive } = await runOf(beside, module('setTimeout(land, 800)'));
  expect({ output, isLive: isLive() }).toEqual({ output: { slow: 'finished', memory: [] }, isLive: false });
});

test('a handler that leaves nothing running keeps its memory, whatever another call is waiting for', async () => {
  const finished =
    'await pause(5); await readFile(__filename); clearTimeout(setTimeout(land, 100)); console.log("Failing")';
  expect((await runOf(beside, module(finished))).output).toEqual({ slow: 'finished', memory: ['kept'] });
});

test('an idle connection is not work, and neither is what a handler leaves when it rejects', async () => {
  const api = await serve();
  const steps = (more) => `
output: "{% $steps.r %}"
steps: [{ id: m, do: remember, readOnly: true }, ${book(`onError: [{ then: skip }], ${more}`)}, { id: r, do: recall, readOnly: true }]`;
  const [idle, rejected] = await Promise.all([
    runOf(steps(''), module(`await (await fetch('${api.url}')).text()`)),
    runOf(steps('rejects: [Broken]'), module('setTimeout(() => {}, 5000)')),
  ]);
  expect({ idle: idle.output, rejected: rejected.output }).toEqual({ idle: ['kept'], rejected: ['kept'] });
});
