import { Errors, misuse, SagaError } from '../../contract/errors';
import type { Run } from '../../runtime/core/run';
import { sagasNamed } from '../../runtime/operate/backend';
import { undo } from '../../runtime/operate/operations';
import { type RangeEntry, undoRange } from '../../runtime/operate/undo-range';
import { reportOf } from '../../view/report';
import type { ActOptions } from '../options';
import { Exit, type Output, plainText, table } from '../output';
import { actorOn, openBackend } from './backends';
import { timeOf } from './filters';

export interface RangeOptions extends ActOptions {
  readonly from?: string;
  readonly to?: string;
  readonly confirm?: string;
  readonly dryRun?: boolean;
}

function described({ steps, irreversible, refused }: RangeEntry): string {
  const stays = irreversible.length > 0 ? `; ${irreversible.join(', ')} cannot be undone` : '';
  return refused
    ? plainText(refused)
    : `${steps.slice(0, 6).join(', ') || 'nothing'}${steps.length > 6 ? ', …' : ''}${stays}`;
}

export async function undoMany(options: RangeOptions, output: Output): Promise<void> {
  if (options.from === undefined) throw misuse('Name a run, a range of runs with --from and --to, or --all.');
  const backend = await openBackend(options, output);
  const request = {
    fromMs: timeOf('--from', options.from),
    toMs: timeOf('--to', options.to ?? '0s'),
    confirm: options.confirm,
  };
  const actor = await actorOn(backend, options);
  const outcomes = new Map<string, string>();
  const result = await undoRange(await sagasNamed(backend, options.saga), request, async (run: Run) => {
    const { moot } = await backend.act(run, (each) => undo(each, actor));
    outcomes.set(`${run.manifest.saga}/${run.ref.id}`, (await reportOf(run)).outcome);
    if (moot) throw new SagaError(Errors.refused, moot);
  });
  const runs = result.runs.map((entry) => ({
    ...entry,
    outcome: outcomes.get(`${entry.saga}/${entry.run}`) ?? 'committed',
  }));
  const count = runs.filter((entry) => !entry.refused).length;
  const closing =
    result.dryRun && count > 0 ? `\nThis was a dry run. To undo these ${count}, add: --confirm ${result.confirm}` : '';
  const rows = runs.map((entry) => [plainText(entry.run), entry.saga, entry.outcome, described(entry)]);
  const render = (): string =>
    rows.length > 0
      ? table([['RUN', 'SAGA', 'OUTCOME', 'STEPS'], ...rows]) + closing
      : 'No committed run opened in this range.';
  const isWell = result.dryRun || runs.every(({ outcome }) => outcome === 'rolled-back' || outcome === 'mitigated');
  output.result({ ...result, runs }, render, isWell ? Exit.ok : Exit.notPassed);
}
