import { formatDuration } from '../../contract/data/durations';
import type { Run } from '../../runtime/core/run';
import type { Backend } from '../../runtime/operate/backend';
import { type GateReport, type RunReport, reportOf } from '../../view/report';
import { type Moment, timelineOf } from '../../view/timeline';
import { modelNotes } from '../model/print-plan';
import type { WhereOptions } from '../options';
import { Exit, type Output, plainText, shellWord, table } from '../output';

const MEANINGS: Record<RunReport['outcome'], string> = {
  committed: 'it went through',
  'rolled-back': 'no effect remains',
  mitigated: 'only declared effects remain',
  'needs-attention': 'effects may remain, and a person must act',
  waiting: 'it needs an answer',
  running: 'it has not closed yet',
};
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
    .map(([flag, value]) => (value === undefined ? '' : ` --${flag} ${shellWord(value)}`))
    .join('');
}

export function renderGate(run: string, gate: GateReport, where: WhereOptions): string {
  const command = (verb: string, what = gate.path): string =>
    `  saga ${verb} ${shellWord(run)} ${shellWord(what)}${whereFlags(where)}`;
  const verbs = { approve: 'approve', reject: 'reject', retry: 'retry', skip: 'skip', rollback: 'reject' };
  return [
    `Waiting at ${gate.path} until ${gate.expiresAt}${gate.reason ? `: ${plainText(gate.reason)}` : ''}`,
    ...(gate.show === undefined ? [] : [`  ${plainText(JSON.stringify(gate.show)).slice(0, 400)}`]),
    ...(gate.quorum > 1 ? [`  ${gate.approvedBy.length} of ${gate.quorum} approvals so far`] : []),
    ...(gate.signal === undefined
      ? gate.choices.map((choice) => command(verbs[choice]))
      : [command('signal', gate.signal)]),
  ].join('\n');
}

function renderRun(report: RunReport, moments: readonly Moment[], where: WhereOptions, output: Output): string {
  const { run, outcome, failure, leftovers, plan } = report;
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
  lines.push(`Run ${plainText(run)} is ${output.colors.bold(paint(outcome))}: ${MEANINGS[outcome]}.`);
  if (failure)
    lines.push(plainText(`Cause: ${failure.error}${failure.step ? ` at ${failure.step}` : ''}. ${failure.message}`));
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
  if (plan) lines.push(...modelNotes(plan));
  if (outcome === 'needs-attention')
    lines.push(`Mend the cause, then: saga resume ${shellWord(run)}${whereFlags(where)}`);
  return [...lines, ...report.waiting.map((gate) => renderGate(run, gate, where))].join('\n');
}

export interface PrintOptions {
  readonly where: WhereOptions;
  /** The outcomes that the command was after. @default any */
  readonly wanted?: readonly RunReport['outcome'][];
  readonly isDuplicate?: boolean;
}

export async function printRun(
  backend: Backend,
  run: Run,
  output: Output,
  { where, wanted, isDuplicate }: PrintOptions,
): Promise<void> {
  const state = await run.ledger.read();
  const report = await reportOf(run, state);
  const document = { ...report, transitions: await backend.transitions(run), ...(isDuplicate && { duplicate: true }) };
  if (isDuplicate)
    output.note(`Run ${plainText(report.run)} was started before, so nothing ran again. This is that run.`);
  const exitCode = !wanted || wanted.includes(report.outcome) ? Exit.ok : Exit.notPassed;
  output.result(document, () => renderRun(report, timelineOf(run.manifest, state), where, output), exitCode);
}
