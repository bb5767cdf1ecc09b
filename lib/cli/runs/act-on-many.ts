import { actOnAll, type BulkResult, type BulkRun } from '../../client/bulk/act-on-all';
import { type Reasons, type Tally, tallyOf } from '../../client/bulk/tally';
import type { BulkVerb } from '../../client/bulk/verbs';
import { sagasNamed } from '../../runtime/operate/backend';
import { oneLine } from '../../view/brief';
import { countOfRuns, firstFew } from '../../view/wording';
import type { BulkFlags } from '../options';
import { Exit, type Output, plainText, table } from '../output';
import { actorOn, openBackendNotFollowing } from './backends';
import { filterIn } from './filters';

const SHOWN_RUNS = 20;
const NOTE_CHARS = 400;
const PROGRESS_MS = 2000;

function listed(runs: readonly BulkRun[]): string[] {
  // Each gate has a line of its own, so that none is approved unseen.
  const rows = runs
    .slice(0, SHOWN_RUNS)
    .flatMap(({ run, saga, outcome, note = '' }) =>
      note
        .split('\n')
        .map((line, at) => [
          ...(at === 0 ? [plainText(run), saga, outcome] : ['', '', '']),
          plainText(oneLine(line, NOTE_CHARS)),
        ]),
    );
  const more = runs.length > SHOWN_RUNS ? [`and ${runs.length - SHOWN_RUNS} more; --json lists them all`] : [];
  return rows.length > 0 ? [table([['RUN', 'SAGA', 'OUTCOME', 'NOTE'], ...rows]), ...more, ''] : [];
}

function byReason(heading: string, { count: total, reasons, unlisted }: Reasons): string[] {
  const lines = reasons.map(({ why, count, first }) => {
    const names = first.map(({ run }) => run);
    return plainText(`  ${firstFew(names, names.length, count)}: ${why}`);
  });
  const more = unlisted > 0 ? ['  and more; --json lists them all'] : [];
  return lines.length > 0 ? [`${heading}: ${countOfRuns(total)}`, ...lines, ...more, ''] : [];
}

function summary(
  verb: BulkVerb,
  { dryRun, confirm, runs, failed, remaining }: BulkResult,
  { count, already, outcomes }: Tally,
): string[] {
  if (dryRun && runs.length === 0) return [`There is no run to ${verb}.`];
  if (dryRun) return [`This was a dry run. To ${verb} ${countOfRuns(runs.length)}, add: --confirm ${confirm}`];
  const now = outcomes.map(([outcome, total]) => `${total} ${outcome}`).join(', ');
  return [
    `Acted on ${countOfRuns(count)}${already > 0 ? `; ${already} had been seen to already` : ''}.${now && ` Now: ${now}.`}`,
    ...(remaining + failed.length > 0
      ? [`${countOfRuns(remaining + failed.length)} not done. The same command goes on with them.`]
      : []),
  ];
}

export async function actOnMany(verb: BulkVerb, options: BulkFlags, output: Output): Promise<void> {
  const filter = filterIn(options);
  const backend = await openBackendNotFollowing(options, output);
  const stop = new AbortController();
  const interrupt = (): void => stop.abort();
  // The acts that have begun are finished and counted. A second interrupt ends the command at once.
  if (options.confirm !== undefined) process.once('SIGINT', interrupt);
  let toldAtMs = Date.now();
  const result = await actOnAll(await sagasNamed(backend, options.saga), backend, {
    verb,
    filter,
    actor: await actorOn(backend, options),
    confirm: options.confirm,
    limit: options.limit,
    rate: options.rate,
    signal: stop.signal,
    onProgress: ({ handled, total }) => {
      if (Date.now() - toldAtMs < PROGRESS_MS) return;
      toldAtMs = Date.now();
      output.note(`${handled} of ${total}`);
    },
  }).finally(() => process.off('SIGINT', interrupt));
  const { dryRun, runs, refused, failed, remaining } = result;
  const isWell =
    refused.length + failed.length + remaining === 0 && runs.every(({ outcome }) => outcome !== 'needs-attention');
  const tally = tallyOf(result);
  const lines = [
    ...(dryRun ? listed(runs) : []),
    ...byReason('Refused', tally.refused),
    ...byReason('Failed', tally.failed),
    ...summary(verb, result, tally),
  ];
  output.result(result, () => lines.join('\n'), dryRun || isWell ? Exit.ok : Exit.notPassed);
}
