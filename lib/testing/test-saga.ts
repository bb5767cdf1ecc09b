import type { AgentOptions, OutsideAgent } from '../client/outside-agent';
import { type Json, toJson } from '../contract/data/json';
import { parsePath } from '../contract/manifest/paths';
import type { Notice } from '../ledger/lists/work';
import type { Answers } from '../local/answers';
import { withFaults } from '../runtime/core/faults';
import type { CallAction, CallRequest } from '../runtime/core/ports';
import { type CallPhase, endpointOf, phaseOf, verdictOn } from '../simulate/calls/endpoints';
import { hitOn, soughtBy } from '../simulate/calls/finds';
import { bareRequest, isBare, withContext } from '../simulate/calls/wire';
import { everySignal, Harness } from '../simulate/harness';
import { fixturesFor } from '../simulate/stand-ins/fixtures';
import { standInModel } from '../simulate/stand-ins/model';
import { takePlainTurn } from '../simulate/stand-ins/outside-agent';
import { withPlainFinds } from '../simulate/stand-ins/stubbed-finds';
import { Stubs } from '../simulate/stand-ins/stubs';
import { checkActions, loadSubject, type Subject } from '../simulate/subject';
import { isLive, World } from '../simulate/world/world';
import type { SpecInput } from '../spec/load';
import { MaskedRun } from '../view/masked-run';
import type { RunReport } from '../view/report';
import type { SagaEvent } from '../view/run-events';
import { testAgent, type WithHandlers } from './test-agent';
import { handlersOf, type TestHandlers } from './test-handlers';
import { answersIn, faultsIn, modelIn, type TestSagaOptions } from './test-options';
import { loopbackServices } from './test-services';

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
  /** The same run, without the fields that only a test has. */
  readonly report: RunReport;
  /** Each attempt, in the order in which they began. */
  readonly calls: readonly TestCall[];
  /** The steps whose effect is or may be still there, oldest first. Counted from the calls, and not from the ledger. */
  readonly effects: readonly string[];
  /** What people were told. */
  readonly notices: readonly Notice[];
  /** What a deployed run would have sent to its event bus. */
  readonly events: readonly SagaEvent[];
  /** The states that its executions entered. */
  readonly transitions: number;
  /** Those of them that were in Standard executions. */
  readonly billedTransitions: number;
  /** The actions that were called and that a stub answered, or whose callback one did. The test shows nothing of that. */
  readonly stubs: readonly string[];
  /** Likewise, those that a stand-in answered. */
  readonly standIns: readonly string[];
  /** For the test to play an outside agent: what `client.agent(run)` gives. */
  agent(options?: AgentOptions): OutsideAgent;
  /** The result as it is now, after what that agent did. */
  latest(): Promise<TestResult>;
}

let testsRun = 0;

/** A step that threw has given no output, and a stub takes it to have done nothing. */
function stubbedFind(world: World, request: CallRequest): unknown {
  const effect = soughtBy(world, request);
  return effect && isLive(effect) && !effect.isDeclined ? hitOn(effect) : null;
}

function callsInto(
  world: World,
  stubs: Stubs,
  handlers: ReadonlyMap<string, CallAction>,
  services: ReadonlyMap<string, CallAction>,
): CallAction {
  return async (request) => {
    const handler = handlers.get(request.action.name);
    const real = handler ?? services.get(request.action.name);
    if (!real && request.ref.phase === 'find') return stubbedFind(world, request);
    const endpoint = endpointOf(stubs.manifest, request);
    const sent = endpoint && !handler && isBare(request) ? await bareRequest(request, endpoint) : withContext(request);
    try {
      const output = real ? await real(request) : stubs.reply(request);
      if (endpoint?.isUndo) world.undo(endpoint, sent);
      else if (endpoint) Object.assign(world.make(endpoint, sent, output), { answer: output, isDeclined: false });
      return output;
    } catch (error) {
      // An undo that failed may not have acted. A step that failed may have, and yet not have replaced an earlier one.
      const verdict = verdictOn(endpoint?.call, error);
      if (endpoint?.isUndo && verdict === 'done') world.undo(endpoint, sent);
      else if (endpoint && !endpoint.isUndo && verdict !== 'rejected')
        world.make(endpoint, sent, null).isDeclined = true;
      throw error;
    }
  };
}

