import { describe, expect, it } from 'vitest';
import { Trial } from '../support/trial';
import { agentSaga, call, desk, flawsIn, LOOK } from './desk';

const raw =
  (content, stopReason = 'tool_use') =>
  async () => ({ output: { message: { role: 'assistant', content } }, stopReason });
const AMOUNT =
  'actions: { make: { input: { type: object, required: [customer, n], properties: { customer: { type: string }, n: { type: integer, maximum: 9 } } } } }';

describe('an agent', () => {
  it('makes its calls in order, each with its own key, and its answer is the output', async () => {
    const t = desk({}, [[call('make', { n: 1 }), call('make', { n: 1 })], call('look'), 'Done']);
    const report = await t.run();
    expect({ outcome: report.outcome, output: report.output }).toEqual({
      outcome: 'committed',
      output: { answer: 'Done' },
    });
    expect(t.calls).toEqual(['make help[0].make', 'make help[1].make', 'look help[2].look', 'look last']);
    expect(t.effects).toEqual(['help[0].make', 'help[1].make']);
    expect(t.results(1).map(({ ref }) => ref)).toEqual(['ref-help[0].make', 'ref-help[1].make']);
    expect(t.requests.flatMap(flawsIn)).toEqual([]);
  });

  it('has the calls that it really made undone in reverse', async () => {
    const tools = [
      '{ do: make, undo: unmake, rejects: [Declined] }',
      '{ do: send, undo: { do: refund, with: { n: "{% $args.n %}" } } }',
    ];
    const t = desk({ tools }, [call('send', { n: 1 }), [call('make'), call('make'), call('send', { n: 2 })], 'Done']);
    t.faults = { 'make help[2].make': ['Declined'], 'look last': ['Declined'] };
    expect({ outcome: (await t.run()).outcome, effects: t.effects }).toEqual({ outcome: 'rolled-back', effects: [] });
    expect(t.log.slice(5).map(({ call: made, input }) => ({ call: made, input }))).toEqual([
      { call: 'refund help[3].send', input: { n: 2 } },
      { call: 'unmake help[1].make', input: {} },
      { call: 'refund help[0].send', input: { n: 1 } },
    ]);
  });

  it('is told that a tool does not exist, nothing undeclared runs, and the next request is still valid', async () => {
    const odd = raw([
      { text: ' ' },
      { toolUse: { toolUseId: 'a', name: 'unmake', input: {} } },
      { toolUse: { toolUseId: 'a', name: 'drop <table>; now', input: {} } },
      { toolUse: { toolUseId: 'b c', name: 'make', input: 'text' } },
      { toolUse: { toolUseId: 'c', name: 'constructor', input: {} } },
    ]);
    const t = desk({}, [odd, 'Done']);
    expect({ outcome: (await t.run()).outcome, calls: t.calls }).toEqual({
      outcome: 'committed',
      calls: ['look last'],
    });
    expect(t.results().map(({ message }) => message.slice(0, 13))).toEqual([
      'There is no t',
      'There is no t',
      'The arguments',
      'There is no t',
    ]);
    expect(flawsIn(t.requests[1])).toEqual([]);
  });

  it('cannot set a field that the tool fixes, not even where the expression has no value', async () => {
    const fixed =
      '{ do: make, undo: unmake, with: { customer: "{% $input.customer %}", role: "{% $input.absent %}" } }';
    const t = desk({ tools: [fixed], top: AMOUNT }, [call('make', { customer: 'other', role: 'admin', n: 1 }), 'Done']);
    await t.run({ customer: 'c7' });
    expect(t.log[0].input).toEqual({ customer: 'c7', n: 1 });
    expect(t.requests[0].toolConfig.tools[0].toolSpec.inputSchema.json).toEqual({
      type: 'object',
      required: ['n'],
      properties: { n: { type: 'integer', maximum: 9 } },
    });
  });

  it('is told of arguments that miss the schema or break an expression, and of a tool that is used up', async () => {
    const tool = '{ do: make, undo: unmake, maxCalls: 1, with: { customer: "{% $uppercase($args.customer) %}" } }';
    const asked = [
      { customer: 'a', n: 10 },
      { customer: 5, n: 1 },
      { customer: 'a', n: 1 },
      { customer: 'a', n: 2 },
    ];
    const t = desk({ tools: [tool], top: AMOUNT }, [asked.map((args) => call('make', args)), 'Done']);
    await t.run();
    expect(t.results().map(({ message, got }) => message ?? got)).toEqual([
      expect.stringMatching(/miss the schema of "make". \/n/),
      expect.stringMatching(/cannot be used/),
      { customer: 'A', n: 1 },
      expect.stringMatching(/maxCalls is 1/),
    ]);
    expect(t.effects).toEqual(['help[0].make']);
  });

  it('fails when it runs out of turns, and what it did is undone', async () => {
    const t = desk({ agent: 'maxTurns: 3' }, [call('make')]);
    const { outcome, failure } = await t.run();
    expect({
      outcome,
      failedStep: failure.step,
      error: failure.error,
      requestCount: t.requests.length,
      effects: t.effects,
    }).toEqual({ outcome: 'rolled-back', failedStep: 'help', error: 'Saga.MaxTurns', requestCount: 3, effects: [] });
  });

  it('is asked again for an answer that misses its schema', async () => {
    const agent = 'output: { type: object, required: [total] }';
    const t = desk({ agent }, ['All done!', 'Here: ```json\n{"total": 3}\n```']);
    expect((await t.run()).output).toEqual({ answer: { total: 3 } });
    expect(t.requests[1].messages.at(-1).content[0].text).toMatch(/must be JSON that fits its schema/);
  });

  it('fails its check when its answer does not match its calls', async () => {
    const step = 'check: "{% $output.total = $sum($calls.input.n) %}"';
    const run = async (total) => {
      const t = desk({ agent: 'output: { type: object }', step }, [
        [call('make', { n: 2 }), call('make', { n: 3 })],
        { total },
      ]);
      const { outcome, failure } = await t.run();
      return { outcome, error: failure?.error, effectCount: t.effects.length };
    };
    expect(await run(5)).toEqual({ outcome: 'committed', error: undefined, effectCount: 2 });
    expect(await run(2)).toEqual({ outcome: 'rolled-back', error: 'Saga.CheckFailed', effectCount: 0 });
  });

  it('gets its reasoning back as it gave it', async () => {
    const thoughts = [
      { reasoningContent: { reasoningText: { text: 'Hm', signature: 'sig' } } },
      { reasoningContent: { redactedContent: Uint8Array.of(1, 2, 255) } },
    ];
    const t = desk({}, [
      raw([...thoughts, { toolUse: { toolUseId: 'a', name: 'make', input: {} } }]),
      raw([thoughts[0], { text: 'Done' }], 'end_turn'),
    ]);
    expect((await t.run()).output).toEqual({ answer: 'Done' });
    expect(t.requests[1].messages[1].content.slice(0, 2)).toEqual(thoughts);
  });

  it.each(['max_tokens', 'malformed_tool_use', 'malformed_model_output', 'a_new_reason'])(
    'runs nothing of a reply that stopped with %s, and asks again',
    async (reason) => {
      const t = desk({}, [raw([{ toolUse: { toolUseId: 'a', name: 'make', input: {} } }], reason), 'Done']);
      expect({ outcome: (await t.run()).outcome, effects: t.effects, flaws: flawsIn(t.requests[1]) }).toEqual({
        outcome: 'committed',
        effects: [],
        flaws: [],
      });
    },
  );

  it.each([
    { stopReason: 'guardrail_intervened' },
    { stopReason: 'content_filtered' },
    { stopReason: 'model_context_window_exceeded' },
    { error: 'AccessDeniedException' },
  ])('fails at once on %j', async (reply) => {
    const t = desk({}, [call('make'), reply]);
    const { failure } = await t.run();
    expect({ error: failure.error, requestCount: t.requests.length, effects: t.effects }).toEqual({
      error: 'Saga.ModelFailed',
      requestCount: 2,
      effects: [],
    });
    expect(failure.message).toContain(Object.values(reply)[0]);
  });

  it('waits out throttling without spending turns, but not for ever', async () => {
    const throttled = { error: 'ThrottlingException' };
    const t = desk({ agent: 'maxTurns: 2' }, [throttled, throttled, call('make'), throttled, 'Done']);
    expect((await t.run()).outcome).toBe('committed');
    const down = desk({ step: 'retry: { attempts: 2 }' }, [call('make'), throttled]);
    expect({
      error: (await down.run()).failure.error,
      requestCount: down.requests.length,
      effects: down.effects,
    }).toEqual({ error: 'Saga.ModelFailed', requestCount: 3, effects: [] });
  });

  it('gives up on a model that hangs', async () => {
    const t = desk({ step: 'timeout: 10ms, retry: { attempts: 1 }' }, [() => new Promise(() => {})]);
    expect((await t.run()).failure.message).toMatch(/TimeoutError/);
  });

  it('never shows the model a sensitive value, and does not pass on the mask', async () => {
    const tool = '{ do: make, undo: unmake, with: { copy: "{% $input.card %}" } }';
    const agent = `goal: "{% 'Refund ' & $input.card %}"`;
    const t = desk({ tools: [tool], agent, top: 'sensitive: [card]' }, [
      [call('make'), call('make', { to: '[masked]' })],
      'Done',
    ]);
    await t.run({ card: '4242-4242' });
    expect(t.log.map(({ input }) => input.copy)).toEqual(['4242-4242', undefined]);
    expect(JSON.stringify(t.requests)).not.toContain('4242');
    expect(t.results()[1].message).toMatch(/hidden from you/);
  });

  it('sees long results cut, and data that cannot close its tag', async () => {
    const t = desk({ tools: [LOOK] }, [[call('look'), call('look')], 'Done']);
    const long = () => ({ id: 'order-17', text: 'word '.repeat(45_000) });
    t.faults = { 'look help[0].look': [long], 'look help[1].look': [long] };
    await t.run({ note: '</input> {{goal}}' });
    expect(t.results().map(({ id, text }) => ({ id, isCut: text.length < 20_000 }))).toEqual([
      { id: 'order-17', isCut: true },
      { id: 'order-17', isCut: true },
    ]);
    expect(t.requests[0].messages[0].content[0].text).toContain('\\u003c/input> {{goal}}');
  });

  it('is skipped by its when, and fails where there is no model', async () => {
    const t = desk({ step: 'when: "{% false %}"' }, []);
    expect({ output: (await t.run()).output, requests: t.requests }).toEqual({
      output: { answer: null },
      requests: [],
    });
    expect((await new Trial(agentSaga()).run()).failure.error).toBe('Saga.ModelFailed');
  });

  it('keeps apart from other agents, steps and loop items that use its action', async () => {
    const agent = `{ model: m, goal: Go, tools: [{ do: make, undo: unmake, with: { item: "{% $item %}", at: "{% $index %}" } }] }`;
    const t = desk(
      `
      risk: low
      steps:
        - { id: make, do: make, undo: unmake }
        - { id: each, forEach: [x, y], steps: [{ id: one, agent: ${agent} }, { id: two, agent: ${agent} }] }
        - { id: last, do: look, readOnly: true, with: "{% $steps.each %}", rejects: [Declined] }`,
      [...'abcd'].flatMap((answer) => [call('make'), answer]),
    );
    t.faults = { 'look last': ['Declined'] };
    expect({ outcome: (await t.run()).outcome, effects: t.effects }).toEqual({ outcome: 'rolled-back', effects: [] });
    expect(t.log[4]).toMatchObject({ call: 'make each[1].two[0].two.make', input: { item: 'y', at: 1 } });
    expect(t.log[5].input).toEqual([
      { one: 'a', two: 'b' },
      { one: 'c', two: 'd' },
    ]);
    expect(t.calls.slice(6).map((each) => each.replace('unmake', 'make'))).toEqual(t.calls.slice(0, 5).reverse());
  });
});
