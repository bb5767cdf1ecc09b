import jsonata from 'jsonata';
import { expect, test, vi } from 'vitest';
import { STEP_FUNCTIONS_BINDINGS } from '../../lib/contract/data/expression';
import { toJson } from '../../lib/contract/data/json';
import { evaluate } from '../../lib/runtime/core/expressions';
import { schemaProblems } from '../../lib/runtime/core/schemas';
import { Trial } from '../support/trial';

const [TIME, MEMORY, SIZE] = ['processor time', 'of memory', 'characters and items'];
const BACKTRACKS = `${'a'.repeat(50)}!`;

/** Makes the limit of time pass this many times sooner, or later. */
function scaleClocks({ processor, wall }) {
  const [cpuUsage, now] = [process.cpuUsage, performance.now.bind(performance)];
  const spies = [
    vi.spyOn(process, 'cpuUsage').mockImplementation(() => ({ user: cpuUsage().user * processor, system: 0 })),
    vi.spyOn(performance, 'now').mockImplementation(() => now() * wall),
  ];
  return () => {
    for (const spy of spies) spy.mockRestore();
  };
}

test.each([
  ['recursion that never returns', '($f := function($n) { 1 + $f($n + 1) }; $f(0))', `${MEMORY}|${TIME}`],
  ['a regular expression that backtracks', '$contains($input.text, /^(a+)+$/)', TIME],
  ['a huge range', '$count([1..9000000])', SIZE],
  ['huge padding', "$length($pad('', 400000000))", SIZE],
  ['text that doubles', "($f := function($s) { $f($s & $s) }; $f('a'))", SIZE],
  ['a huge join', "$length($join([1..2000].(''), $pad('', 200000)))", SIZE],
  ['a shared value that doubles', "$string($reduce([1..60], function($a, $b) { { 'l': $a, 'r': $a } }))", SIZE],
  ['a list for each item of a list', '($all := [1..100000]; $count($all.$all))', SIZE],
  [
    'many large values',
    "($s := $pad('', 3000000); $count($map([1..9000], function($n) { $uppercase($s & $n) })))",
    `${MEMORY}|${TIME}`,
  ],
])('%s fails its step, and the run is rolled back', async (_what, source, limit) => {
  const trial = new Trial(`
steps:
  - { id: a, do: make, undo: unmake }
  - { id: b, do: make, undo: unmake, with: { v: "{% ${source} %}" } }`);
  expect(await trial.run({ text: BACKTRACKS })).toMatchObject({
    outcome: 'rolled-back',
    failure: { step: 'b', error: 'Saga.ExpressionFailed', message: expect.stringMatching(limit) },
  });
  expect(trial.effects).toEqual([]);
});

test.each([
  ['recursion in the tail', '($f := function($n) { $f($n + 1) }; $f(0))'],
  ['a built-in function that another calls', '$count($reduce([1..900000], $append))'],
])('%s is stopped, and an expression beside it is not', async (_what, source) => {
  const restore = scaleClocks({ processor: 20, wall: 20 });
  const [failed, next] = await Promise.allSettled([
    evaluate(`{% ${source} %}`, {}),
    evaluate('{% $sum([1..9].($ * 2)) %}', {}),
  ]);
  restore();
  expect({ failed, next }).toMatchObject({
    failed: { reason: { message: expect.stringContaining(TIME) } },
    next: { value: 90 },
  });
});

test('what is left of a failed expression does not run on', async () => {
  const source = "{% ($f := function($n) { $f($n + 1) }; [$f(0), $error('No')]) %}";
  const [failed, next] = await Promise.allSettled([evaluate(source, {}), evaluate('{% $sum([1..900].($ * 2)) %}', {})]);
  expect({ failed, next }).toMatchObject({
    failed: { reason: { message: expect.stringMatching(/: No$/) } },
    next: { value: 810900 },
  });
});

test('time in which the machine was busy with other things does not count', async () => {
  const restore = scaleClocks({ processor: 1, wall: 1000 });
  const result = await evaluate('{% $sum([1..30000].($ + 1)) %}', {}).finally(restore);
  expect(result).toBe(450045000);
});

test('an input that makes a pattern backtrack is refused', () => {
  const schema = { type: 'object', properties: { text: { type: 'string', pattern: '^(a+)+$' } } };
  expect(schemaProblems(schema, { text: BACKTRACKS })).toEqual([expect.stringContaining(TIME)]);
  expect(schemaProblems(schema, { text: 'aaa' })).toEqual([]);
});

test('a schema that refers to itself without end is a problem, not a crash', () => {
  expect(schemaProblems({ $ref: '#' }, 1)).toEqual([expect.stringContaining('cannot be checked')]);
});

test('an expression may pass on more than it may build', async () => {
  const steps = { loop: Array.from({ length: 30 }, () => ({ text: 'x'.repeat(200_000) })) };
  expect(await evaluate('{% $count($steps.loop.text) %}', { steps })).toBe(30);
});

const input = {
  text: 'a1 b22  c333',
  words: 'word '.repeat(20_000),
  items: [3, 1, 2].map((n) => ({ n, tags: [`t${n}`, 'all'] })),
};

test.each([
  "$replace($input.text, /(\\w)(\\d+)/, '$2$1')",
  '$replace($input.text, /\\d+/, function($m) { $string($m.start) }, 2)',
  "$length($replace($input.words, /\\s+/, '-'))",
  '$match($input.text, /([a-z])(x)?/i)',
  '$split($input.text, /\\s+/)',
  "$match('', /x*/)",
  '$contains($input.text, /^b/) & ($input.text ~> /b2/).start',
  '$input.items[n > 1].tags[$contains($, /\\d/)]',
  "$input.items^(n).(n & ':' & tags & $input.none)",
  "$input.items.tags.(%.n & '')",
  '$input.items{ tags[1]: $sum(n) }',
  "[$sort($input.items.n), $sort(['b', 'B', 'a']), $sort($input.items, function($a, $b) { $a.n > $b.n }).n]",
  '$map($input.items.n, $string) ~> $join(",")',
  "$map(['a', 'b'], $pad(?, -3, '0'))",
  '($first := $substring(?, 0, 1); $input.items.tags.$first($) ~> $distinct())',
  '$input.items.n.$string()',
  "$string({ 'a': [1 / 3, $input.items[0]], 'f': $sum }, true)",
  "$fromMillis(0, '[Y]') & $toMillis('1970-01-02T00:00:00Z') & $formatNumber(1.5, '0.00') & $formatInteger(4, 'w')",
  "$count($partition($range(1, 5, 1), 2)) & $hash('a', 'MD5') & $parse('[1]')",
  '$now() = $now() and $millis() > 0',
])('%s gives what JSONata gives', async (source) => {
  const expected = await jsonata(source).evaluate(undefined, { ...STEP_FUNCTIONS_BINDINGS, input });
  expect(await evaluate(`{% ${source} %}`, { input })).toEqual(toJson(expected));
});

test('a pattern that matches empty text cannot be searched for again and again', async () => {
  await expect(evaluate("{% $match('ab', /x*/) %}", {})).rejects.toThrow('matches empty text');
});
