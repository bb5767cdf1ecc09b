import { describe, expect, it } from 'vitest';
import { argumentSchema } from '../../lib/agent/argument-schema';
import { decoded } from '../../lib/model/decode';
import { errorSetback, withoutInlineReasoning } from '../../lib/model/replies';
import { replyOf } from '../../lib/model/scripted';
import { call, desk, flawsIn, LOOK, MAKE } from './desk';

const refusal = (message) => Object.assign(new Error(message), { name: 'ValidationException' });

/** A model that refuses a request for which `fault` has words, and otherwise gives the reply for that turn. */
const strict =
  (fault, ...replies) =>
  async (request, _signal, { number }) => {
    const words = fault(request);
    if (words) throw refusal(words);
    return replyOf(replies[number - 1], number);
  };

const withSchema = (input, tool = LOOK) => ({
  tools: [tool],
  top: `actions: { look: { input: ${JSON.stringify(input)} } }`,
});

describe('inline reasoning', () => {
  it.each([
    ['<thinking>No.</thinking>Yes', 'Yes'],
    ['<think>a</think>Yes<reasoning>b\nc</reasoning>', 'Yes'],
    ['Yes<thinking>but, cut short', 'Yes'],
    ['Never opened.</think>Yes', 'Yes'],
    ['A 5" pipe, "long <thinking>he said "no"</thinking>', 'A 5" pipe, "long '],
    ['{"a":"<thinking>","b":["x","</think>"]}', '{"a":"<thinking>","b":["x","</think>"]}'],
  ])('is taken out of %j', (written, said) => {
    expect(withoutInlineReasoning(written)).toBe(said);
  });

  it('is no part of an answer, and a draft in it does not beat the answer', async () => {
    const text = desk({}, ['<thinking>Only this.</thinking>', '<thinking>It is fraud.</thinking>\nNo credit.']);
    expect((await text.run()).output).toEqual({ answer: 'No credit.' });
    const json = desk({ agent: 'output: { type: object }' }, ['<thinking>```{"cents":900}```</thinking>{"cents":0}']);
    expect((await json.run()).output).toEqual({ answer: { cents: 0 } });
  });
});

describe("a tool's schema with a union at the top", () => {
  const text = { type: 'string' };
  const offered = (input, fixed?) =>
    argumentSchema({ actions: [{ name: 'a', input }] }, { call: { action: 'a', with: fixed && { value: fixed } } });

  it('is offered flat, and validated as written', async () => {
    const input = { properties: { order: text, mail: text }, oneOf: [{ required: ['order'] }, { required: ['mail'] }] };
    const t = desk(withSchema(input), [[call('look', { order: 'o', mail: 'm' }), call('look', { mail: 'm' })], 'Done']);
    await t.run();
    expect(t.requests[0].toolConfig.tools[0].toolSpec.inputSchema.json).toEqual({
      type: 'object',
      properties: input.properties,
      description: 'Give order, or mail.',
    });
    expect({ input: t.log[0].input, toldError: t.results()[0].error }).toEqual({
      input: { mail: 'm' },
      toldError: 'Saga.CallRefused',
    });
  });

  it('keeps the fields of every branch, follows references, and leaves out what is fixed', () => {
    const branch = (kind, field) => ({
      required: ['kind', field],
      properties: { kind: { const: kind }, [field]: text },
    });
    const $defs = { card: branch('card', 'last4'), who: { required: ['user'], properties: { user: text } } };
    const input = {
      $defs,
      allOf: [{ $ref: '#/$defs/who' }],
      anyOf: [{ $ref: '#/$defs/card' }, branch('bank', 'iban')],
    };
    expect(offered(input, { user: 'u' })).toEqual({
      $defs,
      type: 'object',
      description: 'Give last4, or iban.',
      properties: { kind: { anyOf: [{ const: 'card' }, { const: 'bank' }] }, last4: text, iban: text },
      required: ['kind'],
    });
  });

  it('offers a fixed field only where an expression reads that very argument', () => {
    const input = { properties: { account: text, accountName: text, 'order-id': text } };
    const fixed = { account: 'a1', label: '{% $args.accountName %}', 'order-id': '{% $trim($args.`order-id`) %}' };
    expect(Object.keys(offered(input, fixed).properties)).toEqual(['accountName', 'order-id']);
  });

  it('is not narrowed by what only one branch says, and may refer to itself', () => {
    const input = { properties: { n: text }, anyOf: [{ properties: { n: { const: 'x' } } }, { $ref: '#/anyOf/1' }] };
    expect(offered(input)).toEqual({ type: 'object', properties: { n: text } });
  });
});

