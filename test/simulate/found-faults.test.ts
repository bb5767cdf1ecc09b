import { expect, test } from 'vitest';
import { linesOf, simulated } from './sagas';

// Scenarios that once broke a guarantee.
test.each([
  {
    title: '`settle` counts from when a request may have left, and not from the stamp of its begin',
    steps: '{ id: a, do: make, undo: unmake, timeout: 5s, settle: 2s, retry: { attempts: 1 } }',
    replay: 'slow@write:a/do/begin + late@a',
    ending: { outcome: 'rolled-back', effects: [] },
  },
  {
    title: 'the undo that cleared a step does not, when it is delivered again, undo the retry',
    steps: '{ id: a, do: make, undo: unmake, idempotent: false, onError: [{ then: escalate }] }',
    replay: 'error-after@a + retry@escalation:a + straggler@task:Undo a with unmake to clear a',
    ending: { outcome: 'committed', effects: ['a'] },
  },
  {
    title: 'a run does not go on without a step whose undo would also remove an earlier one',
    steps: '{ id: a, do: make, undo: unmake }, { id: b, do: make, undo: unmake, supersedes: a, critical: false }',
    replay: 'oversize@b',
    ending: { outcome: 'rolled-back', effects: [] },
  },
  {
    title: 'an approval of a plan that is lost before it is written is a cause to give up',
    steps: '{ id: a, do: make, undo: unmake }, { id: b, do: send, irreversible: Final, approval: { waived: A test } }',
    replay: 'late@b + crash@write:work/due#5',
    ending: { outcome: 'needs-attention', effects: ['a', 'b'] },
  },
])('$title', async ({ steps, replay, ending }) => {
  const simulation = await simulated(`steps: [${steps}]`, { replay });
  expect({ violations: linesOf(simulation), ending: simulation.results[0] }).toMatchObject({ violations: [], ending });
});
