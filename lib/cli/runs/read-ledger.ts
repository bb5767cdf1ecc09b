import { misuse } from '../../contract/errors';
import { type GateWork, runIndex, worklist } from '../../ledger/worklist';
import { findRun } from '../../runtime/core/run';
import { locateRun, sagaNameOf, sagasNamed } from '../../runtime/operate/backend';
import { reportOf } from '../../view/report';
import type { WhereOptions } from '../options';
import { type Output, plainText, table } from '../output';
import { openBackend } from './backends';
import { printRun, renderGate } from './print-run';

export async function show(id: string, options: WhereOptions, output: Output): Promise<void> {
  const backend = await openBackend(options, output);
  await printRun(backend, await locateRun(backend, id, options.saga), output, { where: options });
}

export async function runs(options: WhereOptions & { limit: string }, output: Output): Promise<void> {
  const limit = Number(options.limit);
  if (!Number.isInteger(limit) || limit < 1)
    throw misuse(`--limit takes a whole number, and got ${JSON.stringify(options.limit)}.`);
  const found = [];
  for (const ports of await sagasNamed(await openBackend(options, output), options.saga)) {
    const gates = ['gate/', 'signal/'].map((prefix) => worklist(ports.store, ports.scope).list({ prefix }));
    const waiting = new Set((await Promise.all(gates)).flat().map((work) => work.run));
    for (const { run, outcome, openedAtMs, error } of await runIndex(ports.store, ports.scope).list({
      descending: true,
      limit,
    })) {
      found.push({
        run,
        saga: sagaNameOf(ports),
        outcome: outcome ?? (waiting.has(run) ? 'waiting' : 'running'),
        openedAt: new Date(openedAtMs).toISOString(),
        error,
      });
    }
  }
  const newest = found.sort((a, b) => b.openedAt.localeCompare(a.openedAt)).slice(0, limit);
  const rows = newest.map(({ run, saga, outcome, openedAt, error = '' }) => [
    plainText(run),
    saga,
    outcome,
    openedAt,
    plainText(error),
  ]);
  output.result({ runs: newest }, () =>
    rows.length > 0 ? table([['RUN', 'SAGA', 'OUTCOME', 'OPENED', 'ERROR'], ...rows]) : 'There are no runs yet.',
  );
}

export async function approvals(options: WhereOptions, output: Output): Promise<void> {
  const found = [];
  for (const ports of await sagasNamed(await openBackend(options, output), options.saga)) {
    const gates = await worklist(ports.store, ports.scope).list<GateWork>({ prefix: 'gate/' });
    for (const id of new Set(gates.map((gate) => gate.run))) {
      const { waiting, saga } = await reportOf(await findRun(ports, id));
      found.push(...waiting.filter((gate) => gate.kind !== 'signal').map((gate) => ({ run: id, saga, ...gate })));
    }
  }
  const open = found.sort((a, b) => a.expiresAt.localeCompare(b.expiresAt));
  const blocks = open.map((gate) => `${gate.saga}, run ${plainText(gate.run)}\n${renderGate(gate.run, gate, options)}`);
  output.result({ approvals: open }, () => blocks.join('\n\n') || 'Nothing waits for a decision.');
}
