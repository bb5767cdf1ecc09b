import { type Json, toJson } from '../contract/data/json';
import { Errors, SagaError } from '../contract/errors';
import type { Handler } from '../contract/handler';
import { parsePath } from '../contract/manifest/paths';
import type { Notice } from '../ledger/worklist';
import { type Answers, settleWithAnswers } from '../local/answers';
import { LocalDeployment } from '../local/deployment';
import { callHandler } from '../runtime/attempts/call-handler';
import { causeMessage } from '../runtime/core/failures';
import { withFaults } from '../runtime/core/faults';
import type { CallAction, CallRequest } from '../runtime/core/ports';
import { findRun } from '../runtime/core/run';
import { runIdFor } from '../runtime/forward/open';
import { signal } from '../runtime/operate/signals';
import { fixturesFor } from '../simulate/stand-ins/fixtures';
import { standInModel } from '../simulate/stand-ins/model';
import { Stubs } from '../simulate/stand-ins/stubs';
import { checkActions, loadSubject } from '../simulate/subject';
import { type CallPhase, callOf, phaseOf, verdictOn, World } from '../simulate/world';
import type { SpecInput } from '../spec/load';
import { type RunReport, reportOf } from '../view/report';
import { handlersOf } from './test-handlers';
import { answersIn, faultsIn, modelIn, type TestSagaOptions } from './test-options';

/** One attempt of an action, also one that a fault kept from its handler. */
export interface TestCall {
  readonly action: string;
  /** The step's path; for an undo or a mitigation, the path of the step that is undone. */
  readonly step: string;
  readonly phase: CallPhase;
  readonly input: Json;
  readonly key: string;
  readonly attempt: number;
  output?: unknown;
  error?: string;
}

/** The run as `saga run` reports it, and what really happened. */
export interface TestResult extends RunReport {
  readonly report: RunReport;
  readonly calls: readonly TestCall[];
  /** The steps whose effect is or may be still there, oldest first. Counted from the calls, and not from the ledger. */
  readonly effects: readonly string[];
  /** What people were told. */
  readonly notices: readonly Notice[];
  readonly transitions: number;
}

const EXECUTION = 'test';
let testsRun = 0;

function callsInto(world: World, stubs: Stubs, handlers: ReadonlyMap<string, Handler<never>>): CallAction {
  return async (request) => {
    const handler = handlers.get(request.action.name);
    try {
      const output = handler ? await callHandler(handler, request) : stubs.reply(request);
      world.apply(request);
      return output;
    } catch (error) {
      // A step that failed may have acted first; an undo that failed may not have.
      const verdict = verdictOn(callOf(stubs.manifest, request), error);
      if (verdict === 'done' || (verdict === 'unknown' && !request.context.undoing)) world.apply(request);
      throw error;
    }
  };
}

/** Every signal, but for those that are to run out. */
function stubSignals(stubs: Stubs, answers: Answers): Record<string, Json> {
  const expiring = answers.filter(({ answer }) => answer === 'expire').map(({ at }) => parsePath(at).id);
  const steps = stubs.manifest.steps.filter((step) => step.kind === 'signal');
  const coming = steps.filter(({ id }) => !expiring.includes(id) && !expiring.includes('all'));
  return Object.fromEntries(coming.map((step) => [step.signal, stubs.signalData(step.id, step)]));
}

/** Runs one scenario of a saga in this process: its compiled machine and the real runtime, with no real waiting. */
export async function testSaga(spec: SpecInput, options: TestSagaOptions = {}): Promise<TestResult> {
  const saga = loadSubject(spec, options.directory);
  const { manifest } = saga;
  checkActions(manifest, options.actions);
  const faults = faultsIn(manifest, options.faults);
  const answers = answersIn(manifest, options.approvals);
  const input = toJson(options.input === undefined ? {} : options.input);
  const id = await runIdFor(manifest, input, { ...manifest.vars, ...options.vars }, EXECUTION);

  const world = new World(manifest);
  const handlers = await handlersOf(saga, options);
  const stubs = new Stubs(saga, fixturesFor(saga, options.fixtures), (action) => handlers.has(action));
  const faulty = withFaults(callsInto(world, stubs, handlers), faults);
  const calls: TestCall[] = [];
  async function call(request: CallRequest): Promise<unknown> {
    const { step, key, attempt } = request.context;
    const phase = phaseOf(manifest, request);
    const made: TestCall = { action: request.action.name, step, phase, input: request.input, key, attempt };
    calls.push(made);
    try {
      made.output = await faulty(request);
      return made.output;
    } catch (error) {
      made.error = (error as Error | undefined)?.name ?? 'Error';
      throw error;
    }
  }

  const standIn = standInModel({ stubs, run: () => findRun(deployment.ports, id) });
  const deployment: LocalDeployment = new LocalDeployment(
    options.stubs ? { ...saga, manifest: stubs.manifest } : saga,
    {
      call,
      vars: options.vars,
      converse: modelIn(options) ?? (options.stubs ? standIn : undefined),
      // Handlers keep their memory from test to test, so each test has keys of its own.
      scope: `test-${++testsRun}/${manifest.saga}`,
    },
  );
  for (const [name, data] of Object.entries({ ...(options.stubs && stubSignals(stubs, answers)), ...options.signals }))
    await signal(deployment.ports, id, name, data, { by: 'the test', via: 'client' });
  const { data: execution } = deployment.start(input, EXECUTION);
  await deployment.clock.run();
  const opened = deployment.runOf(execution.id);
  if (opened === undefined)
    throw new SagaError(execution.error ?? Errors.executionEnded, causeMessage(execution.cause ?? ''));
  const run = await findRun(deployment.ports, opened);
  await settleWithAnswers(deployment, async () => run, answers);

  const report = await reportOf(run);
  return {
    ...report,
    report,
    calls,
    effects: world.live.map((effect) => effect.path),
    notices: deployment.notices,
    transitions: deployment.executions.reduce((sum, { data }) => sum + data.transitions, 0),
  };
}