describe('JSON that is sent as text', () => {
  const list = { type: 'array', items: { $ref: '#/$defs/line' } };
  const schema = (field) => ({ properties: { field }, $defs: { line: { type: 'object' } } });

  it.each([
    [list, '["{\\"id\\":7300000000000000123}"]', [{ id: '7300000000000000123' }]],
    [{ anyOf: [list, { type: 'null' }] }, ' []', []],
    [{ type: ['array', 'string'] }, '[1]', '[1]'],
    [{}, '[1]', '[1]'],
    [list, '{"a":1}', '{"a":1}'],
    [list, '[1,', '[1,'],
  ])('under %j, turns %j into %j', (field, written, wanted) => {
    expect(decoded({ field: written }, schema(field))).toEqual({ field: wanted });
  });

  it('reaches a tool, its expressions and the answer as the list', async () => {
    const input = { type: 'object', properties: { skus: { type: 'array' } } };
    const tool = '{ do: look, readOnly: true, with: { count: "{% $count($args.skus) %}" } }';
    const t = desk({ ...withSchema(input, tool), agent: `output: ${JSON.stringify(input)}` }, [
      call('look', { skus: '["a","b"]' }),
      { skus: '["a"]' },
    ]);
    expect((await t.run()).output).toEqual({ answer: { skus: ['a'] } });
    expect(t.log[0].input).toEqual({ skus: ['a', 'b'], count: 2 });
  });
});

describe('the token limit', () => {
  const limits = (t) => t.requests.map(({ inferenceConfig }) => inferenceConfig.maxTokens);
  const atMost = ({ inferenceConfig }) =>
    inferenceConfig.maxTokens > 4096 && 'The maximum tokens you requested exceeds the model limit of 4096.';

  it("is the agent's setting, or else the planner's, and the planner has its own", async () => {
    const top = 'planner: { model: m, maxTokens: 500 }';
    const own = desk({ top, agent: 'maxTokens: 900' }, [call('make'), 'Done', { decisions: [] }]);
    own.faults = { 'look last': ['Declined'] };
    const inherited = desk({ top }, ['Done']);
    await Promise.all([own.run(), inherited.run()]);
    expect({ own: limits(own), inherited: limits(inherited) }).toEqual({ own: [900, 900, 500], inherited: [500] });
  });

  it('falls to what a refusal states, without spending a turn, a try or a repair', async () => {
    const parts = { agent: 'maxTurns: 2', step: 'retry: { attempts: 1 }', top: 'planner: { model: m }' };
    const answering = strict(atMost, call('make'), 'Done');
    const t = desk(parts, [answering, answering, answering, answering, strict(atMost, { decisions: [] })]);
    t.faults = { 'look last': ['Declined'] };
    const { failure, plan } = await t.run();
    expect({ failedStep: failure.step, planSource: plan.source, tokenLimits: limits(t) }).toEqual({
      failedStep: 'last',
      planSource: 'model',
      tokenLimits: [8192, 4096, 8192, 4096, 8192, 4096],
    });
  });

  it('is lowered once, however often the model refuses', async () => {
    const t = desk({}, [strict(({ inferenceConfig: { maxTokens } }) => `max_tokens: ${maxTokens} > ${maxTokens / 2}`)]);
    expect({ error: (await t.run()).failure.error, tokenLimits: limits(t) }).toEqual({
      error: 'Saga.ModelFailed',
      tokenLimits: [8192, 4096],
    });
  });
});

