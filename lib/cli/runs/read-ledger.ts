import type { GateWork } from '../../ledger/lists/work';
import { worklist } from '../../ledger/lists/worklist';
import { findRun } from '../../runtime/core/run';
import { currentRun, locateRun, sagasNamed } from '../../runtime/operate/backend';
import { MaskedRun } from '../../view/masked-run';
import type { GateReport } from '../../view/report';
import { findRuns } from '../../view/search';
import { FILTER_FLAGS, type FilterOptions, type WhereOptions } from '../options';
import { type Output, plainText, printedWord, table } from '../output';
import { openBackend } from './backends';
import { filterIn } from './filters';
import { printRun, renderGate } from './print-run';

export async function show(id: string, options: WhereOptions, output: Output): Promise<void> {
  const backend = await openBackend(options, output);
  await printRun(backend, await locateRun(backend, id, options.saga), output, { where: options });
}

export async function runs(
  options: WhereOptions & FilterOptions & { limit: number; after?: string },
  output: Output,
): Promise<void> {
  const filter = filterIn(options);
  const page = await findRuns(await sagasNamed(await openBackend(options, output), options.saga), filter, options);
  const found = page.runs.map(({ run, saga, outcome, openedAtMs, error, labels, troubles }) => ({
    run,
    saga,
    outcome,
    openedAt: new Date(openedAtMs).toISOString(),
    error,
    labels,
    troubles,
  }));
  const hasLabels = found.some(({ labels }) => labels);
  const rows = found.map(({ run, saga, outcome, openedAt, error = '', labels = {} }) => [
    plainText(run),
    saga,
    outcome,
    openedAt,
    ...(hasLabels
      ? [
          plainText(
            Object.entries(labels)
              .map((label) => label.join('='))
              .join(' '),
          ),
        ]
      : []),
    plainText(error),
  ]);
  const head = ['RUN', 'SAGA', 'OUTCOME', 'OPENED', ...(hasLabels ? ['LABELS'] : []), 'ERROR'];
  const more = page.next === undefined ? '' : `\nFor older runs, add: --after ${printedWord(page.next)}`;
  const none =
    FILTER_FLAGS.some((flag) => options[flag]) || options.after ? 'No run matches.' : 'There are no runs yet.';
  output.result({ runs: found, next: page.next }, () => (rows.length > 0 ? table([head, ...rows]) + more : none));
}

export async function approvals(options: WhereOptions, output: Output): Promise<void> {
  const backend = await openBackend(options, output);
  const found: { gate: GateReport & { run: string; saga: string }; text: string }[] = [];
  for (const ports of await sagasNamed(backend, options.saga)) {
    const gates = await worklist(ports).list<GateWork>(['gate']);
    for (const id of new Set(gates.map((gate) => gate.run))) {
      const run = await findRun(ports, id);
      const masked = await MaskedRun.read(await currentRun(backend, run));
      const { waiting, saga, run: name } = masked.report();
      for (const gate of waiting.filter(({ kind }) => kind !== 'signal')) {
        const text = `${saga}, run ${plainText(name)}\n${renderGate(name, gate, masked.offers().resolvable, options)}`;
        found.push({ gate: { run: name, saga, ...gate }, text });
      }
    }
  }
  found.sort((a, b) => a.gate.expiresAt.localeCompare(b.gate.expiresAt));
  output.result(
    { approvals: found.map(({ gate }) => gate) },
    () => found.map(({ text }) => text).join('\n\n') || 'Nothing waits for a decision.',
  );
}
