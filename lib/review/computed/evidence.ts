import { counted } from '../../contract/data/counted';
import { groupedBy } from '../../contract/data/grouped';
import type { Json } from '../../contract/data/json';
import { messageOf, SagaError } from '../../contract/errors';
import { isHighRisk } from '../../contract/manifest/lookup';
import { parsePath } from '../../contract/manifest/paths';
import { type Simulation, simulate } from '../../simulate/simulate';
import { type Invariant, PROMISES } from '../../simulate/trace';
import { NEVER_RAN } from '../../simulate/warnings';
import { shellWord } from '../../view/commands';
import { basisOf, type Design, locationOf } from '../design';
import type { Finding } from '../finding';
import { type FailureCase, failuresOf, NO_FAULT, withFailingUndo } from './cases';
import { inputsFor, type SampleInput } from './sample-input';
import { type Trace, trace } from './trace';

export interface SimulationSummary {
  readonly input: string;
  readonly scenarios: number;
  readonly isExhaustive: boolean;
  readonly outcomes: Simulation['outcomes'];
  readonly violations: readonly { readonly invariant: string; readonly scenario: string; readonly message: string }[];
}

/** What running the saga has shown. */
export interface Evidence {
  readonly input?: SampleInput;
  /** The users' own inputs that were tried, whose sensitive values a message may quote. */
  readonly realInputs: Json[];
  readonly traces: readonly Trace[];
  readonly simulation: SimulationSummary | null;
  readonly findings: readonly Finding[];
  readonly notes: readonly string[];
}

/** A review stays quick; `saga simulate` goes through everything. */
const TRACED_STEPS = 24;
const SIMULATED = { low: 300, medium: 600, high: 1200, critical: 2400 } as const;
/** A run with more calls than this gets fewer scenarios, in proportion. */
const USUAL_CALLS = 10;

function testingFinding(
  design: Design,
  rule: string,
  subject: string,
  rest: Pick<Finding, 'priority' | 'steps' | 'description' | 'recommendation'>,
): Finding {
  const { steps } = rest;
  return {
    id: `${rule}:${subject}`,
    rule,
    source: 'computed',
    category: 'TESTING',
    location: locationOf(design, steps),
    basis: basisOf(design, steps),
    ...rest,
  };
}

/** The first input with which the saga commits, or else why none did. */
async function usableInput(
  design: Design,
  inputs: readonly SampleInput[],
  isGiven: boolean,
): Promise<{ input: SampleInput; clean: Trace } | string> {
  const problems: string[] = [];
  for (const input of inputs) {
    try {
      const clean = await trace(design, NO_FAULT, input.value);
      if (clean.outcome === 'committed') return { input, clean };
      const { step, error, message } = clean.failure ?? {};
      problems.push(
        `With ${input.origin} and no fault, the run ends ${clean.outcome}${error ? ` (${step ?? 'the run'}: ${error}: ${message})` : ''}.`,
      );
    } catch (error) {
      if (isGiven || !(error instanceof SagaError)) throw error;
      problems.push(`The run does not start with ${input.origin}: ${messageOf(error)}`);
    }
  }
  return problems.join(' ');
}

/** Evenly spread, the first and the last included. */
function spread<T>(items: readonly T[], most: number): T[] {
  if (items.length <= most) return [...items];
  return Array.from({ length: most }, (_, at) => items[Math.round((at * (items.length - 1)) / (most - 1))] as T);
}

