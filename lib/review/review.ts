import type { Json } from '../contract/data/json';
import { misuse } from '../contract/errors';
import type { Manifest, Risk } from '../contract/manifest/manifest';
import { askedCase, caseIn } from './computed/cases';
import { type Evidence, gatherEvidence, type SimulationSummary } from './computed/evidence';
import { failureAnalysisOf } from './computed/failure-analysis';
import { flowReviewOf } from './computed/flow-review';
import { recoveryPlanOf } from './computed/recovery-plan';
import { ruleFindings } from './computed/rule-findings';
import type { SampleInput } from './computed/sample-input';
import { type Trace, trace } from './computed/trace';
import { readDecisions } from './decisions-file';
import { basisOf, type Design, loadDesign, shortHash } from './design';
import { byPriority, type Finding, highestRisk } from './finding';
import { applyGate, type Gate } from './gate';
import { appendToLog, DEFAULT_STATE, loggedName, readLog } from './log';
import { type ContextDocument, maskingFor } from './model/briefing';
import { type Consultation, consult, type ModelSettings, type TaskReport } from './model/consult';
import { modelFindings, type Parts, withModel } from './model/merge';
import { promptValues } from './model/prompt-values';

const DEFAULT_MODEL = 'global.anthropic.claude-sonnet-5-5';

export interface ReviewOptions {
  /** @default input.json beside the saga, or else one that is made up */
  readonly input?: Json;
  /** How many scenarios to simulate. @default by the saga's risk and length */
  readonly budget?: number;
  /** A failure to trace: faults as `--fail` takes them, or words for the model. */
  readonly scenario?: string;
  readonly documents?: readonly ContextDocument[];
  /** @default no model; `model` defaults to the saga's planner's */
  readonly bedrock?: Omit<ModelSettings, 'model'> & { readonly model?: string };
  /** @default from the saga's `context` or `escalation` */
  readonly team?: string;
  /** Where the log and the model's answers are kept. @default .saga */
  readonly state?: string;
  readonly nowMs?: number;
}

export interface Review extends Gate, Parts {
  readonly file: string;
  readonly saga: string;
  readonly kind: Design['kind'];
  readonly version: string;
  readonly team: string | null;
  /** As declared; for prose, as the model assessed it. */
  readonly risk: Risk;
  /** Of all that a model is asked about: the saga, the failure to trace and the documents. */
  readonly inputHash: string;
  readonly model: { readonly id: string; readonly tasks: readonly TaskReport[] } | null;
  readonly simulation: SimulationSummary | null;
  readonly scenario: Trace | null;
  /** A design in prose that no model has read as it is now. */
  readonly isUnreviewed?: boolean;
  /** What was left out, and why. */
  readonly notes: readonly string[];
}

/** A review, with what its diagram and its tests are made from. */
export interface Reviewed {
  readonly review: Review;
  readonly manifest?: Manifest;
  readonly input?: SampleInput;
  readonly traces: readonly Trace[];
  /** Test cases of the model's that name no fault to inject. */
  readonly untraced: readonly string[];
}

const MAX_MODEL_TRACES = 20;

/** The model's test cases, run where they name faults, so that a test expects what really happens. */
async function traceProposed(
  design: Design,
  { input }: Evidence,
  { analysis }: Consultation,
): Promise<Pick<Reviewed, 'traces' | 'untraced'>> {
  const [traces, untraced]: [Trace[], string[]] = [[], []];
  for (const { scenario_name: title, failure_injection_point: point } of analysis?.test_scenarios ?? []) {
    const proposed = traces.length < MAX_MODEL_TRACES ? caseIn(design, point) : undefined;
    const traced =
      input &&
      proposed &&
      (await trace(design, { ...proposed, title: `${title} (proposed by the model)` }, input.value));
    if (traced?.hasFired) traces.push(traced);
    else untraced.push(`${title}: ${point}`);
  }
  return { traces, untraced };
}

