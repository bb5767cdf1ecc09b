import { describe, expect, it } from 'vitest';
import { tryCompile } from '../../lib/compile/compile';
import { AGENT_FUNCTION } from '../../lib/contract/agent';
import { StatesError } from '../../lib/local/engine/states';
import { replyOf } from '../../lib/model/scripted';
import { decide } from '../../lib/runtime/operate/decisions';
import { compiled } from '../support/trial';
import { agentSaga, call, desk, flawsIn, MAKE, SEND } from './desk';

const TURNS = [[call('make'), call('send')], call('make'), 'Done'];
const byPlace = async (_request, _signal, { number }) => replyOf(TURNS[number - 1], number);
const APPROVE = [{ at: 'all', answer: 'approve' }];
const CALLS = ['make help[0].make', 'send help[1].send', 'make help[2].make', 'look last'];

describe('an agent', () => {
  it('neither repeats a call nor asks again, whichever function dies after its work', async () => {
    let dying = 0;
    for (let hasDied = true; hasDied; dying++) {
      let count = 0;
      hasDied = false;
      const intercept = async ({ event }, invoke) => {
        const result = await invoke();
        if (event.token || count++ !== dying) return result;
        hasDied = true;
        throw new StatesError('Sandbox.Timedout', 'The reply was lost.');
      };
      const t = desk({}, [byPlace], { intercept });
      expect({ outcome: (await t.run({}, APPROVE)).outcome, calls: t.calls, requestCount: t.requests.length }).toEqual({
        outcome: 'committed',
        calls: CALLS,
        requestCount: 3,
      });
    }
    expect(dying).toBeGreaterThan(8);
  });

  it('follows one reply where two invocations ask at once', async () => {
    const intercept = async ({ functionName }, invoke) =>
      functionName === AGENT_FUNCTION ? (await Promise.all([invoke(), invoke()]))[1] : invoke();
    const t = desk({}, [call('make'), call('send'), 'Done'], { intercept });
    expect({ outcome: (await t.run({}, APPROVE)).outcome, calls: t.calls }).toEqual({
      outcome: 'committed',
      calls: ['make help[0].make', 'look last'],
    });
  });

  it('makes no call that the model decided on after the deadline', async () => {
    const slow = async () => {
      t.clock.skipTo(t.clock.now() + 61_000);
      return replyOf([call('send'), call('make')], 2);
    };
    const t = desk({ top: 'deadline: 1m' }, [call('make'), slow]);
    const { failure } = await t.run();
    expect({ error: failure.error, calls: t.calls, toldOfGate: t.notices.includes('gate') }).toEqual({
      error: 'Saga.DeadlineExceeded',
      calls: ['make help[0].make', 'unmake help[0].make'],
      toldOfGate: false,
    });
  });

  it('records each model call with its prompt version, input hash and reply', async () => {
    const t = desk({}, [call('wipe'), 'Done']);
    await t.run();
    const { facts } = await (await t.find()).ledger.read('model/');
    expect(facts).toMatchObject([
      {
        model: 'test-model',
        promptVersion: expect.stringMatching(/^agent-turn@/),
        reply: expect.stringContaining('wipe'),
        problems: [expect.stringContaining('no tool')],
      },
      { reply: 'Done', problems: [], stopReason: 'end_turn' },
    ]);
    expect(facts[0].inputHash).not.toBe(facts[1].inputHash);
  });

  it('escalates after a pivot, and a retry goes on with the same conversation', async () => {
    const { steps, ...rest } = JSON.parse(agentSaga({ agent: 'maxTurns: 2', step: `check: "{% $output = 'Done' %}"` }));
    const wire = { id: 'wire', do: 'send', irreversible: 'It has left', pivot: true, approval: { waived: 'Checked' } };
    const replies = [call('make'), { error: 'AccessDeniedException' }, call('make'), 'Nearly', 'Done'];
    const t = desk(JSON.stringify({ ...rest, steps: [wire, ...steps] }), replies);
    const retry = () => t.act((run, who) => decide(run, { path: 'help', choice: 'retry' }, who));
    expect((await t.run()).waiting).toMatchObject([{ path: 'help', choices: ['retry', 'skip'] }]);
    expect((await retry()).waiting[0].reason).toMatch(/Saga.CheckFailed/);
    expect({ outcome: (await retry()).outcome, effects: t.effects }).toEqual({
      outcome: 'committed',
      effects: ['help[0].make', 'help[1].make', 'wire'],
    });
    expect(t.requests.flatMap(flawsIn)).toEqual([]);
  });

  it('stays within its history budget when every turn is throttled and every call is gated, retried and undone', async () => {
    const tools = ['{ do: make, undo: unmake, maxCalls: 12, approval: {}, planBefore: always }'];
    const model = async (_request, _signal, { task, number }) => {
      if (task === 'undo-plan') return replyOf('No.', number);
      return replyOf(number % 5 > 0 ? { error: 'ThrottlingException' } : Array(4).fill(call('make')), number);
    };
    const t = desk({ tools, agent: 'maxTurns: 3' }, [model]);
    for (let at = 0; at < 12; at++) {
      Object.assign(t.faults, {
        [`make help[${at}].make`]: ['after:Lost'],
        [`unmake help[${at}].make`]: ['Down', 'Down', 'ok'],
      });
    }
    expect({ error: (await t.run({}, APPROVE)).failure.error, callCount: t.calls.length, effects: t.effects }).toEqual({
      error: 'Saga.MaxTurns',
      callCount: 72,
      effects: [],
    });
    const share = t.deployment.executions[0].data.historyEvents / t.saga.size.historyEvents;
    expect(share).toBeGreaterThan(0.5);
    expect(share).toBeLessThanOrEqual(1);
  });

  it('is held to the calls that the history was budgeted for', async () => {
    const t = desk({ tools: [MAKE], agent: 'maxTurns: 2' }, [Array(25).fill(call('make')), 'Done']);
    await t.run();
    expect({ effectCount: t.effects.length, lastResult: t.results().at(-1).message }).toEqual({
      effectCount: 20,
      lastResult: 'All 20 calls are used up. Answer now.',
    });
    const many = compiled(agentSaga({ agent: 'maxTurns: 300' }));
    expect(many.size.historyEvents).toBeLessThanOrEqual(25_000);
    expect(many.manifest.steps[0].maxCalls).toBeLessThan(3000);
  });
});

