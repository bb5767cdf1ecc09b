import { formatDuration } from '../../contract/data/durations';
import { findOf } from '../../contract/manifest/lookup';
import type { Run } from '../../runtime/core/run';
import type { Backend } from '../../runtime/operate/backend';
import { currentRun } from '../../runtime/operate/backend';
import { meaningOf, quietSentence, said } from '../../view/brief';
import { needsEndOfFlags } from '../../view/commands';
import { MaskedRun } from '../../view/masked-run';
import type { Advice } from '../../view/offers';
import { modelSections, planSections } from '../../view/plan-words';
import type { GateReport, RunReport } from '../../view/report';
import type { Moment } from '../../view/timeline';
import { causeWords, firstFew } from '../../view/wording';
import type { WhereOptions } from '../options';
import { Exit, type Output, plainText, printedWord, table } from '../output';
import { renderSections } from '../print-sections';

const SHOWN_MOMENTS = 60;

export function renderTimeline(moments: readonly Moment[], { colors }: Output): string {
  const paint = { good: colors.green, bad: colors.red, plain: String };
  const startMs = moments[0]?.atMs ?? 0;
  return table(
    moments.map(({ atMs, path = '', tone, text }) => [
      `+${formatDuration(atMs - startMs)}`,
      path,
      paint[tone](plainText(text)),
    ]),
    '  ',
  );
}

function whereFlags({ state, stack, saga }: WhereOptions): string {
  return Object.entries({ state, stack, saga })
    .map(([flag, value]) => (value === undefined ? '' : ` --${flag} ${printedWord(value)}`))
    .join('');
}

/** Commands are printed ready to paste, with a word in capitals where the reader must fill one in. */
function command(verb: string, words: readonly string[], where: WhereOptions): string {
  const flags: Record<string, string> = {
    resolve: ' --as RESOLUTION',
    finish: ' --reason TEXT',
    call: ' --input JSON --id ID',
    answer: ' --output JSON',
  };
  const args = words.map(printedWord).join(' ');
  const allFlags = `${flags[verb] ?? ''}${whereFlags(where)}`;
  return needsEndOfFlags(words) ? `  saga ${verb}${allFlags} -- ${args}` : `  saga ${verb} ${args}${allFlags}`;
}

export function renderGate(run: string, gate: GateReport, resolvable: readonly string[], where: WhereOptions): string {
  const { path, choices, signalName, cautions = [] } = gate;
  const verbs = [
    ...choices.map((choice) => (choice === 'rollback' ? 'reject' : choice)),
    ...(resolvable.includes(path) ? ['resolve'] : []),
    ...(signalName !== undefined && !gate.isExpired ? ['signal'] : []),
  ];
  return [
    `Waiting at ${path} until ${gate.expiresAt}${gate.reason ? `: ${plainText(gate.reason)}` : ''}`,
    ...(gate.show === undefined ? [] : [`  ${plainText(JSON.stringify(gate.show)).slice(0, 400)}`]),
    ...(gate.quorum > 1 ? [`  ${gate.approvedBy.length} of ${gate.quorum} approvals so far`] : []),
    ...cautions.map((caution) => `  ${plainText(caution)}`),
    ...verbs.map((verb) => command(verb, [run, signalName ?? path], where)),
    ...(gate.awaitsAgent && !gate.isExpired
      ? [command('call', [run, 'TOOL'], where), command('answer', [run], where)]
      : []),
  ].join('\n');
}

function renderAdvice(run: string, { verb, when, path }: Advice, where: WhereOptions): string {
  return `${when}:\n${command(verb, path === undefined ? [run] : [run, path], where)}`;
}

function evidenceLines({ steps }: RunReport): string[] {
  const undone = steps.filter(({ status }) => status === 'undone');
  const confirmed = undone.filter((step) => step.confirmed).map(({ path }) => path);
  const assumed = undone.filter((step) => !step.confirmed).map(({ path }) => path);
  return said(
    confirmed.length > 0 && `Confirmed gone: ${firstFew(confirmed, 10)}`,
    assumed.length > 0 && `Assumed gone: ${firstFew(assumed, 10)}`,
  );
}

