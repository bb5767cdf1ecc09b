import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { parseJsonText } from '../../lib/cli/json-text';
import { tryCompile } from '../../lib/compile/compile';
import { parseDuration } from '../../lib/contract/data/durations';
import { formatDiagnostic } from '../../lib/spec/diagnostic';
import { keysAllowedAt } from '../../lib/spec/issues';
import { testSaga } from '../../lib/testing';
import { scratchFolder } from './folder';

const { write } = scratchFolder();

/** FUZZ=20 tries twenty times as many cases. */
const runs = (count) => ({ seed: 20261, numRuns: count * Number(process.env.FUZZ ?? 1) });
const INTERNAL =
  /Cannot (read propert|set propert|convert|destructure)|is not (a function|iterable|defined)|call stack|\[object Object\]|\n\s+at /;

const SAGAS = join(__dirname, '../../sagas');
/** Every action is made an existing function, so that the examples compile with no module beside them. */
const EXAMPLES = readdirSync(SAGAS, { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('saga.yaml'))
  .sort()
  .map((name) => parse(readFileSync(join(SAGAS, name), 'utf8'), { merge: true }))
  .map(({ handlers: _handlers, ...spec }) => {
    const named = JSON.stringify(spec).matchAll(/"(?:do|undo|mitigate|default)":"(\w+)"/g);
    const actions = [...Object.keys(spec.actions ?? {}), ...[...named].map(([, name]) => name)];
    const target = (name) => ({ lambda: name, input: spec.actions?.[name]?.input });
    return JSON.parse(JSON.stringify({ ...spec, actions: Object.fromEntries(actions.map((n) => [n, target(n)])) }));
  });

const AWKWARD = [
  'constructor',
  'toString',
  '__proto__',
  'length',
  'plan',
  '',
  ' ',
  '{% %}',
  '{% $ %}',
  '{% ( %}',
  '\0',
];
const KEYS = [[], ['steps', 0], ['steps', 0, 'undo'], ['steps', 0, 'approval'], ['actions', 'a']].flatMap(
  keysAllowedAt,
);
const anyValue = fc.oneof(
  fc.constantFrom(...AWKWARD, '5s', '{% $steps.a %}', true, false, null, 0, -1, 2, 1e9, [], {}, [null], [{}]),
  fc.constantFrom([{ id: 'a', wait: '1s' }], [{ then: 'skip' }], [{ then: { fallback: { id: 'f' } } }]),
  fc.jsonValue({ maxDepth: 2 }),
);

function containersIn(value) {
  return typeof value === 'object' && value !== null ? [value, ...Object.values(value).flatMap(containersIn)] : [];
}

function expectDiagnosticsOnly(text) {
  const { saga, diagnostics } = tryCompile(write('saga.yaml', text.replaceAll('\0', '\\0')));
  expect(saga === undefined).toBe(diagnostics.some(({ severity }) => severity === 'error'));
  for (const found of diagnostics) {
    expect(found.message).not.toMatch(INTERNAL);
    expect(Math.min(found.line, found.column)).toBeGreaterThanOrEqual(1);
    expect(formatDiagnostic(found).split('\n')).toHaveLength(4);
  }
}

test('an example with values changed, added or removed compiles, or has diagnostics that say why not', () => {
  const change = fc.tuple(
    fc.nat(),
    fc.oneof(fc.nat(), fc.constantFrom(...KEYS, ...AWKWARD)),
    fc.option(anyValue, { nil: undefined }),
  );
  const property = fc.property(fc.constantFrom(...EXAMPLES), fc.array(change, { maxLength: 3 }), (example, changes) => {
    const spec = structuredClone(example);
    for (const [at, key, value] of changes) {
      const containers = containersIn(spec);
      const container = containers[at % containers.length];
      const keys = Object.keys(container);
      const name = typeof key === 'string' && !Array.isArray(container) ? key : keys[(Number(key) || 0) % keys.length];
      Object.defineProperty(container, name ?? 0, {
        value: structuredClone(value),
        enumerable: true,
        configurable: true,
      });
    }
    expectDiagnosticsOnly(stringify(spec));
  });
  fc.assert(property, runs(250));
});

test('so does an example with slips of typing', () => {
  const typed = fc.constantFrom(
    ...'{}[]:,#&*!|>\'"%@`?-\t\n\r ',
    '',
    '{%',
    '%}',
    '<<: ',
    '&a ',
    '*a',
    '---\n',
    '? ',
    '\u00a0',
  );
  const slips = fc.array(fc.tuple(fc.nat(), fc.nat(6), typed), { minLength: 1, maxLength: 4 });
  const property = fc.property(fc.constantFrom(...EXAMPLES), slips, (example, made) => {
    let text = stringify(example);
    for (const [at, length, put] of made)
      text = text.slice(0, at % text.length) + put + text.slice((at % text.length) + length);
    expectDiagnosticsOnly(text);
  });
  fc.assert(property, runs(200));
});

test('so does any text', () => {
  fc.assert(fc.property(fc.oneof(fc.string({ unit: 'grapheme' }), fc.json()), expectDiagnosticsOnly), runs(200));
});

test('any text is a whole number of milliseconds, or no duration', () => {
  const pieces = fc.constantFrom(...'0159.,-+ eEpPtT', 'ms', 's', 'm', 'h', 'd', 'min', 'and', '∞');
  const property = fc.property(fc.string({ unit: pieces }), (text) => {
    const ms = parseDuration(text);
    expect(ms === undefined || (Number.isInteger(ms) && ms >= 0)).toBe(true);
  });
  fc.assert(property, runs(2000));
});

test('every spelling of a duration is the same length', () => {
  const property = fc.property(fc.nat(99), fc.nat(99), fc.nat(99), (h, m, s) => {
    for (const text of [`${h}h${m}m${s}s`, `PT${h}H${m}M${s}S`, `${h} Hours, ${m} min and ${s} SECONDS`])
      expect(parseDuration(text)).toBe(((h * 60 + m) * 60 + s) * 1000);
  });
  fc.assert(property, runs(200));
});

test('whatever JavaScript writes as JSON is read back unchanged', () => {
  const property = fc.property(fc.json({ maxDepth: 4 }), (text) => {
    expect(JSON.stringify(parseJsonText(text, '--input'))).toBe(JSON.stringify(JSON.parse(text)));
  });
  fc.assert(property, runs(500));
});

test('any other text is read as JSON or refused by name', () => {
  const property = fc.property(fc.string({ unit: fc.constantFrom(...'{}[]",:\\1e.-a \n') }), (text) => {
    try {
      expect(parseJsonText(text, '--input')).toEqual(JSON.parse(text));
    } catch (error) {
      expect(error).toMatchObject({ name: 'Saga.InvalidInput', message: expect.not.stringMatching(INTERNAL) });
    }
  });
  fc.assert(property, runs(1000));
});

test('any input ends a run in an outcome, or is refused by name', async () => {
  const file = write(
    'inputs.yaml',
    `saga: inputs
actions: { make: { lambda: make } }
key: "{% $input.id %}"
sensitive: [card]
input: { properties: { card: { type: [string, object] } } }
steps:
  - { id: each, forEach: "{% $input.lines %}", steps: [{ id: a, do: make, undo: make }] }
  - { id: b, do: make, undo: make, when: "{% $input.card %}", with: { total: "{% $sum($input.lines) %}" } }`,
  );
  const shaped = fc.record({ id: fc.oneof(fc.string({ minLength: 1 }), anyValue), lines: anyValue, card: anyValue });
  const property = fc.asyncProperty(fc.oneof(shaped, shaped, anyValue), async (input) => {
    const result = await testSaga(file, { input }).catch((error) => error);
    expect(result.outcome ?? result.name).toMatch(/^(committed|rolled-back|Saga\.\w+)$/);
    expect(result.failure?.message ?? result.message ?? '').not.toMatch(INTERNAL);
  });
  await fc.assert(property, runs(100));
});
