import { describe, expect, test } from 'vitest';
import { serveAgent, serveCaller } from '../../../lib/agent/outside/serve';
import { OutsideAgent } from '../../../lib/client/outside-agent';
import { SagaClient } from '../../../lib/runtime';
import { runNamed } from '../../../lib/runtime/core/key-runs';
import { decide } from '../../../lib/runtime/operate/decisions';
import { cancel, forget, undo } from '../../../lib/runtime/operate/operations';
import { signal } from '../../../lib/runtime/operate/signals';
import { reportOf } from '../../../lib/view/report';
import { project, saga } from '../../support/cli';
import { compiled, OPERATOR, Trial } from '../../support/trial';

const MINUTE = 60_000;
const MAKE = '{ do: make, undo: unmake, with: { customer: c7 } }';
const SEND = '{ do: send, irreversible: It was read }';
const agentStep = ({ id = 'help', tools = [MAKE, SEND], settings = '', step = '' } = {}) =>
  `{ id: ${id}, ${step} agent: { external: true, ${settings} tools: [${tools}] } }`;
const yamlOf = (steps, top = '') => `${top}
risk: low
approvers: { ops: [ops@example.com] }
escalation: { to: ops }
actions: { make: { input: { type: object, required: [cents], properties: { cents: { type: integer } } } } }
steps: [${steps}]`;

async function started(steps = [agentStep()], top = '', input = {}) {
  const trial = new Trial(yamlOf(steps, top));
  await trial.run(input);
  const act = async (run, action) => action(run).finally(() => trial.deployment.settle());
  const agentAt = (step?) =>
    new OutsideAgent(
      async (message) => serveAgent({ act }, await runNamed(trial.deployment.ports, message.run), message),
      'r1',
      { step, timeoutMs: 0 },
    );
  const after = (minutes) => {
    trial.clock.skipTo(trial.clock.now() + minutes * MINUTE);
    return trial.settle();
  };
  return { trial, agent: agentAt(), agentAt, after };
}

describe.each(['', 'express: true'])('an outside agent (%j)', (top) => {
  test('has its calls undone in reverse, also after the run has committed', async () => {
    const { trial, agent } = await started(undefined, `${top}\noutput: "{% $steps.help %}"`);
    expect(await agent.call('make', { cents: 5, customer: 'other' }, { id: 'one' })).toMatchObject({
      status: 'done',
      output: { got: { cents: 5, customer: 'c7' } },
    });
    await agent.call('make', { cents: 6 });
    expect((await agent.answer('Settled')).outcome).toBe('committed');
    expect((await trial.settle()).output).toBe('Settled');
    await expect(agent.rollback('Too late')).rejects.toThrow("out of its agent's hands");
    await trial.act(undo);
    expect({ undos: trial.calls.slice(2), effects: trial.effects }).toEqual({
      undos: ['unmake help[1].make', 'unmake help[0].make'],
      effects: [],
    });
    expect((await agent.call('make', { cents: 5, customer: 'other' }, { id: 'one' })).effect).toBe(
      'The call has since been undone.',
    );
  });

  test('that goes silent is rolled back, and its next call runs nothing', async () => {
    const { trial, agent, after } = await started(undefined, top);
    await after(14);
    await agent.call('make', { cents: 5 });
    expect((await after(14)).outcome).toBe('waiting');
    expect(await after(2)).toMatchObject({ outcome: 'rolled-back', failure: { error: 'Saga.AgentIdle' } });
    expect({ status: (await agent.call('make', { cents: 6 })).status, effects: trial.effects }).toEqual({
      status: 'refused',
      effects: [],
    });
  });
});

