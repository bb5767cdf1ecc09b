import { expect, test } from 'vitest';
import { tryCompile } from '../../lib/compile/compile';
import { MAX_DIAGNOSTICS, MAX_FILE_BYTES } from '../../lib/spec/limits';
import { scratchFolder } from './folder';

const { root, write, check } = scratchFolder();

const HEAD = 'saga: big\nhandlers: ./handlers.mjs\n';
const withValue = (value) => `${HEAD}steps:\n  - { id: a, do: look, readOnly: true, with: ${value} }\n`;
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

function expectRefusal(content, message) {
  const { manifest, problems } = check(content);
  expect(manifest).toBeUndefined();
  expect(problems.map((problem) => problem.message).join('\n')).toMatch(message);
}

test('a file of exactly the largest size compiles, and one byte more is refused', () => {
  const padded = (bytes) => `${withValue(1)}#`.padEnd(bytes, '.');
  expect(check(padded(MAX_FILE_BYTES)).manifest).toBeDefined();
  expect(() => check(padded(MAX_FILE_BYTES + 1))).toThrow(/larger than the limit of 1048576 bytes/);
});

test.each([101, 20_000])('nesting of %i levels is refused', (levels) => {
  expectRefusal(withValue('['.repeat(levels) + ']'.repeat(levels)), /more than 100 levels/);
});

test('lists in lists without end are refused', () => {
  expectRefusal(`${withValue(1)}context:\n  ${'- '.repeat(200_000)}\nrisk: low`, /more than 100 levels/);
});

test('a message that quotes a huge value stays short, and keeps its fix', () => {
  const [{ message }] = check(`${HEAD}steps: [{ id: a, wait: ${'x'.repeat(100_000)} }]`).problems;
  expect(message.length).toBeLessThan(1000);
  expect(message).toMatch(/is not a duration\. Write a number/);
});

test('aliases that multiply are refused', () => {
  const levels = times(30, (at) => `x-${at + 1}: &a${at + 1} [*a${at}, *a${at}, *a${at}]`);
  expectRefusal(`x-0: &a0 x\n${levels.join('\n')}\n${withValue('*a30')}`, /aliases written out/);
});

test('aliases of one long text are refused', () => {
  expectRefusal(`x-a: &a ${'x'.repeat(100_000)}\n${withValue(`[${times(100, () => '*a')}]`)}`, /aliases written out/);
});

test('a value that contains itself is refused', () => {
  expectRefusal(withValue('&a [*a]'), /contains itself/);
  expectRefusal(withValue('&a { <<: *a }'), /contains itself/);
});

test('one anchor may serve hundreds of steps', () => {
  const steps = times(200, (at) => `  - { <<: *a, id: s${at} }`).join('\n');
  expect(check(`x-a: &a { do: look, readOnly: true }\n${HEAD}steps:\n${steps}`).manifest.steps).toHaveLength(200);
});

test('too many steps are refused with their count', () => {
  expectRefusal(`${HEAD}steps:\n${times(1001, (at) => `  - { id: s${at}, wait: 1s }`).join('\n')}`, /1001 steps/);
});

test('small sagas that include each other into billions of steps are refused', () => {
  const including = (at) => `saga: s\nsteps: [${times(4, (id) => `{ id: c${id}, saga: ./level${at + 1}.yaml }`)}]`;
  for (let at = 1; at < 20; at++) write(`level${at}.yaml`, including(at));
  write('level20.yaml', withValue(1));
  expectRefusal(including(0), /the limit is 1000/);
});

test('an expression that nests without end is refused', () => {
  expectRefusal(withValue(`"{% ${'('.repeat(50_000)} %}"`), /nests too deeply/);
});

test('thousands of faults give a list that a person can read', () => {
  const { problems } = check(`${times(5000, (at) => `key${at}: 1\n`).join('')}${withValue(1)}`);
  expect(problems).toHaveLength(MAX_DIAGNOSTICS);
});

test('a spec given as an object is refused if it holds what JSON cannot', () => {
  const spec = (value) => ({ saga: 's', steps: [{ id: 'a', wait: '1s' }], context: value });
  expect(() =>
    tryCompile(
      spec(() => {}),
      { directory: root },
    ),
  ).toThrow(/only JSON values/);
  expect(tryCompile(spec(Number.NaN), { directory: root }).saga).toBeUndefined();
});
