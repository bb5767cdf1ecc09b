import { resolve } from 'node:path';
import { Errors, messageOf, SagaError } from '../contract/errors';
import type { Handler } from '../contract/handler';
import { type Json, own, toJson } from '../contract/json';
import type { Action } from '../contract/manifest';
import type { Notice } from '../ledger/worklist';
import { settleWithAnswers } from '../local/answers';
import { LocalDeployment } from '../local/deployment';
import { importHandler } from '../local/import-handlers';
import { scriptedModel } from '../local/scripted-model';
import { callHandler } from '../runtime/call-handler';
import { causeMessage } from '../runtime/failures';
import { withFaults } from '../runtime/faults';
import { runIdFor } from '../runtime/open';
import { signal } from '../runtime/operations';
import type { CallAction, CallRequest } from '../runtime/ports';
import { type RunReport, reportOf } from '../runtime/report';
import { findRun } from '../runtime/run';
import { sampleOf } from '../simulate/sample';
import { checkActions, loadSubject, type Subject } from '../simulate/subject';
import { type CallPhase, callOf, phaseOf, verdictOn, World } from '../simulate/world';
import type { SpecInput } from '../spec/load';
import { answersIn, faultsIn, type TestSagaOptions } from './test-options';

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

async function handlerFor(saga: Subject, { name, target }: Action, options: TestSagaOptions): Promise<Handler<never>> {
  const given = own(options.actions, name);
  if (given) return given;
  if (target.kind === 'handler') {
    const path = resolve(saga.directory, target.module);
    return importHandler(path, target.export).catch((error) => {
      throw new SagaError('Saga.UnusableHandler', `Cannot load ${path}. ${messageOf(error)}`);
    });
  }
  return (_input, context) => ('failure' in context ? true : sampleOf(saga.outputSchemas.get(name) ?? {}));
}

async function callsInto(world: World, saga: Subject, options: TestSagaOptions): Promise<CallAction> {
  const handlers = new Map<string, Handler<never>>();
  for (const action of saga.manifest.actions) handlers.set(action.name, await handlerFor(saga, action, options));
  return async (request) => {
    try {
      const output = await callHandler(handlers.get(request.action.name) as Handler<never>, request);
      world.apply(request);
      return output;
    } catch (error) {
      // A step that failed may have acted first; an undo that failed may not have.
      const verdict = verdictOn(callOf(saga.manifest, request), error);
      if (verdict === 'done' || (verdict === 'unknown' && !request.context.undoing)) world.apply(request);
      throw error;
    }
  };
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
  const faulty = withFaults(await callsInto(world, saga, options), faults);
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

  const deployment = new LocalDeployment(saga, {
    call,
    vars: options.vars,
    converse: options.model === undefined ? undefined : scriptedModel(options.model),
    // Handlers keep their memory from test to test, so each test has keys of its own.
    scope: `test-${++testsRun}/${manifest.saga}`,
  });
  for (const [name, data] of Object.entries(options.signals ?? {}))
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