describe('a call', () => {
  test('that is sent many times at once runs once, and not with other arguments', async () => {
    const { trial, agent } = await started();
    const send = async (id, cents) =>
      serveCaller(trial.deployment.ports, { op: 'call', run: 'r1', id, tool: 'make', args: { cents } });
    await Promise.all([send('a', 1), send('b', 2), send('a', 1), send('b', 2), send('a', 1)]);
    await trial.settle();
    expect((await agent.call('make', { cents: 9 }, { id: 'a' })).status).toBe('refused');
    expect(trial.log.map(({ input }) => input.cents).sort()).toEqual([1, 2]);
  });

  test.each([
    ['unmake', {}, 'There is no tool'],
    ['make', { cents: 'many' }, 'miss the schema'],
    ['make', { cents: 1, pad: 'x'.repeat(100_000) }, 'over 100000 bytes'],
  ])('of %s that cannot run is refused', async (tool, args, why) => {
    const { trial, agent } = await started();
    expect(await agent.call(tool, args)).toMatchObject({ status: 'refused', message: expect.stringContaining(why) });
    expect({ calls: trial.calls, outcome: (await agent.answer()).outcome }).toEqual({
      calls: [],
      outcome: 'committed',
    });
  });

  test('past the limits is refused, and the answer is still taken', async () => {
    const { trial, agent } = await started([
      agentStep({ tools: ['{ do: make, undo: unmake, maxCalls: 1 }'], settings: 'maxTurns: 2,' }),
    ]);
    const messages = [];
    for (const cents of [1, 2, 3]) messages.push((await agent.call('make', { cents })).message);
    expect(messages).toEqual([
      undefined,
      expect.stringContaining('maxCalls is 1'),
      expect.stringContaining('maxTurns'),
    ]);
    expect({ outcome: (await agent.answer()).outcome, effects: trial.effects }).toEqual({
      outcome: 'committed',
      effects: ['help[0].make'],
    });
  });

  test.each([
    ['approve', 'done', ['help[0].send', 'help[1].make']],
    ['reject', 'refused', ['help[1].make']],
  ])(
    'that cannot be undone waits with those behind it, past "idle", until a person says %s',
    async (choice, status, effects) => {
      const { trial, agent, after } = await started();
      const ask = () => agent.call('send', { to: 'a@example.com' }, { id: 'mail' });
      expect(await ask()).toMatchObject({
        status: 'waiting',
        message: expect.stringContaining('"ops" has been asked to approve help[0].send'),
      });
      expect((await agent.call('make', { cents: 1 })).status).toBe('waiting');
      await after(60);
      expect(trial.calls).toEqual([]);
      await trial.act((run) => decide(run, { path: 'help[0].send', choice }, OPERATOR));
      expect({ status: (await ask()).status, effects: trial.effects }).toEqual({ status, effects });
    },
  );

  test('whose reply is lost is undone before the agent is told', async () => {
    const { trial, agent } = await started();
    trial.faults['make help[0].make'] = ['after:Lost'];
    expect(await agent.call('make', { cents: 1 })).toMatchObject({
      status: 'failed',
      error: 'Lost',
      effect: expect.stringContaining('has been undone'),
    });
    expect(trial.effects).toEqual([]);
  });

  test.each([
    ['ok', 'rolled-back', 'The call has since been undone.'],
    ['Down', 'needs-attention', 'Its effect has not been undone, and may remain.'],
  ])(
    'that fails its check is not called done, and says what is left when its undo is %s',
    async (undoing, outcome, effect) => {
      const { trial, agent } = await started([agentStep({ tools: ['{ do: make, undo: unmake, check: false }'] })]);
      trial.faults['unmake help[0].make'] = [undoing];
      expect(await agent.call('make', { cents: 1 })).toMatchObject({
        status: 'failed',
        error: 'Saga.CheckFailed',
        effect,
      });
      expect((await agent.status()).outcome).toBe(outcome);
    },
  );

  test('that waits when the run is cancelled never runs', async () => {
    const { trial, agent } = await started();
    await agent.call('send', {}, { id: 'mail' });
    await trial.act(cancel);
    expect({ status: (await agent.call('send', {}, { id: 'mail' })).status, calls: trial.calls }).toEqual({
      status: 'refused',
      calls: [],
    });
  });

  test('shows no sensitive value, stores none in the clear, and is not made by a signal', async () => {
    const tools = ['{ do: make, undo: unmake, with: { card: "{% $input.card %}" } }'];
    const { trial, agent } = await started([agentStep({ tools })], 'sensitive: [card, pin]', { card: '4242424242' });
    await signal(trial.deployment.ports, 'r1', 'help', { tool: 'make' }, OPERATOR);
    const told = [await agent.call('make', { cents: 1, pin: '987654' }), await agent.status()];
    expect(trial.log.map(({ input }) => input)).toEqual([{ cents: 1, pin: '987654', card: '4242424242' }]);
    expect(JSON.stringify([told, await (await trial.find()).ledger.readStored()])).not.toMatch(/4242424242|987654/);
  });
});