async function examine(design: Design, options: ReviewOptions, carried: readonly Finding[] = []): Promise<Reviewed> {
  const { documents = [], state = DEFAULT_STATE, bedrock, nowMs = Date.now() } = options;
  const decisions = readDecisions(design.path);
  const wanted = design.saga && options.scenario && askedCase(design, options.scenario, bedrock !== undefined);
  const evidence = await gatherEvidence(design, options.input, options.budget);
  const asked = wanted && evidence.input ? await trace(design, wanted, evidence.input.value) : null;
  const masking = maskingFor(design, evidence.realInputs);
  const findings = [...ruleFindings(design), ...evidence.findings]
    .map((finding) => ({ ...finding, description: masking.hide(finding.description) }))
    .sort(byPriority);
  const failure_analysis = failureAnalysisOf(design, findings, evidence.traces);
  const known: Parts = {
    flow_review: flowReviewOf(design, findings, evidence.traces, failure_analysis),
    failure_analysis,
    recovery_plan: recoveryPlanOf(design, evidence.traces),
  };

  const inputHash = shortHash([design.version, options.scenario, documents], 32);
  const model = bedrock?.model ?? design.file?.spec.planner?.model ?? DEFAULT_MODEL;
  const scenario = options.scenario === undefined ? null : { asked: options.scenario, traced: asked };
  const values =
    bedrock &&
    promptValues(design, masking, { ...known, findings }, { documents, scenario, simulation: evidence.simulation });
  const facts = { design, documents, analysis: failure_analysis.analysis };
  const consulted =
    bedrock && values ? await consult({ facts, values, inputHash, state }, { ...bedrock, model }) : { tasks: [] };
  const parts = withModel(design, known, consulted);
  const proposed = await traceProposed(design, evidence, consulted);

  const risk =
    design.kind === 'prose'
      ? highestRisk(parts.flow_review.overall_risk_assessment, parts.failure_analysis.risk_summary.overall_risk_level)
      : design.risk;
  const all = [...findings, ...modelFindings(design, consulted), ...carried].sort(byPriority);
  const notes = [
    ...evidence.notes,
    ...(options.scenario !== undefined && !asked
      ? [`The failure was not run${bedrock ? '; only the model has traced it' : ''}.`]
      : []),
    ...(asked && !asked.hasFired
      ? [
          'The run never comes to one of the faults that were asked for. An undo fails only if another fault starts a rollback.',
        ]
      : []),
    ...(documents.length > 0 && !bedrock ? ['Only a model reads the documents. Add --bedrock.'] : []),
  ];
  const { path: file, name: saga, kind, version } = design;
  const review: Review = {
    ...{ file, saga, kind, version, team: options.team ?? design.team, risk, inputHash },
    ...applyGate({ risk, version }, all, decisions, nowMs),
    ...parts,
    model: bedrock ? { id: model, tasks: consulted.tasks } : null,
    simulation: evidence.simulation && masking.hide(evidence.simulation),
    scenario: asked,
    notes,
  };
  const traces = [...evidence.traces, ...(asked?.hasFired ? [asked] : []), ...proposed.traces];
  return { review, manifest: design.saga?.manifest, input: evidence.input, traces, untraced: proposed.untraced };
}

/** Reviews a saga, a draft or a design in prose, and logs the review. */
export async function reviewFile(path: string, options: ReviewOptions = {}): Promise<Reviewed> {
  const { state = DEFAULT_STATE, nowMs = Date.now() } = options;
  const design = loadDesign(path);
  if (design.kind === 'prose' && !options.bedrock)
    throw misuse(`${path} is prose, which only a model can review. Add --bedrock.`);
  if (design.kind === 'prose' && !design.text?.trim()) throw misuse(`${path} is empty. Describe the design in it.`);
  const reviewed = await examine(design, options);
  const { saga, kind, version, team, risk, inputHash, model, passed, blockers, signOff, findings } = reviewed.review;
  const tasks = model?.tasks ?? [];
  appendToLog(state, {
    ...{
      format: 1,
      at: new Date(nowMs).toISOString(),
      file: loggedName(state, path),
      saga,
      kind,
      version,
      team,
      risk,
      inputHash,
    },
    model: model?.id ?? null,
    hasModelFindings:
      model !== null && tasks.every(({ task, status }) => status === 'valid' || task === 'recovery-plan'),
    validationFailures: tasks.flatMap(({ task, calls }) =>
      calls.flatMap(({ problems }) => problems.map((problem) => `${task}: ${problem}`)),
    ),
    calls: tasks.flatMap(({ cached, calls }) => (cached ? [] : calls)),
    decision: passed ? 'passed' : 'blocked',
    blockers: [...blockers],
    signOff: signOff.status,
    findings: findings.map(({ decision: _decision, steps, cites, ...finding }) => ({
      ...finding,
      steps: [...steps],
      cites: cites && [...cites],
    })),
  });
  return reviewed;
}

export interface StandingOptions extends Pick<ReviewOptions, 'input' | 'budget' | 'state' | 'nowMs'> {
  /** The findings of a review made elsewhere, such as in CI, in place of the last logged ones. */
  readonly reported?: readonly Finding[];
}

/**
 * Where a saga stands now, for deciding its findings. It asks no model and logs nothing. What a model found in the
 * last review is included, so long as the steps concerned are the same.
 */
export async function currentReview(path: string, options: StandingOptions = {}): Promise<Review> {
  const { state = DEFAULT_STATE } = options;
  const design = loadDesign(path);
  const last = readLog(state).entries.findLast(
    (entry) => entry.file === loggedName(state, path) && entry.model !== null,
  );
  const carried = (options.reported ?? last?.findings ?? []).filter(
    ({ source, rule, steps, basis }) =>
      (source === 'model' || rule === 'no-model-answer') && basis === basisOf(design, steps),
  );
  const risk = design.kind === 'prose' && last?.version === design.version ? last.risk : design.risk;
  const { review } = await examine(design, options, carried);
  const isUnreviewed = design.kind === 'prose' && !options.reported && last?.version !== design.version;
  const standing = { ...review, risk, ...(isUnreviewed && { isUnreviewed }) };
  return { ...standing, ...applyGate(standing, review.findings, readDecisions(path), options.nowMs ?? Date.now()) };
}
