import { describe, expect, it } from 'vitest';
import { compiled, Trial } from '../support/trial';
import { CLEAN, callsOf, DECLINED, ending, failing, LAST } from './support';

const LIMITED = `
  steps:
    - { id: a, do: make, undo: unmake, onError: [{ errors: [RateLimited], then: { fallback: { id: b, do: make, undo: unmake } } }] }`;
const limited = (retryAfterMs) => () => Promise.reject(failing('RateLimited', { retryAfterMs }));
const ON_FALLBACK = { outcome: 'committed', listed: [], live: ['b'] };

describe('a target that asks for a long pause', () => {
  it('gets it, and then the declared rule applies', async () => {
    const trial = new Trial(LIMITED);
    trial.faults = { 'make a': [limited(600_000)] };
    expect(ending(trial, await trial.run())).toEqual(ON_FALLBACK);
    const [first, second] = callsOf(trial, 'make a');
    expect(second.atMs - first.atMs).toBeGreaterThanOrEqual(600_000);
  });

  it.each([3_600_000, Number.POSITIVE_INFINITY])(
    'of %d ms is not called again, and the rule applies at once',
    async (ms) => {
      const trial = new Trial(LIMITED);
      trial.faults = { 'make a': [limited(ms)] };
      expect({ ...ending(trial, await trial.run()), sent: callsOf(trial, 'make a').length }).toEqual({
        ...ON_FALLBACK,
        sent: 1,
      });
    },
  );

  it('is still the cause where the machine gives up waiting first', async () => {
    const trial = new Trial(LIMITED);
    const saga = compiled(LIMITED);
    const impatient = JSON.stringify(saga.definition).replace(/(\["Saga.Wait"\],"MaxAttempts":)\d+/g, '$16');
    trial.deployment.redeploy({ ...saga, definition: JSON.parse(impatient) });
    trial.faults = { 'make a': [limited(600_000)] };
    const report = await trial.run();
    expect({ ...ending(trial, report), skippedAfter: report.steps[0].skippedAfter }).toEqual({
      ...ON_FALLBACK,
      skippedAfter: 'RateLimited',
    });
  });

  it('of an undo gets it too', async () => {
    const trial = new Trial(`steps: [{ id: a, do: make, undo: unmake }, ${LAST}]`);
    trial.faults = { 'unmake a': [limited(600_000), 'ok'], ...DECLINED };
    expect(ending(trial, await trial.run())).toEqual(CLEAN);
  });
});

it('an escalation that nobody answers rolls the run back, even inside a block that may be skipped', async () => {
  const trial = new Trial(`
    steps:
      - { id: a, do: make, undo: unmake }
      - { id: block, critical: false, steps: [{ id: b, do: make, undo: unmake, onError: [{ then: escalate }] }] }`);
  trial.faults = { 'make b': ['after:Down'] };
  const report = await trial.run({}, [{ at: 'b', answer: 'expire' }]);
  expect({ ...ending(trial, report), error: report.failure.error }).toEqual({ ...CLEAN, error: 'Down' });
});
