import { stringify } from 'csv-stringify/sync';
import { misuse } from '../../contract/errors';
import { compareWithArchive } from '../../ledger/compare';
import type { Fact } from '../../ledger/facts';
import type { Run } from '../../runtime/core/run';
import { type Backend, locateRun } from '../../runtime/operate/backend';
import { forget } from '../../runtime/operate/operations';
import { MaskedRun } from '../../view/masked-run';
import type { ActOptions, WhereOptions } from '../options';
import { Exit, type Output, plainText, table } from '../output';
import { actorOn, openBackend } from './backends';
import { printRun, renderTimeline } from './print-run';

const CSV_COLUMNS = [
  'at',
  'run',
  'type',
  'path',
  'round',
  'phase',
  'attempt',
  'action',
  'key',
  'outcome',
  'choice',
  'error',
  'by',
  'via',
  'reason',
];

type Row = Fact & { at: string; run: string };

function asCsv(rows: readonly Row[]): string {
  const records = rows.map((row) => {
    const fields = Object.entries(row);
    const rest = fields.filter(([name]) => !CSV_COLUMNS.includes(name) && !['atMs', 'format', 'writer'].includes(name));
    const cells = fields.map(([name, value]) => [name, typeof value === 'string' ? plainText(value) : value]);
    return {
      ...Object.fromEntries(cells),
      details: rest.length > 0 ? plainText(JSON.stringify(Object.fromEntries(rest))) : '',
    };
  });
  return stringify(records, { header: true, columns: [...CSV_COLUMNS, 'details'], escape_formulas: true, eof: false });
}

async function verify(backend: Backend, run: Run, output: Output): Promise<void> {
  // The ledger is read first, so that a fact written meanwhile has had time to reach the archive.
  const stored = await run.ledger.readStored();
  const archived = await backend.archived?.(run);
  if (!archived)
    throw misuse('There is no archive to verify against. It takes --stack, and a saga deployed with "archive: true".');
  const discrepancies = compareWithArchive(stored, archived);
  const meanings = {
    changed: 'differs from the archived fact',
    missing: 'is in the archive, and not in the ledger',
    added: 'is not in the archive; a fact takes a few seconds to get there',
  };
  const render = (): string =>
    discrepancies.length === 0
      ? `All ${stored.length} facts match the archive.`
      : table(discrepancies.map(({ key, problem }) => [problem, plainText(key), meanings[problem]]));
  output.result(
    { run: run.ref.id, facts: stored.length, discrepancies },
    render,
    discrepancies.length > 0 ? Exit.notPassed : Exit.ok,
  );
}

export async function audit(
  id: string,
  options: WhereOptions & { format: string; verify?: boolean },
  output: Output,
): Promise<void> {
  const backend = await openBackend(options, output);
  const run = await locateRun(backend, id, options.saga);
  if (options.verify) return verify(backend, run, output);
  const masked = await MaskedRun.read(run);
  const facts = masked.facts().map((fact): Row => ({ at: new Date(fact.atMs).toISOString(), run: id, ...fact }));
  output.result({ run: id, facts }, () => {
    if (options.format === 'csv') return asCsv(facts);
    if (options.format === 'jsonl') return facts.map((fact) => plainText(JSON.stringify(fact))).join('\n');
    return `Run ${plainText(id)} of ${run.manifest.saga}, from ${facts[0]?.at}\n${renderTimeline(masked.timeline(), output)}`;
  });
}

export async function forgetRun(id: string, options: ActOptions, output: Output): Promise<void> {
  const backend = await openBackend(options, output);
  const run = await locateRun(backend, id, options.saga);
  const copies = await forget(run, await actorOn(backend, options));
  await backend.scrub?.(run);
  const hasSensitiveFields = run.manifest.sensitive.length > 0;
  output.note(
    hasSensitiveFields
      ? `The run's sensitive data is erased${copies.length > 0 ? `, but for copies that stand in the clear in ${copies.join(', ')}. List the fields that hold them under "sensitive"` : ''}.`
      : 'This saga names no "sensitive" fields, so its facts had nothing to erase.',
  );
  await printRun(backend, run, output, { where: options });
}
