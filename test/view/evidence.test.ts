import { expect, it } from 'vitest';
import { progressByStep } from '../../lib/graph/progress';
import { MaskedRun } from '../../lib/view/masked-run';
import { Trial } from '../support/trial';

async function played(faults) {
  const trial = new Trial(`
    steps:
      - { id: hold, do: make, undo: unmake }
      - { id: pay, do: make, find: seek, undo: refund, idempotent: false }
      - { id: stop, do: look, readOnly: true, check: false }`);
  trial.faults = faults;
  const report = await trial.run();
  return { report, masked: await MaskedRun.read(await trial.find()) };
}

it('a confirmed step looks different from an assumed one in the report, the graph and the audit log', async () => {
  const { report, masked } = await played({ 'make pay': ['after:Lost'] });
  expect(report.steps.slice(0, 2)).toEqual([
    { path: 'hold', status: 'undone', attempts: 1 },
    { path: 'pay', status: 'undone', attempts: 1, confirmed: true, settledByFind: true },
  ]);
  const progress = progressByStep(report.steps, report.leftovers);
  expect({ hold: progress.get('hold').status, pay: progress.get('pay').status }).toEqual({
    hold: 'undone',
    pay: 'confirmed gone',
  });
  expect(masked.facts().flatMap(({ evidence }) => evidence ?? [])).toEqual(['found', 'confirmed-gone']);
});

it('the timeline says of each answer no more than it proves', async () => {
  const stale = () => ({ ref: 'stale' });
  const { masked } = await played({ 'make pay': ['Lost', 'ok'], 'seek pay': ['Down', 'ok', 'ok', stale, 'ok'] });
  expect(
    masked.timeline().flatMap(({ path, text }) => (path === 'pay' ? text.replace(/\. scripted.*/, '') : [])),
  ).toEqual([
    'make failed with Lost, so it may have taken effect',
    'seek failed with Down, which proves nothing',
    'seek did not find it, but a request of it can still arrive',
    'seek did not find it, and no request of it can still arrive',
    'make (attempt 2) succeeded',
    'refund succeeded; seek is to confirm it',
    'seek still finds it after its undo',
    'seek no longer finds it, which confirms the undo',
  ]);
});