async function traceFailures(design: Design, input: Json, clean: Trace, notes: string[]): Promise<Trace[]> {
  const fallible = design.outline.filter((step) => failuresOf(step).length > 0);
  const steps = spread(fallible, TRACED_STEPS);
  if (steps.length < fallible.length)
    notes.push(`Failures were traced for ${steps.length} of ${fallible.length} steps, evenly spread.`);
  const traces: Trace[] = [];
  async function add(failureCase: FailureCase): Promise<void> {
    const traced = await trace(design, failureCase, input);
    if (traced.hasFired) traces.push(traced);
  }
  // A loop fails at its last item, so that the earlier ones have to be undone.
  const lastPaths = new Map(clean.calls.map(({ step: path }) => [parsePath(path).id, path]));
  for (const step of steps)
    for (const failureCase of failuresOf(step, step.kind === 'tool' ? step.id : lastPaths.get(step.id)))
      await add(failureCase);
  const single = [...traces];
  for (const step of steps) {
    const causes = single.filter(({ undone }) => undone.some((each) => parsePath(each.step).id === step.id));
    const ordered = [
      ...causes.filter((cause) => cause.step !== step.id),
      ...causes.filter((cause) => cause.step === step.id),
    ];
    // A critical saga gets each undo's failure from three causes, and not just the nearest.
    for (const { title, kind, faults, answers } of design.risk === 'critical'
      ? spread(ordered, 3)
      : ordered.slice(0, 1))
      await add(withFailingUndo({ title, kind, faults, answers }, step));
  }
  const unreached = steps.filter(({ id }) => !single.some(({ step }) => step === id)).map(({ id }) => id);
  if (unreached.length > 0) notes.push(`No traced failure reaches ${unreached.join(', ')}. Give an --input that does.`);
  return traces;
}

function usualBudget({ risk }: Design, clean: Trace): number {
  return Math.ceil(SIMULATED[risk] / Math.max(1, clean.calls.length / USUAL_CALLS));
}

async function simulated(
  design: Design,
  input: SampleInput,
  budget: number,
  notes: string[],
): Promise<SimulationSummary> {
  const { scenarios, outcomes, violations, sampling, warnings } = await simulate(design.path, {
    input: input.value,
    budget,
  });
  notes.push(...warnings.filter((warning) => warning.startsWith(NEVER_RAN)));
  return {
    input: input.origin,
    scenarios,
    isExhaustive: sampling.isExhaustive,
    outcomes,
    violations: violations.map(({ invariant, scenario, message }) => ({ invariant, scenario, message })),
  };
}

/** An input that was given may hold secrets, and a finding is logged. */
function replayCommand(design: Design, { path, isMadeUp, value }: SampleInput, scenario: string): string {
  const input = path ? shellWord(`@${path}`) : isMadeUp ? shellWord(JSON.stringify(value)) : 'THE_SAME_INPUT';
  return `saga simulate ${shellWord(design.path)} --input ${input} --replay ${shellWord(scenario)}`;
}

function violationFindings(design: Design, input: SampleInput, { violations }: SimulationSummary): Finding[] {
  return [...groupedBy(violations, ({ invariant }) => invariant)].map(([invariant, [first, ...others]]) =>
    testingFinding(design, 'simulation', invariant, {
      priority: invariant === 'rto' ? 'HIGH' : 'CRITICAL',
      steps: [],
      description: `The simulation breaks ${invariant} (${PROMISES[invariant as Invariant]}) in "${first.scenario}"${others.length > 0 ? ` and in ${counted(others.length, 'other way')}` : ''}: ${first.message}`,
      recommendation: `Mend its cause. For the timeline, run: ${replayCommand(design, input, first.scenario)}`,
    }),
  );
}

export async function gatherEvidence(design: Design, given: Json | undefined, budget?: number): Promise<Evidence> {
  const inputs = design.file && design.saga ? inputsFor(design.file, given) : [];
  const realInputs = [given ?? null, ...inputs.filter(({ isMadeUp }) => !isMadeUp).map(({ value }) => value)];
  const none = { realInputs, traces: [], simulation: null, findings: [] };
  if (!design.saga) {
    const why = design.kind === 'prose' ? 'A design in prose cannot be run' : 'The draft does not compile';
    return { ...none, notes: [`${why}, so nothing was simulated.`] };
  }
  const usable = await usableInput(design, inputs, given !== undefined);
  if (typeof usable === 'string') {
    const finding = testingFinding(design, 'not-simulated', 'saga', {
      priority: isHighRisk(design.risk) ? 'HIGH' : 'MEDIUM',
      steps: [],
      description: `No failure could be simulated. ${usable}`,
      recommendation:
        "Put an input that commits in input.json beside the saga, and the steps' outputs in fixtures.json.",
    });
    return { ...none, findings: [finding], notes: [] };
  }
  const { input, clean } = usable;
  const notes: string[] = [];
  const traces = [clean, ...(await traceFailures(design, input.value, clean, notes))];
  const simulation = await simulated(design, input, budget ?? usualBudget(design, clean), notes);
  return { input, realInputs, traces, simulation, findings: violationFindings(design, input, simulation), notes };
}
