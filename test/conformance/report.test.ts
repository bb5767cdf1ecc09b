import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { reportConformance } from './report';

const folder = mkdtempSync(join(tmpdir(), 'conformance-'));
afterAll(() => rmSync(folder, { recursive: true }));

const Double = {
  Type: 'Task',
  Resource: 'arn:aws:states:::lambda:invoke',
  Arguments: { n: '{% $states.input.n * 2 %}' },
  Retry: [{ ErrorEquals: ['Busy'] }],
  End: true,
};
const busy = { arguments: { n: 4 }, error: 'Busy', cause: null };
const answered = { arguments: { n: 4 }, result: { total: 5 } };
const good = {
  id: 'retried',
  definition: { QueryLanguage: 'JSONata', StartAt: 'Double', States: { Double } },
  input: { n: 2 },
  tasks: { Double: [busy, answered] },
  expect: { status: 'SUCCEEDED', output: { total: 5 }, entered: { Double: 1 } },
};

async function run(contents) {
  const file = join(folder, 'cases.json');
  writeFileSync(file, typeof contents === 'string' ? contents : JSON.stringify(contents));
  const lines = [];
  return { code: await reportConformance([file], (line) => lines.push(line)), text: lines.join('\n') };
}

test('a recording that the engine repeats passes, and what it leaves out is not compared', async () => {
  expect(await run([good, { ...good, expect: { status: 'SUCCEEDED' } }])).toEqual({
    code: 0,
    text: '2 passed, 0 failed',
  });
});

test.each([
  ['status', { expect: { status: 'FAILED' } }, 'status: recorded "FAILED", got "SUCCEEDED"'],
  ['output', { expect: { ...good.expect, output: null } }, 'output: recorded null, got {"total":5}'],
  ['error', { expect: { ...good.expect, error: 'Busy' } }, 'error: recorded "Busy"'],
  ['count of entries', { expect: { ...good.expect, entered: { Double: 2 } } }, 'entered: recorded {"Double":2}'],
  ['argument', { input: { n: 3 } }, 'arguments of Double, call 1: recorded {"n":4}, got {"n":6}'],
  ['call too many', { tasks: { Double: [busy] } }, 'Double made call 2, which was not recorded'],
  ['call too few', { tasks: { Double: [answered, answered] } }, 'calls of Double: recorded 2, got 1'],
  ['query language', { definition: { ...good.definition, QueryLanguage: 'JSONPath' } }, 'not JSONata'],
])('a difference in %s fails that case alone', async (_, change, message) => {
  const { code, text } = await run([{ ...good, id: 'changed', ...change }, good]);
  expect(text).toMatch(/^FAIL changed\n.*\n1 passed, 1 failed$/s);
  expect(text).toContain(message);
  expect(code).toBe(1);
});

test.each(['', '[]', '[{"id":"no definition"}]'])('a file of %j is refused, and never passes', async (contents) => {
  expect(await run(contents)).toEqual({ code: 2, text: expect.stringMatching(/^Cannot use .*cases\.json/) });
});
