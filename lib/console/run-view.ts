import type { Json } from '../contract/data/json';
import { findStep } from '../contract/manifest/lookup';
import type { Risk } from '../contract/manifest/manifest';
import { parsePath } from '../contract/manifest/paths';
import { type SvgElement, toDrawing } from '../graph';
import type { AttemptResult, Plan } from '../ledger/facts';
import { type Attempt, latestRound, type RunState } from '../ledger/fold';
import { maskerFor } from '../ledger/masker';
import type { ModelCall, ToolUse } from '../ledger/model-facts';
import type { Run } from '../runtime/core/run';
import { resultOf, wasCalled } from '../runtime/protocol/effects';
import { standingOf } from '../runtime/protocol/standing';
import { type RunReport, reportOf } from '../view/report';
import { type Moment, timelineOf } from '../view/timeline';
import { type GateView, gateViews } from './gate-view';
import { type PlanLine, planLine } from './plan-lines';

export interface AttemptView {
  readonly path: string;
  readonly phase: 'do' | 'undo';
  readonly attempt: number;
  readonly action: string;
  readonly key: string;
  readonly atMs: number;
  readonly tookMs?: number;
  /** Absent while the attempt has no end. */
  readonly outcome?: AttemptResult['outcome'];
  readonly error?: string;
  readonly input: Json;
  readonly output?: Json;
}

export interface ModelCallView extends Omit<ModelCall, 'type' | 'inputHash' | 'turn'> {
  /** Of an agent's turn: the calls that it asked for. */
  readonly uses?: readonly Pick<ToolUse, 'tool' | 'args' | 'refusal'>[];
}

export interface PlanView extends Omit<Plan, 'entries'> {
  readonly round: number;
  readonly lines: readonly PlanLine[];
}

/** All that a run's page shows, with sensitive data masked. */
export interface RunView {
  readonly report: RunReport;
  readonly description?: string;
  readonly risk: Risk;
  readonly openedAtMs: number;
  readonly closedAtMs?: number;
  readonly requestedBy?: string;
  readonly input: Json;
  readonly gates: readonly GateView[];
  readonly drawing: SvgElement;
  readonly timeline: readonly Moment[];
  readonly attempts: readonly AttemptView[];
  /** The latest round first. */
  readonly plans: readonly PlanView[];
  readonly modelCalls: readonly ModelCallView[];
  /** What may be done to the run as a whole. */
  readonly verbs: readonly ('cancel' | 'undo' | 'resume' | 'finish')[];
  /** The paths for which a person's finding may be recorded. */
  readonly resolvable: readonly string[];
}

type Hide = ReturnType<typeof maskerFor>;

function attemptView(attempt: Attempt, hide: Hide): AttemptView {
  const { path, phase, attempt: number, action, key, atMs, input } = attempt.begin;
  const { outcome, error, message = '', output } = resultOf(attempt) ?? {};
  const end = attempt.late ?? attempt.end;
  return {
    ...{ path, phase, attempt: number, action, key, atMs, outcome },
    tookMs: end && end.atMs - atMs,
    error: error && hide(`${error}: ${message}`),
    input: hide(input),
    output: hide(output),
  };
}

function planViews({ manifest }: Run, state: RunState, hide: Hide): PlanView[] {
  return state.rounds.toReversed().flatMap(({ plan }) => {
    if (!plan) return [];
    const { round, source, order, halted, needsApproval } = plan;
    return {
      ...{ round, source, order, halted, needsApproval },
      differences: plan.differences?.map((each) => ({ ...each, planned: hide(each.planned) })),
      modelProblem: hide(plan.modelProblem),
      assertions: hide(plan.assertions),
      stateToRestore: plan.stateToRestore?.map((each) => ({
        ...each,
        // Masking goes by field name, and here the name is a value.
        previousValue: Object.values(hide({ [each.key]: each.previousValue }))[0] as Json,
      })),
      lines: plan.entries.map((entry) =>
        planLine(manifest, { ...entry, note: hide(entry.note), payload: hide(entry.payload) }),
      ),
    };
  });
}

export function verbsFor(run: Run, state: RunState, { outcome, waiting }: RunReport): RunView['verbs'] {
  const { may } = standingOf(run.manifest, state);
  const isAttended = outcome === 'waiting' && waiting.every((gate) => Date.parse(gate.expiresAt) > run.ports.now());
  return (['cancel', 'undo', 'resume', 'finish'] as const).filter(
    (verb) => may[verb].is === 'allowed' && !(verb === 'resume' && isAttended),
  );
}

function resolvablePaths({ manifest }: Run, state: RunState, { leftovers, waiting }: RunReport): string[] {
  return [...leftovers, ...waiting.filter((gate) => gate.kind === 'escalation')]
    .map(({ path }) => path)
    .filter(
      (path) => state.steps.get(path)?.attempts.length && findStep(manifest, parsePath(path).id)?.kind === 'action',
    );
}

export async function viewOf(run: Run): Promise<RunView> {
  const { manifest } = run;
  const state = await run.ledger.read();
  const report = await reportOf(run, state);
  const hide = maskerFor(manifest.sensitive, state);
  return {
    report,
    description: manifest.description,
    risk: manifest.risk,
    openedAtMs: state.opening?.atMs ?? 0,
    closedAtMs: latestRound(state).closing?.atMs,
    requestedBy: hide(state.opening?.requestedBy),
    input: hide(state.opening?.input ?? null),
    gates: await gateViews(run, state),
    drawing: toDrawing(manifest, report),
    timeline: timelineOf(manifest, state),
    attempts: [...state.steps.values()]
      .flatMap((step) => [...step.attempts, ...step.undos].filter(wasCalled))
      .map((attempt) => attemptView(attempt, hide))
      .sort((a, b) => a.atMs - b.atMs),
    plans: planViews(run, state, hide),
    modelCalls: state.facts.flatMap((fact) => {
      if (fact.type !== 'model-call') return [];
      const { topic, number, model, promptVersion, inputTokens, outputTokens, reply, problems } = fact;
      return {
        topic,
        number,
        model,
        promptVersion,
        inputTokens,
        outputTokens,
        reply: hide(reply),
        uses: fact.turn?.uses.map(({ tool, args, refusal }) => ({ tool, args: hide(args), refusal: hide(refusal) })),
        problems: hide(problems),
      };
    }),
    verbs: verbsFor(run, state, report),
    resolvable: resolvablePaths(run, state, report),
  };
}
