import { expect, test } from 'vitest';
import { formatDiagnostic } from '../../lib/spec/diagnostic';
import { command, scratchFolder } from './folder';

const { root, write, check } = scratchFolder();

const HEAD = 'saga: trip\nhandlers: ./handlers.mjs\n';
const errorsIn = (content) => check(content).problems.filter(({ severity }) => severity === 'error');
const places = (content) => errorsIn(content).map(({ line, column, rule }) => `${line}:${column} ${rule}`);

test('a diagnostic shows the place, the cause and the fix', () => {
  const [found] = errorsIn(`${HEAD}steps:\n  - id: a\n    do: make\n    undo: unmak\n`);
  expect(formatDiagnostic({ ...found, file: 'saga.yaml' }).split('\n')).toEqual([
    'saga.yaml:6:11 error unknown-action',
    '  6 |     undo: unmak',
    '    |           ^^^^^',
    '  There is no action "unmak". Did you mean "unmake"?',
  ]);
});

const FAULTY = `${HEAD}risk: hgh
steps:
  - id: a
    do: make
    undo: unmake
    timeuot: 5s
  - id: b
    do: make
    with: {% $input.id %}
  - id: a
    do: mak
    readOnly: true
    retry: { attempts: many }
    when: "{% $steps.later %}"
`;
const ALL_FAULTS = [
  '3:7 invalid-value',
  '8:5 unknown-key',
  '10:9 missing-undo',
  '11:11 unquoted-expression',
  '12:9 duplicate-id',
  '13:9 unknown-action',
  '15:24 invalid-value',
  '16:11 unknown-reference',
];

test('faults of syntax, of the schema and of the rules are all reported in one pass, in reading order', () => {
  expect(places(FAULTY)).toEqual(ALL_FAULTS);
});

test('places are the same with a byte order mark and CRLF', () => {
  expect(places(`\ufeff${FAULTY.replaceAll('\n', '\r\n')}`)).toEqual(ALL_FAULTS);
});

test('a misspelt key is not reported again as a missing one', () => {
  expect(places(`${HEAD}steps:\n  - { id: a, do: make, udno: unmake }`)).toEqual(['4:24 unknown-key']);
});

test('a fault in a merged map is shown once, where it was written', () => {
  const content = `x-a: &a { do: make, undo: nothing }\n${HEAD}steps: [{ id: a, <<: *a }, { id: b, <<: *a }]`;
  expect(places(content)).toEqual(['1:27 unknown-action']);
});

test("a fault in an included saga names that saga's file", () => {
  const child = write('child.yaml', `${HEAD}steps: [{ id: a, do: make }]`);
  expect(errorsIn('saga: parent\nsteps: [{ id: c, saga: ./child.yaml }]')).toMatchObject([{ file: child, line: 3 }]);
});

test('the excerpt of a very long line is cut around the fault, and carries no control character', () => {
  const [found] = errorsIn(`${HEAD}steps: [{ description: "${'x'.repeat(5000)}\u001b[2J", id: a, wait: soon }]`);
  const [, excerpt, carets] = formatDiagnostic(found).split('\n');
  expect(excerpt.length).toBeLessThan(220);
  expect(excerpt).not.toContain('\u001b');
  expect(excerpt.slice(carets.indexOf('^'), carets.length)).toBe('soon');
});

test('a module that does not build is reported with its line', () => {
  write('broken.ts', 'export const make = () => {\n  return (1;\n};');
  const [found] = errorsIn('saga: s\nhandlers: ./broken.ts\nsteps: [{ id: a, do: make, readOnly: true }]');
  expect(found.message).toMatch(/does not build.*broken\.ts:2/);
});

test('check exits with 1 for errors, and with 2 for a file that it cannot read', async () => {
  const faulty = await command('check', write('faulty.yaml', FAULTY), '--json');
  expect(faulty.exitCode).toBe(1);
  expect(faulty.json.diagnostics).toContainEqual(expect.objectContaining({ rule: 'unknown-key', line: 8, column: 5 }));
  expect(await command('check', root, '--json')).toMatchObject({
    exitCode: 2,
    json: { message: expect.stringMatching(/It is a folder/) },
  });
});

test.each([
  ['re-exported', 'a.ts', "export * from './handlers.mjs';"],
  ['in CommonJS', 'b.cjs', 'module.exports = { make() {} };'],
  ['second in a typed declaration', 'c.ts', 'export const other: Map<string, { a: 1 }> = new Map(), make = () => 1;'],
])('a handler is found when it is %s', (_title, name, source) => {
  write(name, source);
  expect(errorsIn(`saga: s\nhandlers: ./${name}\nsteps: [{ id: a, do: make, readOnly: true }]`)).toEqual([]);
});

test.each([
  '// export const make = () => 1;\nexport const other = "export const make";',
  'export type make = string;',
  'type make = string;\nexport type { make };',
  'export declare function make(): void;',
])('%j exports no handler', (source) => {
  write('none.ts', source);
  expect(places('saga: s\nhandlers: ./none.ts\nsteps: [{ id: a, do: make, readOnly: true }]')).toEqual([
    '3:22 unknown-action',
  ]);
});
