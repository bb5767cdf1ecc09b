import fc from 'fast-check';
import jsonata from 'jsonata';
import { expect, test } from 'vitest';
import { VirtualClock } from '../../lib/local/engine/clock';
import { Context } from '../../lib/local/engine/context';
import { Execution } from '../../lib/local/engine/execution';
import { shortcutFor } from '../../lib/local/engine/shortcuts';

const TOKEN_TASK = { Type: 'Task', Resource: 'invoke.waitForTaskToken', End: true };

function started(States, input = {}, call = async () => ({})) {
  const clock = new VirtualClock(() => 0);
  const definition = { QueryLanguage: 'JSONata', StartAt: Object.keys(States)[0], States };
  const execution = Execution.create('id', 'name', definition, input, {
    clock,
    call,
    newToken: () => 'token',
    random: () => 0.5,
  });
  execution.start();
  return { execution, clock, data: execution.data };
}

test('a shortcut gives what JSONata gives, or leaves the expression to it', async () => {
  const leaf = fc.constantFrom('x', '1', 1, -1, null, true, []);
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.record({ a: tie('value'), b: tie('value') }, { requiredKeys: [], noNullPrototype: true }),
      fc.array(tie('value'), { maxLength: 2 }),
    ),
  }));
  const path = fc.constantFrom('', '.a', '.b', '.a.b', '.constructor').map((tail) => `$states.input${tail}`);
  const comparison = fc.tuple(path, fc.constantFrom("'x'", "'1'", '1', '-1')).map((sides) => sides.join(' = '));
  const source = fc.oneof(
    path,
    comparison,
    fc.tuple(comparison, comparison).map((parts) => parts.join(' and ')),
  );
  let taken = 0;
  const property = fc.asyncProperty(source, value, async (text, input) => {
    const quick = shortcutFor(text)(new Context({}, { input, variables: {} }));
    if (quick === undefined) return;
    taken++;
    expect(JSON.stringify(quick)).toBe(JSON.stringify(await jsonata(text).evaluate(undefined, { states: { input } })));
  });
  await fc.assert(property, { seed: 1, numRuns: 1500 });
  expect(taken).toBeGreaterThan(100);
});

test('a stopped execution runs no Catch, and a redrive runs its state again', async () => {
  let calls = 0;
  const work = {
    Type: 'Task',
    Resource: 'invoke',
    Catch: [{ ErrorEquals: ['States.ALL'], Next: 'Caught' }],
    End: true,
  };
  const { execution, clock, data } = started({ Work: work, Caught: { Type: 'Fail' } }, {}, async () => {
    if (++calls === 1) execution.stop();
    return calls;
  });
  await clock.run();
  expect({ status: data.status, entered: data.entered }).toEqual({ status: 'ABORTED', entered: { Work: 1 } });
  execution.redrive();
  await clock.run();
  expect({ status: data.status, output: data.output }).toEqual({ status: 'SUCCEEDED', output: 2 });
});

test('a heartbeat puts off a timeout, and a token is answered once', async () => {
  const { execution, clock, data } = started({ Work: { ...TOKEN_TASK, HeartbeatSeconds: 10 } });
  clock.at(8000, () => execution.heartbeat('token'));
  clock.at(16_000, () =>
    expect({
      tookFirstAnswer: execution.answer('token', 'yes'),
      tookSecondAnswer: execution.answer('token', 'no'),
    }).toEqual({ tookFirstAnswer: true, tookSecondAnswer: false }),
  );
  await clock.run();
  expect({ status: data.status, output: data.output }).toEqual({ status: 'SUCCEEDED', output: 'yes' });

  const silent = started({ Work: { ...TOKEN_TASK, HeartbeatSeconds: 10 } });
  silent.clock.at(11_000, () => {});
  await silent.clock.run();
  expect(silent.data.error).toBe('States.Timeout');
});

test('an endless loop ends at the limit of history events', async () => {
  const { clock, data } = started({ Again: { Type: 'Pass', Next: 'Again' } });
  await clock.run();
  expect({ error: data.error, historyEvents: data.historyEvents }).toEqual({
    error: 'States.Runtime',
    historyEvents: 25_000,
  });
});

test.each([
  [256 * 1024 - 2, 'SUCCEEDED'],
  [256 * 1024 - 1, 'FAILED'],
])('a text of %i characters as an output ends as %s', async (length, status) => {
  const { clock, data } = started(
    { Echo: { Type: 'Pass', Output: '{% $states.input %}', End: true } },
    'x'.repeat(length),
  );
  await clock.run();
  expect(data.status).toBe(status);
});

test('what the engine does not implement is refused', () => {
  expect(() => started({ Old: { Type: 'Pass', ResultPath: '$.a', End: true } })).toThrow(
    /the field ResultPath of "Old"/,
  );
});