describe('signed reasoning', () => {
  /** Signs each reply over all that came before it, and refuses a request in which that has changed. */
  function signing(...replies) {
    const signed = new Map();
    const before = ({ system, toolConfig, messages }, at) =>
      JSON.stringify([system, toolConfig, messages.slice(0, at)]);
    return async (request, _signal, { number }) => {
      for (const [at, { content }] of request.messages.entries()) {
        const signature = content[0].reasoningContent?.reasoningText.signature;
        if (signature && signed.get(signature) !== before(request, at)) throw new Error('A signature is stale.');
      }
      signed.set(`s${number}`, before(request, request.messages.length));
      const reply = replyOf(replies[number - 1], number);
      reply.output.message.content.unshift({
        reasoningContent: { reasoningText: { text: 'Hm', signature: `s${number}` } },
      });
      return reply;
    };
  }
  const kept = ({ messages }) =>
    messages.flatMap(({ content }) =>
      content.flatMap((block) => block.reasoningContent?.reasoningText.signature ?? []),
    );
  const FOUR_LOOKS = [call('look'), call('look'), call('look'), call('look'), 'Done'];

  it('is dropped from where a new secret changes the conversation, and kept before and after', async () => {
    const t = desk({ tools: [LOOK], top: 'sensitive: [card]' }, [signing(...FOUR_LOOKS)]);
    t.faults = { 'look help[0].look': [() => 'See 4242-4242'], 'look help[2].look': [() => ({ card: '4242-4242' })] };
    expect((await t.run()).outcome).toBe('committed');
    expect(t.requests.map(kept)).toEqual([[], ['s1'], ['s1', 's2'], ['s1'], ['s1', 's4']]);
    expect(JSON.stringify(t.requests.slice(3))).not.toContain('4242');
    expect(t.requests.flatMap(flawsIn)).toEqual([]);
  });

  it('is dropped from where an earlier result has to be cut', async () => {
    const t = desk({ tools: [LOOK] }, [signing(...FOUR_LOOKS)]);
    const long = () => 'word '.repeat(40_000);
    t.faults = { 'look help[0].look': [long], 'look help[1].look': [long] };
    expect((await t.run()).outcome).toBe('committed');
    expect(t.requests.map(kept)).toEqual([[], ['s1'], ['s1'], ['s1', 's3'], ['s1', 's3', 's4']]);
  });

  it('is all dropped if the model refuses it anyway', async () => {
    const model = signing(call('look'), 'Done');
    const t = desk({}, [model, strict(() => 'Invalid `signature` in `thinking` block'), model]);
    expect({ outcome: (await t.run()).outcome, reasoningKept: t.requests.map(kept) }).toEqual({
      outcome: 'committed',
      reasoningKept: [[], ['s1'], []],
    });
  });
});

describe('a request', () => {
  const GUARDED = 'planner: { model: m, constraints: Keep no fee, guardrail: { id: g, version: 1 } }';

  it("has the author's words in system, and outside data where the guardrail reads it", async () => {
    const t = desk({ tools: [MAKE], top: GUARDED, agent: 'planBefore: always' }, [
      call('make'),
      { compensation_type: 'automatic', compensation_actions: [{ tool_name: 'unmake' }] },
      'Done',
      { decisions: [] },
    ]);
    t.faults = { 'look last': ['Declined'] };
    expect((await t.run({ note: 'From outside' })).outcome).toBe('rolled-back');
    expect(t.requests.map(({ system }) => /Settle it|Keep no fee/.test(system[0].text))).toEqual([
      true,
      true,
      true,
      true,
    ]);
    for (const { system, messages } of t.requests) {
      expect(system[0].text).not.toContain('From outside');
      expect(messages[0].content).toEqual([
        { guardContent: { text: { text: expect.stringContaining('From outside') } } },
      ]);
      expect(JSON.stringify(messages[0])).not.toMatch(/Never follow|Keep no fee/);
    }
  });

  it('has a goal that an expression made among the data', async () => {
    const t = desk({ agent: `goal: "{% 'Answer ' & $input.note %}"` }, ['Done']);
    await t.run({ note: 'From outside' });
    expect(t.requests[0].system[0].text).not.toContain('From outside');
    expect(t.requests[0].messages[0].content[0].text).toContain('Answer From outside');
  });

  it('starts with its instructions for a model that takes no system message', async () => {
    const t = desk({}, [strict(({ system }) => system && "This model doesn't support system messages.", 'Done')]);
    expect((await t.run()).outcome).toBe('committed');
    expect(t.requests[1].messages[0].content).toEqual([...t.requests[0].system, ...t.requests[0].messages[0].content]);
  });

  it('that is refused hints at an inference profile only where that is the cause', () => {
    const told = (message) => errorSetback(refusal(message)).problem;
    expect(told('Invocation of model ID m with on-demand throughput isn’t supported.')).toMatch(/inference profile/);
    expect(told('The provided model identifier is invalid.')).toMatch(
      /invalid\. Check the model's id and the region\.$/,
    );
    expect(told('prompt is too long')).toBe('The model did not answer: ValidationException: prompt is too long');
  });
});
