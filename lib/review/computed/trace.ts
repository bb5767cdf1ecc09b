import type { Json } from '../../contract/data/json';
import type { Failure } from '../../contract/errors';
import { parsePath } from '../../contract/manifest/paths';
import type { Leftover } from '../../ledger/facts';
import { type Fault, parseFault } from '../../runtime/core/faults';
import { type TestCall, type TestResult, testSaga } from '../../testing';
import type { RunReport } from '../../view/report';
import { type Design, stepNamed } from '../design';
import { callsAction, canOverlap } from '../outline';
import type { FailureCase } from './cases';

/** What the compiled machine and the runtime did in a case. */
export interface Trace extends FailureCase {
  readonly outcome: RunReport['outcome'];
  readonly failure: Failure | null;
  /** Each of its faults was reached. */
  readonly hasFired: boolean;
  /** Steps that were surely done by then, and those that may have been under way. */
  readonly completed: readonly string[];
  readonly inFlight: readonly string[];
  /** The undos and mitigations that succeeded, in order. */
  readonly undone: readonly { readonly step: string; readonly action: string }[];
  /** The steps whose effect is still there. */
  readonly effects: readonly string[];
  readonly leftovers: readonly Leftover[];
  readonly waitingAt: readonly string[];
  /** Every call in order, with repeats folded. */
  readonly calls: readonly (Pick<TestCall, 'step' | 'action' | 'phase' | 'error'> & { readonly times: number })[];
}

export function approvalsOf({ answers }: FailureCase): Record<string, 'approve' | 'reject' | 'expire'> {
  return { all: 'approve', ...answers };
}

function folded(calls: readonly TestCall[]): Trace['calls'] {
  const rows: (Trace['calls'][number] & { times: number })[] = [];
  for (const { step, action, phase, error } of calls) {
    const last = rows.at(-1);
    if (last?.step === step && last.action === action && last.phase === phase && last.error === error) last.times++;
    else rows.push({ step, action, phase, error, times: 1 });
  }
  return rows;
}

function isAt(name: string, path: string): boolean {
  return name === path || name === parsePath(path).id;
}

function hasFired({ faults, answers = {} }: FailureCase, { calls, steps }: TestResult): boolean {
  const isCalled = ({ step, phase }: Fault): boolean =>
    calls.some((call) => isAt(step, call.step) && (call.phase === 'do') === (phase === 'do'));
  const isRefused = (id: string): boolean =>
    steps.some(({ path, status }) => isAt(id, path) && status !== 'skipped' && status !== 'done');
  return faults.map(parseFault).every(isCalled) && Object.keys(answers).every(isRefused);
}

/** Stubs answer at once, so what may be in flight is read from the saga's shape, and not from this run's timing. */
function progressAtFault(
  design: Design,
  path: string | undefined,
  calls: readonly TestCall[],
): Pick<Trace, 'completed' | 'inFlight'> {
  const failing = path === undefined ? undefined : stepNamed(design, path);
  const overlapping = design.outline.filter(
    (step) => failing && callsAction(step) && !step.fallbackOf && canOverlap(failing, step),
  );
  const faultAt = calls.findIndex((call) => call.error !== undefined && isAt(failing?.id ?? '', call.step));
  const completed = calls.slice(0, faultAt < 0 ? undefined : faultAt).filter((call) => {
    const step = stepNamed(design, call.step);
    // A gate's "no" leaves no failed call to count up to.
    const isEarlier = faultAt >= 0 || !failing || (step !== undefined && step.position <= failing.position);
    return call.phase === 'do' && !call.error && isEarlier && !overlapping.some((each) => each === step);
  });
  return { completed: [...new Set(completed.map(({ step }) => step))], inFlight: overlapping.map(({ id }) => id) };
}

/** Runs one case with stubs for every action, so no handler is loaded or called. */
export async function trace(design: Design, failureCase: FailureCase, input: Json): Promise<Trace> {
  const { faults } = failureCase;
  const result = await testSaga(design.path, { input, faults, approvals: approvalsOf(failureCase), stubs: true });
  const { calls, outcome, failure, effects, leftovers, waiting } = result;
  return {
    ...failureCase,
    outcome,
    failure,
    hasFired: hasFired(failureCase, result),
    ...progressAtFault(design, failure?.step ?? failureCase.step, calls),
    undone: calls
      .filter(({ phase, error }) => (phase === 'undo' || phase === 'mitigate') && !error)
      .map(({ step, action }) => ({ step, action })),
    effects,
    leftovers,
    waitingAt: waiting.map(({ path }) => path),
    calls: folded(calls),
  };
}