describe('the step', () => {
  test('takes only an answer that fits its schema, and only one', async () => {
    const { agent } = await started([agentStep({ settings: 'output: { type: integer },' })]);
    await expect(agent.answer('many')).rejects.toThrow('fits its schema');
    for (const _ of [1, 2]) expect((await agent.answer(3)).outcome).toBe('committed');
    await expect(agent.answer(4)).rejects.toThrow('another answer');
  });

  test('keeps calls that come early, and cannot roll back a run that is not yet its own', async () => {
    const { trial, agent } = await started(['{ id: first, signal: go }', agentStep()]);
    await expect(agent.rollback()).rejects.toThrow('has not reached');
    expect((await agent.call('make', { cents: 1 }, { id: 'early' })).status).toBe('waiting');
    await trial.act(({ ports }) => signal(ports, 'r1', 'go', null, OPERATOR));
    expect(trial.effects).toEqual(['help[0].make']);
    expect({ outcome: (await agent.rollback('Wrong')).outcome, effects: trial.effects }).toEqual({
      outcome: 'rolled-back',
      effects: [],
    });
  });

  test('of a second agent is not ended by a repeat of the first answer', async () => {
    const { agent, agentAt } = await started([agentStep(), agentStep({ id: 'review' })]);
    expect((await agent.answer('Done')).outcome).toBe('waiting');
    await expect(agent.answer('Done')).rejects.toThrow("may be an earlier step's");
    expect((await agentAt('review').answer('Fine')).outcome).toBe('committed');
  });

  test("of a loop's next item takes nothing from an agent that was too slow for its own", async () => {
    const each = `{ id: each, forEach: [ann, bob], steps: [${agentStep({ step: 'critical: false,' })}] }`;
    const { trial, agent, agentAt, after } = await started([each]);
    expect((await agent.status()).input).toBe('ann');
    await after(16);
    expect((await agent.call('make', { cents: 1 })).status).toBe('refused');
    await expect(agent.answer('Credited')).rejects.toThrow('takes no answer');
    expect({ calls: trial.calls, next: (await agentAt().status()).input }).toEqual({ calls: [], next: 'bob' });
  });

  test("of a key's next run takes nothing from the last run's agent", async () => {
    const { trial, agent, after } = await started();
    await agent.call('make', { cents: 1 }, { id: 'one' });
    await after(16);
    trial.quiet();
    trial.deployment.start({ $saga: { again: true }, input: { id: 'r1' } });
    await trial.deployment.settle();
    expect((await agent.call('make', { cents: 1 }, { id: 'one' })).effect).toContain('undone');
    await agent.rollback();
    expect({ effects: trial.effects, next: (await reportOf(await trial.find('r1~run2'))).outcome }).toEqual({
      effects: [],
      next: 'waiting',
    });
  });

  test('that is never reached gives no right to roll back', async () => {
    const steps = [
      '{ id: pay, do: make, undo: unmake }',
      '{ id: first, signal: go }',
      agentStep({ step: 'when: false,' }),
    ];
    const { trial, agent } = await started(steps);
    await agent.call('any');
    await expect(agent.rollback()).rejects.toThrow('has not reached');
    expect(trial.effects).toEqual(['pay']);
  });

  test('that is given up says so, and what its calls leave', async () => {
    const tools = ['{ do: make, undo: unmake, residue: A line on the statement }'];
    const { agent } = await started([agentStep({ tools, step: 'check: false, critical: false,' })]);
    await agent.call('make', { cents: 1 });
    expect(await agent.answer()).toMatchObject({
      outcome: 'committed',
      givenUpAfter: { error: 'Saga.CheckFailed' },
      calls: [{ effect: 'The call has since been undone. This stays: A line on the statement' }],
    });
  });

  test('knows a call by its id after the run has been forgotten', async () => {
    const { trial, agent } = await started(undefined, 'sensitive: [pin]');
    const call = () => agent.call('make', { cents: 1, pin: '987654' }, { id: 'one' });
    await call();
    await agent.answer();
    await trial.act(forget);
    expect((await call()).status).toBe('done');
  });

  test("waits again after a person's retry", async () => {
    const { trial, agent, after } = await started([agentStep({ step: 'onError: [{ then: escalate }],' })]);
    expect((await after(16)).waiting).toMatchObject([{ kind: 'escalation' }]);
    await trial.act((run) => decide(run, { path: 'help', choice: 'retry' }, OPERATOR));
    await agent.call('make', { cents: 1 });
    expect({ outcome: (await agent.answer()).outcome, effects: trial.effects }).toEqual({
      outcome: 'committed',
      effects: ['help[0].make'],
    });
  });

  test("with no model takes a choice's default, and needs one", async () => {
    const choosing = (more) => [agentStep({ tools: [`{ do: make, undo: { choose: [unmake, refund], ${more} } }`] })];
    expect(() => compiled(yamlOf(choosing('')))).toThrow('no model to plan its undos');
    const { trial, agent } = await started(choosing('default: refund'));
    await agent.call('make', { cents: 1 });
    await agent.rollback();
    expect({ last: trial.calls.at(-1), effects: trial.effects }).toEqual({ last: 'refund help[0].make', effects: [] });
  });
});

test("the command line and a client share a local run, and the client's tools are ready for a framework", async () => {
  const { run, ledger, file } = project(yamlOf([agentStep()]));
  expect((await run()).waiting).toMatchObject([{ path: 'help', awaitsAgent: true }]);
  const first = await ledger('call', 'r1', 'make', '--input', '{"cents":5}', '--id', 'one', '--json');
  const [make, send] = await new SagaClient({ local: { file, state: file.replace('saga.yaml', 'state') } })
    .agent('r1')
    .tools();
  expect({ make, send }).toMatchObject({
    make: { effect: 'undoable', inputSchema: { required: ['cents'] } },
    send: { effect: 'irreversible', isGated: true },
  });
  expect(await make.execute({ cents: 5 }, { toolCallId: 'one' })).toEqual(first.call);
  expect(await ledger('answer', 'r1', '--json')).toMatchObject({ exit: 0, outcome: 'committed' });
});

test('the simulator finds no violation with an agent that repeats, stalls and races a cancel', async () => {
  const { file } = project(yamlOf([agentStep()]));
  const { exit, violations, stdout } = await saga(
    'simulate',
    file,
    '--input',
    '{"id":"r1"}',
    '--budget',
    '150',
    '--json',
  );
  expect({ exit, violations }, stdout).toEqual({ exit: 0, violations: [] });
});
