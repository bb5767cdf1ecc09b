import { byteSize } from '../contract/data/json';
import { SagaError } from '../contract/errors';
import { parsePath } from '../contract/manifest/paths';
import { saveManifest } from '../ledger/manifests';
import type { Deployed } from '../local/deployment';
import type { CallAction } from '../runtime/core/ports';
import { everySignal, Harness } from '../simulate/harness';
import { withPlainFinds } from '../simulate/stand-ins/stubbed-finds';
import { reportOf } from '../view/report';
import { diligentAgent, diligentTurn } from './diligent-agents';
import { MeteredStore } from './metered-store';
import { typicalInput } from './typical';
import { WeighedStore } from './weighed-store';

/** What one run uses. */
export interface Usage {
  readonly outcome: string;
  /** States entered. */
  readonly transitions: number;
  /** Those of them that were in Standard executions. */
  readonly billedTransitions: number;
  /** What an Express execution spent its time on. */
  readonly express?: { readonly actionCalls: number; readonly roundTrips: number; readonly waitedMs: number };
  /** In Standard executions, where Step Functions bills each as one more transition. */
  readonly retries: number;
  readonly lambdaRequests: number;
  readonly actionCalls: number;
  readonly roundTrips: number;
  readonly writeUnits: number;
  readonly readUnits: number;
  /** What stays in the ledger. */
  readonly storedBytes: number;
  /** Of the lines that the runtime logs. */
  readonly loggedBytes: number;
  /** Metrics, and what Step Functions logs: each event of a Standard execution, and each failure in an Express one. */
  readonly loggedEvents: number;
}

/** Every attempt of this step throws this error. */
export interface Failing {
  readonly step: string;
  readonly error: string;
}

/** As long as a real one, because every item's key holds it. */
const RUN = '00000000-0000-4000-8000-000000000000';

/** Runs the compiled machine once, with warm functions, and counts. */
export async function measure(saga: Deployed, failing?: Failing): Promise<Usage> {
  const store = new WeighedStore();
  const metered = new MeteredStore(store);
  const taskStates = new Set<string>();
  let lambdaRequests = 0;
  let standardRequests = 0;
  let actionCalls = 0;
  let loggedBytes = 0;
  let loggedEvents = 0;
  let express: Usage['express'];
  const call: CallAction = async ({ context, ref }) => {
    actionCalls++;
    // The failing step never lands, and every undo works.
    if (ref.phase === 'find') return null;
    if (!context.undoing && parsePath(context.step).id === failing?.step)
      throw new SagaError(failing.error, 'Injected fault.');
    return true;
  };
  const harness: Harness = new Harness(
    { ...saga, manifest: withPlainFinds(saga.manifest, () => false) },
    {
      store,
      call,
      converse: diligentAgent(saga.manifest),
      outsideAgent: async (run, gate) => {
        const requests = await diligentTurn(run, gate, metered, failing?.step);
        lambdaRequests += requests;
      },
      random: () => 0.5,
      log: (entry) => {
        loggedBytes += byteSize(entry);
      },
      metric: () => loggedEvents++,
      onEnd: ({ data }) => {
        if (!data.isExpress) return;
        if (data.status !== 'SUCCEEDED') loggedEvents++;
        express = { actionCalls, roundTrips: metered.used.roundTrips, waitedMs: harness.deployment.clock.skippedMs };
      },
      intercept: ({ task }, invoke) => {
        lambdaRequests++;
        if (!task.execution.data.isExpress) standardRequests++;
        taskStates.add(task.state);
        return invoke({ ...harness.deployment.ports, store: metered }).catch((error) => {
          if (task.execution.data.isExpress) loggedEvents++;
          throw error;
        });
      },
    },
  );
  const { deployment } = harness;
  await saveManifest(metered, deployment.ports.scope, saga.manifest);
  metered.used = { roundTrips: 0, writeUnits: 0, readUnits: 0 };
  const bytesBefore = store.bytes;
  const input = typicalInput(saga.manifest);
  const signals = everySignal(saga.manifest, () => ({}));
  const answers = [{ at: 'all', answer: 'approve' }] as const;
  const run = await harness.play({ execution: RUN, input, signals, answers, by: 'saga cost' });

  const executions = deployment.executions.flatMap(({ data }) => (data.isExpress ? [] : data));
  const tasksEntered = executions.flatMap(({ entered }) => [...taskStates].map((state) => entered[state] ?? 0));
  return {
    outcome: (await reportOf(run)).outcome,
    ...harness.transitions,
    express,
    retries: tasksEntered.reduce((left, count) => left - count, standardRequests),
    lambdaRequests,
    actionCalls,
    ...metered.used,
    storedBytes: store.bytes - bytesBefore,
    loggedBytes,
    loggedEvents: executions.reduce((sum, { historyEvents }) => sum + historyEvents, loggedEvents),
  };
}
