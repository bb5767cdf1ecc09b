import { describe, expect, it } from 'vitest';
import { project } from '../support/cli';
import { GATED } from '../support/sagas';
import { Trial } from '../support/trial';

const CARD = '4000056655665556';
const PRIVATE = `
sensitive: [card, key]
output: "{% $steps.b.got %}"
steps:
  - { id: a, do: make, undo: unmake, with: { number: "{% $input.card %}", amount: 4200 } }
  - { id: l, forEach: "{% $steps.a.got.number %}", steps: [{ id: i, do: make, undo: unmake }] }
  - { id: b, do: send, irreversible: Sent, mitigate: apologise, with: { text: "{% 'Card ' & $steps.l[0].i.got %}" } }`;

describe('sensitive data', () => {
  it('reaches handlers whole, and lies nowhere in the clear: not renamed, not in a text, not in an error', async () => {
    const events = [];
    const intercept = ({ event }, invoke) => (event.op === 'open' || events.push(event)) && invoke();
    const trial = new Trial(PRIVATE, { intercept, log: (entry) => events.push(entry) });
    trial.faults = { 'send b': [() => Promise.reject(new Error(`${CARD} was refused`))] };
    const report = await trial.run({ card: CARD }, [{ at: 'b', answer: 'approve' }]);
    expect(trial.log.map(({ input }) => input.number ?? input.text?.slice(5) ?? input)).toEqual(Array(6).fill(CARD));
    const stored = await (await trial.find()).ledger.readStored();
    expect(report.failure.message).toBe('[masked] was refused');
    expect(JSON.stringify([report, stored, events, trial.deployment.notices])).not.toContain(CARD);
  });

  it('is masked in every view, and erased by forget, which leaves the rest of the record', async () => {
    const { run, ledger, stateText } = project(PRIVATE);
    const views = [await run({ card: CARD }), await ledger('approvals')];
    expect(await ledger('forget', 'r1', '--json')).toMatchObject({
      exit: 1,
      message: expect.stringContaining('still open'),
    });
    views.push(await ledger('approve', 'r1', 'b'), await run({ card: CARD }));
    for (const format of ['timeline', 'jsonl', 'csv']) views.push(await ledger('audit', 'r1', '--format', format));
    expect(JSON.stringify(views)).not.toContain(CARD);

    expect(await ledger('forget', 'r1', '--reason', 'Request 88', '--json')).toMatchObject({
      exit: 0,
      outcome: 'committed',
    });
    expect(stateText()).not.toContain(CARD);
    const { facts } = await ledger('audit', 'r1', '--json');
    expect(facts.find((fact) => fact.type === 'begin').input).toEqual({ number: '[masked]', amount: 4200 });
    expect(facts.at(-1)).toMatchObject({ type: 'forgotten', reason: 'Request 88' });
    expect((await ledger('undo', 'r1', '--json')).message).toContain('has been forgotten');
  });

  it('may be large', async () => {
    const trial = new Trial('{ sensitive: [scan], steps: [{ id: a, do: make, undo: unmake, check: false }] }');
    const scan = 'page '.repeat(30_000);
    expect({
      outcome: (await trial.run({ scan })).outcome,
      undoGotWholeScan: trial.log[1].input.scan === scan,
    }).toEqual({ outcome: 'rolled-back', undoGotWholeScan: true });
  });

  it('that has lost its key is never handed to an undo as if the mask were the value', async () => {
    const trial = new Trial(PRIVATE);
    await trial.run({ card: CARD });
    await (await trial.find()).ledger.vault.erase();
    const { outcome } = await trial.settle([{ at: 'b', answer: 'reject' }]);
    expect({ outcome, calls: trial.calls }).toEqual({ outcome: 'needs-attention', calls: ['make a', 'make l[0].i'] });
  });
});

describe('the audit log', () => {
  it('comes as one fact a line, and as CSV in which no cell is a formula', async () => {
    const { run, ledger } = project(GATED);
    await run();
    await ledger('reject', 'r1', 'ship', '--by', '@ops', '--reason', '=SUM(1,2)\n"x"');
    const lines = (await ledger('audit', 'r1', '--format', 'jsonl')).stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(lines.find((fact) => fact.type === 'decision')).toMatchObject({
      choice: 'reject',
      by: '@ops',
      reason: '=SUM(1,2)\n"x"',
    });
    const csv = (await ledger('audit', 'r1', '--format', 'csv')).stdout.trim();
    expect(csv.split('\n')).toHaveLength(lines.length + 1);
    expect(csv).toContain(`'@ops,cli,"'=SUM(1,2) ""x"""`);
  });
});
