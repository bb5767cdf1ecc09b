import { describe, expect, it } from 'vitest';
import { resume } from '../../lib/runtime/operate/operations';
import { Trial } from '../support/trial';
import { answer, CLEAN, callsOf, DECLINED, ending, failing, LAST, lost, resolved } from './support';

const HOLD = '{ id: hold, do: make, undo: unmake }';

/** A refund of a capture that landed uses up the hold as well. */
function withPayments(yaml, capture) {
  const trial = new Trial(yaml);
  let isCaptured = false;
  const captured = (land) => {
    isCaptured = true;
    return land();
  };
  const refund = (land) => {
    if (isCaptured) trial.remove('hold');
    return land();
  };
  trial.faults = { 'make pay': [(land) => capture(() => captured(land))], 'refund pay': [refund], ...DECLINED };
  return trial;
}

describe('a step that supersedes another', () => {
  it('covers nothing when its answer was a polite "declined"', async () => {
    const pay = `{ id: pay, do: make, undo: refund, supersedes: hold, check: "{% $output.status = 'captured' %}" }`;
    const trial = withPayments(`steps: [${HOLD}, ${pay}]`, () => ({ status: 'declined' }));
    expect(ending(trial, await trial.run())).toEqual(CLEAN);
  });

  it('is not cleared while unknown, since the run would commit without the earlier step', async () => {
    const pay = '{ id: pay, do: make, undo: refund, supersedes: hold, critical: false }';
    const trial = withPayments(`steps: [${HOLD}, ${pay}]`, lost);
    expect(ending(trial, await trial.run())).toEqual(CLEAN);
  });

  it('covers nothing where a person resolves it as done with an output that fails its check', async () => {
    const pay =
      '{ id: pay, do: make, undo: refund, supersedes: hold, check: "{% $output.ok %}", onError: [{ then: escalate }] }';
    const trial = withPayments(`steps: [${HOLD}, ${pay}, ${LAST}]`, () => Promise.reject(failing('Lost')));
    await trial.run();
    expect(ending(trial, await resolved(trial, { path: 'pay', as: 'done', output: { ok: false } }))).toEqual(CLEAN);
  });

  it('asks a person where it cannot be skipped and the run is past its pivot', async () => {
    const pay = '{ id: pay, do: make, undo: refund, supersedes: hold, critical: false }';
    const trial = withPayments(`steps: [${HOLD}, { id: p, do: send, pivot: true }, ${pay}]`, lost);
    expect((await trial.run()).waiting).toMatchObject([{ path: 'pay', choices: ['retry'] }]);
  });

  it('can be skipped when it provably did not happen', async () => {
    const pay = '{ id: pay, do: make, undo: refund, supersedes: hold, critical: false, rejects: [Declined] }';
    const trial = withPayments(`steps: [${HOLD}, ${pay}]`, () => Promise.reject(failing('Declined')));
    expect(ending(trial, await trial.run())).toEqual({ outcome: 'committed', listed: [], live: ['hold'] });
  });

  it('is not offered to be skipped, or retried under a new key, while unknown', async () => {
    const pay =
      '{ id: pay, do: make, undo: refund, supersedes: hold, idempotent: false, onError: [{ then: escalate }] }';
    const trial = withPayments(`steps: [${HOLD}, ${pay}]`, lost);
    expect((await trial.run()).waiting[0].choices).toEqual(['rollback']);
    await expect(answer(trial, 'pay', 'skip')).rejects.toThrow('undoing pay may undo hold too');
  });
});

describe('a step that is covered', () => {
  const BOTH = `{ id: hold, do: make, undo: unmake, residue: A fee stays }, { id: pay, do: make, undo: refund, supersedes: hold }, ${LAST}`;

  it('gets its own undo once a person has found it still there', async () => {
    const trial = new Trial(
      `steps: [{ id: first, do: make, undo: unmake }, ${HOLD}, { id: pay, do: make, undo: refund, supersedes: hold }, ${LAST}]`,
    );
    trial.faults = { 'unmake first': ['Down'], ...DECLINED };
    await trial.run();
    trial.faults = {};
    expect(ending(trial, await resolved(trial, { path: 'hold', as: 'done' })).listed).toEqual(['hold', 'first']);
    expect(ending(trial, await trial.act(resume))).toEqual(CLEAN);
  });

  it('keeps its residue in a rollback', async () => {
    const trial = withPayments(`steps: [${BOTH}]`, (land) => land());
    expect(ending(trial, await trial.run())).toEqual({ outcome: 'mitigated', listed: ['hold'], live: [] });
    expect(callsOf(trial, 'unmake hold')).toEqual([]);
  });

  it('keeps its residue and loses its output when its block is skipped', async () => {
    const trial = withPayments(
      `
      output: { hold: "{% $steps.hold %}" }
      steps: [{ id: block, critical: false, steps: [${BOTH}] }]`,
      (land) => land(),
    );
    const report = await trial.run();
    expect({ ...ending(trial, report), output: report.output }).toEqual({
      outcome: 'committed',
      listed: ['hold'],
      live: [],
      output: { hold: null },
    });
  });
});