describe('the compiler', () => {
  const errorsIn = (parts) => {
    const spec = { saga: 'trial', handlers: '../support/handlers.mjs', ...JSON.parse(agentSaga(parts)) };
    return tryCompile(spec, { directory: __dirname }).diagnostics.flatMap(({ rule, severity }) =>
      severity === 'error' ? rule : [],
    );
  };
  const waived = (approval) => [`{ do: send, irreversible: It was read, approval: ${approval} }`];

  it.each(['{ waived: Routine }', '{ when: "{% $args.n > 5 %}" }'])(
    'refuses %s on an irreversible tool at high and critical risk only',
    (approval) => {
      const errorsAt = (risk) => [risk, errorsIn({ risk, tools: waived(approval) })];
      const found = Object.fromEntries(['low', 'medium', 'high', 'critical'].map(errorsAt));
      expect(found).toEqual({ low: [], medium: [], high: ['agent-waiver'], critical: ['agent-waiver'] });
    },
  );

  it('refuses two tools of one name, a tool with no stated undo, and more calls than a history holds', () => {
    expect(errorsIn({ tools: [SEND, SEND] })).toEqual(['invalid-agent']);
    expect(errorsIn({ tools: ['{ do: make }'] })).toEqual(['missing-undo']);
    expect(errorsIn({ tools: ['{ do: make, undo: unmake, maxCalls: 5000 }'] })).toEqual(['too-large']);
  });
});
