import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { compileSaga } from '../../lib/compile/compile';
import { LocalSweeper } from '../../lib/local/sweeping';
import { Workspace } from '../../lib/local/workspace';
import { command } from '../spec/folder';
import { SHOP, serveShop } from './served';

const HOUR = 3_600_000;
const REMINDING = SHOP.replace('{ by: ops }', '{ by: ops, timeout: 10h, remind: 2h }');
const PATIENTLY = { timeout: 100_000, interval: 200 };

async function served(options) {
  const shop = await serveShop(options);
  onTestFinished(shop.stop);
  const sweeper = new LocalSweeper(shop.backend);
  const saved = (end) =>
    readdirSync(join(shop.state, 'executions')).flatMap((name) =>
      name.endsWith(end) ? join(shop.state, 'executions', name) : [],
    );
  return {
    ...shop,
    sweeper,
    report: async () => (await shop.ask('/run?saga=shop&run=r1')).report,
    async sweep() {
      await sweeper.sweep(await shop.backend.sagas());
      await sweeper.idle();
    },
    /** Moves the run's own clock. */
    pass(ms) {
      for (const path of saved('.json')) {
        const run = JSON.parse(readFileSync(path, 'utf8'));
        writeFileSync(path, JSON.stringify({ ...run, skippedMs: run.skippedMs + ms }));
      }
    },
    ageLocks: () => saved('.lock').map((path) => utimesSync(path, 0, 0)),
  };
}

it('sends each reminder once, takes no turn while nothing is due, and rolls back when the gate expires', async () => {
  const shop = await served({ saga: REMINDING });
  await shop.start({ id: 'r1' });
  const turns = vi.spyOn(shop.backend, 'act');
  const after = async (ms) => {
    shop.pass(ms);
    await shop.sweep();
    return { mails: (await shop.ask('/mail')).length, turns: turns.mock.calls.length };
  };
  expect(await after(HOUR)).toEqual({ mails: 1, turns: 0 });
  expect(await after(2 * HOUR)).toEqual({ mails: 2, turns: 1 });
  expect(await after(0)).toEqual({ mails: 2, turns: 1 });
  expect(await after(2 * HOUR)).toEqual({ mails: 3, turns: 2 });
  await after(6 * HOUR);
  expect(await shop.report()).toMatchObject({ outcome: 'rolled-back', failure: { error: 'Saga.ApprovalExpired' } });
  expect(shop.sweeper.stalled).toEqual([]);
});

it('a running console ends a wait for a signal that has expired', async () => {
  const shop = await served({
    saga: `${SHOP.split('  - { id: ship')[0]}  - { id: paid, signal: paid, timeout: 1h }`,
    isSwept: true,
  });
  await shop.start({ id: 'r1' });
  shop.pass(2 * HOUR);
  await expect.poll(async () => (await shop.report()).outcome, PATIENTLY).toBe('rolled-back');
});

it('says why, in the inbox and behind a link, when the handlers no longer load', async () => {
  const shop = await served({ saga: REMINDING, isSwept: true });
  await shop.start({ id: 'r1' });
  const handlers = join(shop.folder, 'handlers.mjs');
  writeFileSync(handlers, `${readFileSync(handlers, 'utf8')}\nthrow new Error('No <b>database</b>');`);
  const [{ linkPath }] = await shop.ask('/mail');
  const page = await fetch(shop.origin + linkPath, { method: 'POST', body: 'choice=approve' });
  expect({ status: page.status, page: await page.text() }).toEqual({
    status: 503,
    page: expect.stringContaining('No &lt;b&gt;database'),
  });

  shop.pass(11 * HOUR);
  await expect
    .poll(async () => (await shop.ask('/inbox')).stalled, PATIENTLY)
    .toEqual([{ saga: 'shop', run: 'r1', problem: expect.stringContaining('No <b>database') }]);
});

it.each(['SIGKILL', 'SIGINT'])('lists a rollback whose command got %s, and leaves it to a resume', async (signal) => {
  const shop = await served({ isSwept: true });
  const held = join(shop.folder, 'held');
  writeFileSync(
    join(shop.folder, 'handlers.mjs'),
    `import { existsSync, writeFileSync } from 'node:fs';
export const make = () => ({}), send = make, refund = make;
export async function unmake() {
  if (existsSync(${JSON.stringify(held)})) return;
  writeFileSync(${JSON.stringify(held)}, '');
  await new Promise((resolve) => setTimeout(resolve, 600_000));
}`,
  );
  const args = ['run', shop.file, '--input', '{"id":"r1"}', '--state', shop.state, '--fail', 'pay@after'];
  const child = spawn(process.execPath, ['-r', './scripts/from-source.cjs', 'bin/saga.ts', ...args]);
  onTestFinished(() => void child.kill('SIGKILL'));
  await vi.waitUntil(() => existsSync(held), PATIENTLY);
  await shop.sweep();
  expect(shop.sweeper.stalled).toEqual([]);

  child.kill(signal);
  await once(child, 'exit');
  shop.ageLocks();
  await expect.poll(async () => (await shop.ask('/inbox')).stalled, PATIENTLY).toEqual([{ saga: 'shop', run: 'r1' }]);
  expect((await shop.ask('/overview')).inbox).toBe(1);
  expect((await shop.report()).outcome).toBe('running');

  const request = { saga: 'shop', run: 'r1', intent: { verb: 'resume' } };
  await shop.ask('/act', { ...request, basis: (await shop.ask('/preview', request)).basis });
  expect((await shop.report()).outcome).toBe('rolled-back');
  await expect.poll(async () => (await shop.ask('/inbox')).stalled, PATIENTLY).toEqual([]);
});

it('leaves a run that waits for a worker alone, until the time of its job is up', async () => {
  const steps = 'actions: { render: { queue: renders, timeout: 6h } }\nsteps: [{ id: film, do: render, undo: unmake }]';
  const shop = await served({ saga: SHOP.split('steps:')[0] + steps });
  await new Workspace(shop.state, { keepsJobs: true }).start(shop.file, compileSaga(shop.file), {
    $saga: {},
    input: { id: 'r1' },
  });
  await shop.sweep();
  expect(shop.sweeper.stalled).toEqual([]);
  shop.pass(7 * HOUR);
  await shop.sweep();
  expect(shop.sweeper.stalled).toEqual([{ saga: 'shop', run: 'r1' }]);
});

it("a local mail's command finds its run from any folder", async () => {
  const shop = await served();
  await command('run', shop.file, '--input', '{"id":"r1"}', '--state', shop.state);
  const [{ text }] = await shop.ask('/mail');
  const words = /^ {2}saga (show .*)$/m.exec(text)[1].split(' ');
  expect((await command(...words, '--json')).json).toMatchObject({ run: 'r1', outcome: 'waiting' });
});
