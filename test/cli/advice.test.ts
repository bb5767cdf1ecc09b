import { describe, expect, it } from 'vitest';
import { Output } from '../../lib/cli/output';
import { printRun } from '../../lib/cli/runs/print-run';
import { project } from '../support/cli';
import { GATED } from '../support/sagas';
import { Trial } from '../support/trial';

const commandsIn = ({ stdout }) => [...stdout.matchAll(/^ {2}saga (.*) --state/gm)].map((match) => match[1]);

describe('the command line', () => {
  it('advises no resume past a pivot, where it would refuse one', async () => {
    const { run, ledger } = project('steps: [{ id: p, do: make, undo: unmake, pivot: true }, { id: b, do: make }]');
    await run({}, '--fail', 'b', '--expire', 'b');
    expect(commandsIn(await ledger('show', 'r1'))).toEqual(['finish r1 --reason TEXT', 'resolve r1 p --as RESOLUTION']);
    expect(await ledger('resume', 'r1', '--json')).toMatchObject({ error: 'Saga.Refused' });
  });

  it('says that a cancel changed nothing, and keeps its exit code', async () => {
    const { run, ledger } = project(GATED);
    await run({}, '--reject', 'ship');
    const moot = 'Run "r1" is already rolled-back, after Saga.Rejected at ship.';
    expect(await ledger('cancel', 'r1', '--json')).toMatchObject({ exit: 0, outcome: 'rolled-back', moot });
    expect((await ledger('cancel', 'r1')).stdout).toContain(`This command changed nothing. ${moot}`);
  });

  it('prints a signal command that answers one item of a loop', async () => {
    const { run, ledger } = project(
      'steps: [{ id: each, forEach: "{% [1, 2] %}", concurrency: 2, steps: [{ id: wait, signal: paid }] }]',
    );
    await run();
    expect(commandsIn(await ledger('show', 'r1'))).toEqual(["signal r1 'each[0].wait'", "signal r1 'each[1].wait'"]);
    expect((await ledger('signal', 'r1', 'each[0].wait', '--json')).waiting).toMatchObject([
      { signalName: 'each[1].wait' },
    ]);
  });

  it('prints commands in which a run is not read as a flag', async () => {
    const { run, ledger } = project(GATED);
    await run({ id: '--stack=Prod' });
    const [, printed] = /^ {2}saga (approve .*)$/m.exec((await ledger('approvals')).stdout) ?? [];
    expect(printed).toMatch(/^approve --state \S+ -- '--stack=Prod' ship$/);
  });

  it('warns of a gate that excludes a requester who was never named', async () => {
    const { run, ledger } = project(GATED.replace('recalled', 'recalled, approval: { by: ops, exclude: requester }'));
    await run();
    expect((await ledger('approvals')).stdout).toContain('the start named nobody');
  });

  it('says for which step a rollback waits', async () => {
    const trial = new Trial('steps: [{ id: a, do: make, undo: unmake, timeout: 5m, retry: { attempts: 1 } }]');
    trial.faults['make a'] = ['Lost'];
    let printed = '';
    const output = new Output(false, { write: (text) => (printed += text) });
    const show = async () => printRun({ transitions: async () => 0 }, await trial.find(), output, { where: {} });
    trial.clock.at(trial.clock.now() + 60_000, () => trial.clock.track(show()));
    await trial.run();
    expect(printed).toMatch(/is running.*\nIt waits until 2026-01-01T00:05:\S+, when no request of a can still arrive/);
  });

  it('records a mitigation that went out', async () => {
    const { run, ledger } = project(`steps:
  - { id: mail, do: send, irreversible: Sent, approval: { waived: A test }, mitigate: { do: apologise, idempotent: false } }
  - { id: stop, do: look, readOnly: true, check: false }`);
    expect((await run({}, '--fail', 'mail:undo@after')).outcome).toBe('needs-attention');
    expect((await ledger('show', 'r1')).stdout).toMatch(
      /A resume leaves mail as it is: apologise may have worked.*\n {2}saga resolve r1 mail/,
    );
    expect(await ledger('resolve', 'r1', 'mail', '--as', 'mitigated', '--json')).toMatchObject({
      exit: 0,
      outcome: 'mitigated',
    });
  });
});
