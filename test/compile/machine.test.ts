import { describe, expect, it } from 'vitest';
import { functionTimeoutMs, leaseMs } from '../../lib/contract/limits';
import { GATED, THREE } from '../support/sagas';
import { compiled, Trial } from '../support/trial';

const nextOf = (states, name) => (states[name].Next ? [name, ...nextOf(states, states[name].Next)] : [name]);

describe('the compiled machine', () => {
  it('is the same every time', () => {
    expect(JSON.stringify(compiled(GATED).definition)).toBe(JSON.stringify(compiled(GATED).definition));
  });

  it("leads from every forward state's Catch through the planner to named undos in reverse", () => {
    const { States } = compiled(THREE).definition;
    const forward = nextOf(States, 'Open').slice(1);
    expect(forward).toEqual(['Do a', 'Do b', 'Do c', 'Commit']);
    for (const name of forward) {
      expect(States[name].Catch.map(({ ErrorEquals, Next }) => ({ ErrorEquals, Next }))).toEqual([
        { ErrorEquals: ['States.DataLimitExceeded'], Next: 'Plan rollback' },
        { ErrorEquals: ['States.ALL'], Next: 'Plan rollback' },
      ]);
    }
    expect(nextOf(States, States['Start where'].Choices[0].Next)).toEqual([
      'Undo c',
      'Undo b',
      'Undo a',
      'Close',
      'Report outcome',
    ]);
  });

  it.each([1000, 30_000, 895_000])(
    'lets a lease of a %i ms step outlast its function, and its Task and retries outlast the lease',
    (timeoutMs) => {
      const task = compiled(`steps: [{ id: a, do: make, undo: unmake, timeout: ${timeoutMs}ms }]`).definition.States[
        'Do a'
      ];
      const { MaxAttempts, MaxDelaySeconds } = task.Retry.find(({ ErrorEquals }) => ErrorEquals.includes('Saga.Wait'));
      const waitedMs = Array.from({ length: MaxAttempts }, (_, n) => 1000 * Math.min(2 ** n, MaxDelaySeconds)).reduce(
        (sum, ms) => sum + ms,
      );
      const inOrder = [
        timeoutMs,
        functionTimeoutMs(timeoutMs),
        leaseMs(timeoutMs),
        task.TimeoutSeconds * 1000,
        waitedMs / 3,
      ];
      expect(inOrder).toEqual([...new Set(inOrder)].sort((a, b) => a - b));
      expect(functionTimeoutMs(timeoutMs)).toBeLessThanOrEqual(900_000);
    },
  );

  it('is refused where an undo reads data that does not exist yet', () => {
    const yaml = THREE.replace('undo: unmake', 'undo: { do: unmake, with: "{% $steps.c.ref %}" }');
    expect(() => compiled(yaml)).toThrow('"c" runs later');
  });

  it('keeps state names within 80 characters, and apart', async () => {
    const [one, two] = ['1', '2'].map((end) => 'x'.repeat(63) + end);
    const trial = new Trial(
      `steps: [{ id: ${one}, do: make, undo: unmake, critical: false }, { id: ${two}, do: make, undo: unmake, critical: false }]`,
    );
    trial.faults = { [`make ${two}`]: ['after:Down'] };
    expect({ outcome: (await trial.run()).outcome, effects: trial.effects }).toEqual({
      outcome: 'committed',
      effects: [one],
    });
    expect(Math.max(...Object.keys(trial.deployment.executions[0].data.entered).map((name) => name.length))).toBe(80);
  });

  it("counts a find's questions among the history events", async () => {
    const trial = new Trial(`
      steps:
        - { id: l, forEach: "{% $input.items %}", maxItems: 20, steps: [{ id: a, do: make, find: seek, undo: unmake, idempotent: false }] }
        - { id: z, do: look, readOnly: true, check: false }`);
    const third = (land, { attempt }) => (attempt === 3 ? land() : Promise.reject(new Error('busy')));
    const everyThird = (land, { attempt }) => (attempt % 3 === 0 ? land() : Promise.reject(new Error('busy')));
    trial.faults = new Proxy({}, { get: (_, call) => [call.startsWith('seek') ? everyThird : third] });
    const { outcome } = await trial.run({ items: Array(20).fill(0) });
    const share = trial.deployment.executions[0].data.historyEvents / trial.saga.size.historyEvents;
    expect({ outcome, live: trial.effects }).toEqual({ outcome: 'rolled-back', live: [] });
    expect(share).toBeGreaterThan(0.3);
    expect(share).toBeLessThanOrEqual(1);
  });

  it('takes no more history events than the compiler works out', async () => {
    const trial = new Trial(`
      steps:
        - id: l
          forEach: "{% $input.items %}"
          maxItems: 100
          steps:
            - { id: a, do: make, undo: unmake }
            - { id: b, do: make, undo: unmake, critical: false }
        - { id: z, do: look, readOnly: true, check: false }`);
    const third = (land, { attempt }) => (attempt === 3 ? land() : Promise.reject(new Error('busy')));
    trial.faults = new Proxy({}, { get: (_, call) => (/^make .*b$/.test(call) ? ['after:Down'] : [third]) });
    await trial.run({ items: Array(100).fill(0) });
    const share = trial.deployment.executions[0].data.historyEvents / trial.saga.size.historyEvents;
    expect(trial.effects).toEqual([]);
    expect(share).toBeGreaterThan(0.7);
    expect(share).toBeLessThanOrEqual(1);
  });
});
