import { describe, expect, it } from 'vitest';
import { project, saga } from '../support/cli';
import { GATED, THREE } from '../support/sagas';

describe('a local run', () => {
  it('that waits at a gate is listed, and continued by a later command', async () => {
    const { run, ledger } = project(GATED);
    expect(await run()).toMatchObject({ exit: 1, outcome: 'waiting' });
    expect((await ledger('approvals')).stdout).toMatch(
      /A parcel cannot be recalled[\s\S]*saga approve r1 ship --state/,
    );
    expect((await ledger('runs', '--json')).runs).toMatchObject([{ run: 'r1', outcome: 'waiting' }]);
    expect(await ledger('approve', 'r1', 'ship', '--by', 'ops@example.com', '--json')).toMatchObject({
      exit: 0,
      outcome: 'committed',
      transitions: 5,
    });
    expect(await ledger('reject', 'r1', 'ship', '--json')).toMatchObject({ exit: 1, error: 'Saga.AlreadyDecided' });
    expect((await ledger('approvals', '--json')).approvals).toEqual([]);
  });

  it('is continued by a signal, and refuses one that nothing reads', async () => {
    const { run, ledger } = project('output: "{% $steps.s.n %}"\nsteps: [{ id: s, signal: paid }]');
    await run();
    expect((await ledger('signal', 'r1', 'payed', '--json')).message).toContain('It has: paid');
    expect(await ledger('signal', 'r1', 'paid', '--data', '{"n":4}', '--json')).toMatchObject({
      outcome: 'committed',
      output: 4,
    });
  });

  it('includes a child saga, whose steps are undone with its parent', async () => {
    const { run, writeSaga } = project(`
steps:
  - { id: a, do: make, undo: unmake }
  - { id: kid, saga: ./child.yaml, with: { n: 2 } }
  - { id: z, do: look, readOnly: true, check: "{% $steps.kid != 2 %}" }`);
    writeSaga('child.yaml', 'output: "{% $steps.a.got.n %}"\nsteps: [{ id: a, do: make, undo: refund }]');
    expect((await run()).steps.map(({ path, status }) => `${path} ${status}`)).toEqual([
      'a undone',
      'kid.a undone',
      'z done',
    ]);
  });

  it('is refused where sagas include each other', async () => {
    const { run, writeSaga } = project('steps: [{ id: kid, saga: ./child.yaml }]');
    writeSaga('child.yaml', 'steps: [{ id: back, saga: ./saga.yaml }]');
    expect(await run()).toMatchObject({ exit: 2, diagnostics: [{ rule: 'saga-cycle', line: 4 }] });
  });

  it('outlives a handler that exits or spins, and its prints stay out of the JSON', async () => {
    const { run, write } = project(`
steps:
  - { id: a, do: exit, readOnly: true, critical: false, retry: { attempts: 1 } }
  - { id: b, do: spin, undo: unmake, timeout: 200ms, retry: { attempts: 1 } }`);
    write('handlers.mjs', 'export const exit = () => process.exit(3), spin = () => { for (;;); }, unmake = () => {};');
    expect(await run()).toMatchObject({
      outcome: 'rolled-back',
      failure: { error: 'Saga.Timeout' },
      steps: [{ skippedAfter: 'Runtime.ExitError' }, { status: 'undone' }],
    });
  });

  it.each([
    [['--fail', 'nope'], 'no step "nope"'],
    [['--fail', 'a:do'], 'is not a fault'],
    [['--var', 'x=1'], 'no var "x"'],
    [['--input', '{id: 1}'], 'is not JSON'],
    [['--input', '{}'], 'business key'],
    [['--frobnicate'], 'unknown option'],
  ])('refuses %j with the cause, and exit code 2', async (flags, cause) => {
    expect(await project(THREE).run({}, ...flags)).toMatchObject({ exit: 2, message: expect.stringContaining(cause) });
  });

  it('refuses a key that ran with another input', async () => {
    const { run } = project(THREE);
    await run();
    expect(await run({ more: 1 })).toMatchObject({ exit: 2, error: 'Saga.KeyConflict' });
  });

  it("shows users' text as text in the terminal", async () => {
    const { run, ledger } = project(GATED);
    const id = "\u001b[2J'; x";
    await run({ id });
    const { stdout } = await ledger('show', id);
    expect(stdout).not.toContain('\u001b');
    expect(stdout).toContain("saga approve '\\u001b[2J'\\''; x' ship");
  });
});

describe('undoing a time range', () => {
  it('is a dry run until it is confirmed, and undoes only what the dry run listed', async () => {
    const { run, ledger } = project(THREE);
    const range = (...flags) => ledger('undo', '--from', '1h', '--json', ...flags);
    await run();
    await run({ id: 'failed' }, '--fail', 'c=Declined');
    const first = await range();
    expect(first).toMatchObject({ dryRun: true, runs: [{ run: 'r1', steps: ['c', 'b', 'a'], outcome: 'committed' }] });
    await run({ id: 'r2' });
    expect(await range('--confirm', first.confirm)).toMatchObject({ exit: 1, error: 'Saga.Refused' });
    expect((await range('--to', '30m')).runs).toEqual([]);
    const done = await range('--confirm', (await range()).confirm, '--reason', 'Bad prices');
    expect(done).toMatchObject({
      exit: 0,
      runs: [
        { run: 'r2', outcome: 'rolled-back' },
        { run: 'r1', outcome: 'rolled-back' },
      ],
    });
    expect((await ledger('audit', 'r1')).stdout).toContain('Bad prices');
  });

  it('refuses a time without a zone', async () => {
    expect((await project(THREE).ledger('undo', '--from', '2026-03-01T09:00', '--json')).message).toContain(
      'with its zone',
    );
  });
});

describe('saga diff', () => {
  it.each([
    ['a renamed step', (yaml) => yaml.replace('id: a,', 'id: first,'), []],
    ['a removed undo', (yaml) => yaml.replaceAll('unmake', 'refund'), ['step a']],
    ['a removed action', (yaml) => yaml.replace('do: send', 'do: look'), ['step ship']],
    ['a shorter timeout', (yaml) => yaml.replace('do: send', 'timeout: 2s, do: send'), ['step ship']],
  ])('judges %s', async (_, change, endangered) => {
    const { file, writeSaga } = project(GATED);
    const { changes, exit } = await saga('diff', file, writeSaga('new.yaml', change(GATED)), '--json');
    expect(changes.length).toBeGreaterThan(0);
    expect({
      endangered: changes.filter(({ risk }) => risk === 'endangers').map(({ subject }) => subject),
      exit,
    }).toEqual({ endangered, exit: endangered.length });
  });
});
