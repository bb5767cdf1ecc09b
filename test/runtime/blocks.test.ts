import { describe, expect, it } from 'vitest';
import { signal } from '../../lib/runtime/operate/signals';
import { OPERATOR, Trial } from '../support/trial';

const NESTED = `
output: "{% $steps.outer %}"
steps:
  - { id: a, do: make, undo: unmake }
  - id: outer
    forEach: "{% $input.rows %}"
    steps:
      - id: both
        parallel:
          - { id: left, do: make, undo: unmake, with: "{% $index %}" }
          - id: inner
            forEach: "{% $item %}"
            concurrency: 2
            steps: [{ id: cell, do: make, undo: unmake, with: { cell: "{% $item %}", a: "{% $steps.a.ref %}" } }]
  - { id: z, do: make, undo: unmake, rejects: [Declined] }`;

describe('blocks', () => {
  it('give a loop the outputs of its steps by id, item by item', async () => {
    const { output } = await new Trial(NESTED).run({ rows: [['x'], []] });
    expect(output).toEqual([
      {
        left: { ref: 'ref-outer[0].left', got: 0 },
        inner: [{ cell: { ref: 'ref-outer[0].inner[0].cell', got: { cell: 'x', a: 'ref-a' } } }],
      },
      { left: { ref: 'ref-outer[1].left', got: 1 }, inner: [] },
    ]);
  });

  it('are undone in reverse, through every level', async () => {
    const trial = new Trial(NESTED);
    trial.faults = { 'make z': ['Declined'] };
    expect((await trial.run({ rows: [['x', 'y'], ['z']] })).outcome).toBe('rolled-back');
    expect(trial.calls.filter((call) => call.startsWith('unmake')).map((call) => call.slice(7))).toEqual([
      'outer[1].inner[0].cell',
      'outer[1].left',
      'outer[0].inner[1].cell',
      'outer[0].inner[0].cell',
      'outer[0].left',
      'a',
    ]);
    expect(trial.effects).toEqual([]);
  });

  it('name the item that failed, from any depth', async () => {
    const trial = new Trial(NESTED);
    trial.faults = { 'make outer[1].inner[0].cell': ['after:Down'] };
    const { failure } = await trial.run({ rows: [['x'], ['z']] });
    expect({ failedStep: failure.step, error: failure.error, effects: trial.effects }).toEqual({
      failedStep: 'outer[1].inner[0].cell',
      error: 'Down',
      effects: [],
    });
  });

  it('undo the items that began when the third of five times out, each by its own key', async () => {
    const trial = new Trial(
      'steps: [{ id: l, forEach: [x, x, y, z, z], steps: [{ id: hold, do: make, undo: unmake }] }]',
    );
    trial.faults = { 'make l[2].hold': ['after:Saga.Timeout'] };
    expect({ outcome: (await trial.run()).outcome, effects: trial.effects }).toEqual({
      outcome: 'rolled-back',
      effects: [],
    });
    const undos = trial.log.filter(({ undoing }) => undoing);
    expect(undos.map(({ step, input }) => `${step} ${input}`)).toEqual(['l[2].hold y', 'l[1].hold x', 'l[0].hold x']);
    expect(new Set(undos.map(({ undoing }) => undoing.key)).size).toBe(3);
  });

  it('undo all that began in an optional group, and go on', async () => {
    const trial = new Trial(`
      output: "{% $steps.g1 %}"
      steps:
        - id: extras
          critical: false
          steps:
            - { id: g1, do: make, undo: unmake }
            - { id: g2, do: make, undo: unmake, rejects: [Declined] }
        - { id: z, do: make, undo: unmake }`);
    trial.faults = { 'make g2': ['Declined'] };
    const { outcome, output } = await trial.run();
    expect({ outcome, output, calls: trial.calls }).toEqual({
      outcome: 'committed',
      output: null,
      calls: ['make g1', 'make g2', 'unmake g1', 'make z'],
    });
  });

  it('skip a step, a group and a wait whose "when" is false or has no value', async () => {
    const trial = new Trial(`
      steps:
        - { id: a, do: send, irreversible: Gone, when: "{% $input.nope %}" }
        - { id: g, when: false, steps: [{ id: b, do: make, undo: unmake }] }
        - { id: w, when: false, wait: 3d }
        - { id: c, do: make, undo: unmake, with: { b: "{% $steps.b %}" } }`);
    expect((await trial.run()).outcome).toBe('committed');
    expect({ calls: trial.calls, input: trial.log[0].input, skippedMs: trial.clock.skippedMs }).toEqual({
      calls: ['make c'],
      input: { b: null },
      skippedMs: 0,
    });
  });

  it('poll with a new key each time until the condition holds', async () => {
    const trial = new Trial(`steps: [{ id: p, do: look, readOnly: true, until: "{% $output.ready %}", every: 1m }]`);
    trial.faults = { 'look p': ['ok', 'Down', 'ok', () => ({ ready: true })] };
    expect((await trial.run()).outcome).toBe('committed');
    expect({ callCount: trial.log.length, distinctKeys: new Set(trial.log.map(({ key }) => key)).size }).toEqual({
      callCount: 4,
      distinctKeys: 3,
    });
  });

  it.each(['early', 'late'])('hand on a signal that comes %s', async (when) => {
    const trial = new Trial(`{ output: "{% $steps.s %}", steps: [{ id: s, signal: paid, timeout: 1h }] }`);
    const send = () => signal(trial.deployment.ports, 'r1', 'paid', { cents: 5 }, OPERATOR);
    if (when === 'early') await send();
    expect((await trial.run()).outcome).toBe(when === 'early' ? 'committed' : 'waiting');
    await send();
    expect(await trial.settle()).toMatchObject({ outcome: 'committed', output: { cents: 5 } });
  });

  it.each([
    ['commits', {}, 1000],
    ['rolls back', { 'look z': ['Down'] }, 0],
  ])('a loop of 1,000 items %s', async (_, faults, left) => {
    const trial = new Trial(`
      steps:
        - { id: lines, forEach: "{% $input.items %}", steps: [{ id: hold, do: make, undo: unmake }] }
        - { id: z, do: look, readOnly: true }`);
    trial.faults = faults;
    const { outcome } = await trial.run({ items: Array.from({ length: 1000 }, (_item, index) => index) });
    expect({ outcome, effectCount: trial.effects.length }).toEqual({
      outcome: left ? 'committed' : 'rolled-back',
      effectCount: left,
    });
  });
});