/** Every signal, but for those that are to run out. */
function stubSignals(stubs: Stubs, answers: Answers): Record<string, Json> {
  const expiring = answers.filter(({ answer }) => answer === 'expire').map(({ at }) => parsePath(at).id);
  const isComing = (id: string): boolean => !expiring.includes(id) && !expiring.includes('all');
  return everySignal(stubs.manifest, (step) => (isComing(step.id) ? stubs.signalData(step.id, step) : undefined));
}

/** Runs a saga once in this process: its compiled machine and the real runtime, with no real waiting. */
export async function testSaga(spec: SpecInput, options: TestSagaOptions = {}): Promise<TestResult> {
  const saga = loadSubject(spec, options.directory);
  const { manifest } = saga;
  checkActions(manifest, options.actions);
  const services = await loopbackServices(manifest, options);
  const open = (): Promise<TestHandlers> => handlersOf(saga, options, (action) => services.has(action));
  const handlers = await open();
  const calls = new Map(handlers.calls);
  let last: Promise<unknown> = Promise.resolve();
  // Nothing stays open between an agent's messages, since a test need not end its run. They take turns.
  const withHandlers: WithHandlers = (work) => {
    const turn = last.then(open).then((opened) => {
      for (const [action, call] of opened.calls) calls.set(action, call);
      return work().finally(opened.close);
    });
    last = turn.catch(() => {});
    return turn;
  };
  return play(saga, options, { ...handlers, calls, withHandlers }, services).finally(handlers.close);
}

async function play(
  saga: Subject,
  options: TestSagaOptions,
  handlers: TestHandlers & { readonly withHandlers: WithHandlers },
  services: ReadonlyMap<string, CallAction>,
): Promise<TestResult> {
  const { manifest } = saga;
  const faults = faultsIn(manifest, options.faults);
  const answers = answersIn(manifest, options.approvals);
  const input = toJson(options.input === undefined ? {} : options.input);

  const world = new World(manifest);
  const isReal = (action: string): boolean => handlers.calls.has(action) || services.has(action);
  const stubs = new Stubs(saga, fixturesFor(saga, options.fixtures), isReal, 'as-given');
  const faulty = withFaults(callsInto(world, stubs, handlers.calls, services), faults);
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

  const stubbedCallbacks = new Set<string>();
  function calledBack(request: CallRequest, returned: unknown): unknown {
    stubbedCallbacks.add(request.action.name);
    return isReal(request.action.name) ? stubs.reply(request) : returned;
  }

  const played = options.stubs ? stubs.manifest : withPlainFinds(manifest, (step) => stubs.hasRealFind(step));
  const standIn = standInModel({ stubs, run: () => harness.run() });
  const harness: Harness = new Harness(
    { ...saga, manifest: played },
    {
      call,
      calledBack,
      outsideAgent: options.stubs ? (run, gate) => takePlainTurn({ stubs }, run, gate) : undefined,
      vars: options.vars,
      converse: modelIn(options) ?? (options.stubs ? standIn : undefined),
      // Handlers keep their memory from test to test, so each test has keys of its own.
      scope: `test-${++testsRun}/${manifest.saga}`,
    },
  );
  const signals = { ...(options.stubs && stubSignals(stubs, answers)), ...options.signals };
  await harness.play({ execution: 'test', input, signals, answers, by: 'the test' });

  async function latest(): Promise<TestResult> {
    const run = await MaskedRun.read(await harness.run());
    const report = run.report();
    // A call that threw may have acted, until a find has shown that it did not.
    const refuted = report.steps
      .filter((row) => row.settledByFind && row.status === 'not-done')
      .map(({ path }) => path);
    const effects = world.live.filter(({ path, isDeclined }) => !(isDeclined && refuted.includes(path)));
    const called = [...new Set(calls.map(({ action }) => action))];
    const result = {
      ...report,
      report,
      calls: [...calls],
      effects: effects.map((effect) => effect.path),
      notices: [...harness.deployment.notices],
      events: run.events(),
      ...harness.transitions,
      stubs: called.filter((action) => !isReal(action) || stubbedCallbacks.has(action)),
      standIns: called.filter((action) => handlers.standIns.includes(action)),
    };
    const agent: TestResult['agent'] = (given) => testAgent(harness, report.run, handlers.withHandlers, given);
    // Not enumerable, so that a result can still be compared, cloned and kept as a snapshot.
    return Object.defineProperties(result, { agent: { value: agent }, latest: { value: latest } }) as typeof result &
      TestResult;
  }
  return latest();
}