function renderRun({ manifest }: Run, masked: MaskedRun, where: WhereOptions, output: Output): string {
  const [report, moments] = [masked.report(), masked.timeline()];
  const { run, outcome, failure, leftovers, plan, quiet, waiting } = report;
  const paint =
    outcome === 'needs-attention'
      ? output.colors.red
      : outcome === 'committed'
        ? output.colors.green
        : output.colors.yellow;
  const hidden = moments.length - SHOWN_MOMENTS;
  const gap: Moment = {
    ...(moments[10] as Moment),
    path: '',
    tone: 'plain',
    text: `… ${hidden} more; "saga audit" has them all`,
  };
  const lines = [
    renderTimeline(hidden > 1 ? [...moments.slice(0, 10), gap, ...moments.slice(10 + hidden)] : moments, output),
    '',
  ];
  lines.push(`Run ${plainText(run)} is ${output.colors.bold(paint(outcome))}: ${meaningOf(report)}.`);
  const labels = Object.entries(report.labels ?? {}).map(([name, value]) => `${name}=${value}`);
  if (labels.length > 0) lines.push(plainText(`Labels: ${labels.join(', ')}`));
  if (quiet) lines.push(quietSentence(quiet));
  if (failure) lines.push(plainText(`Cause: ${causeWords(failure)}. ${failure.message}`));
  if (report.handover) lines.push(`Execution: ${plainText(report.handover)}.`);
  if (manifest.steps.some(findOf)) lines.push(...evidenceLines(report));
  if (report.output !== null) lines.push(`Output: ${plainText(JSON.stringify(report.output)).slice(0, 2000)}`);
  if (leftovers.length > 0)
    lines.push(
      'Leftovers:',
      table(
        leftovers.slice(0, 30).map(({ path, reason }) => [path, plainText(reason)]),
        '  ',
      ),
    );
  if (leftovers.length > 30) lines.push(`  … ${leftovers.length - 30} more; --json has them all`);
  const isPlanAsked = waiting.some(({ kind }) => kind === 'plan');
  if (plan) lines.push(...renderSections(isPlanAsked ? planSections(manifest, plan) : modelSections(plan)));
  const { resolvable } = masked.offers();
  return [
    ...lines,
    ...masked.advice().map((advice) => renderAdvice(run, advice, where)),
    ...waiting.map((gate) => renderGate(run, gate, resolvable, where)),
  ].join('\n');
}

export interface PrintOptions {
  readonly where: WhereOptions;
  /** The outcomes that the command was after. @default any */
  readonly wanted?: readonly RunReport['outcome'][];
  readonly isDuplicate?: boolean;
  /** Why the command changed nothing. */
  readonly moot?: string;
  /** What else the command has to say, to programs and to people. */
  readonly extra?: { readonly fields: object; readonly words: string };
}

export async function printRun(
  backend: Backend,
  run: Run,
  output: Output,
  { where, wanted, isDuplicate, moot, extra }: PrintOptions,
): Promise<void> {
  const masked = await MaskedRun.read(await currentRun(backend, run));
  const report = masked.report();
  const document = {
    ...report,
    ...(await backend.transitions(run)),
    ...(isDuplicate && { duplicate: true }),
    moot,
    ...extra?.fields,
  };
  if (isDuplicate)
    output.note(`Run ${plainText(report.run)} was started before, so nothing ran again. This is that run.`);
  const exitCode = !wanted || wanted.includes(report.outcome) ? Exit.ok : Exit.notPassed;
  const unchanged = moot ? `\n${output.colors.yellow(`This command changed nothing. ${plainText(moot)}`)}` : '';
  output.result(
    document,
    () => renderRun(run, masked, where, output) + unchanged + (extra ? `\n${extra.words}` : ''),
    exitCode,
  );
}
