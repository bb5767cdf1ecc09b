import type { Json, JsonObject } from '../contract/data/json';
import { misuse } from '../contract/errors';
import { Functions } from '../contract/events';
import { firstFailure, type RunState } from '../ledger/fold';
import { VirtualClock } from '../local/engine/clock';
import { scriptedConverse } from '../model/scripted';
import type { Situation } from '../planner/briefing';
import { type Fault, withFaults } from '../runtime/core/faults';
import type { CallAction } from '../runtime/core/ports';
import { authoredPlan } from '../runtime/protocol/authored-plan';
import { hitOn } from '../simulate/calls/finds';
import { everySignal, Harness } from '../simulate/harness';
import { openSetup, type SetupOptions } from '../simulate/setup';
import { START_MS } from '../simulate/stage';
import { standInModel } from '../simulate/stand-ins/model';
import { takePlainTurn } from '../simulate/stand-ins/outside-agent';
import type { SpecInput } from '../spec/load';

export interface Rehearsal extends Pick<SetupOptions, 'input' | 'vars' | 'fixtures' | 'script' | 'directory'> {
  readonly faults: readonly Fault[];
  /** The decisions of a first round. With these, the run is as the planner of a second round would find it. */
  readonly earlier?: readonly JsonObject[];
  /** Actions that a deploy has removed since the run opened. */
  readonly removed?: readonly string[];
}

/** Fixed, as the clock is, so that one rehearsal always gives one prompt. */
const EXECUTION = 'preview';

/** Runs the compiled machine on stubs, approving every gate, and returns the run as its planner would find it. */
export async function rehearse(
  spec: SpecInput,
  { faults, earlier, removed = [], ...options }: Rehearsal,
): Promise<Situation> {
  const { subject: saga, stubs, input, vars, close } = await openSetup(spec, options);
  // No real handler was asked for, so there is none to keep open.
  await close();
  const { manifest } = saga;
  let state: RunState | undefined;
  const live = new Map<string, Json>();
  const call: CallAction = async ({ context: { step, key, undoing }, action, ref }) => {
    if (ref.phase === 'find') return live.has(key) ? hitOn({ answer: live.get(key), isDeclined: false }) : null;
    const output = stubs.output(step, action.name);
    if (undoing) live.delete(undoing.key);
    else live.set(key, output);
    return output;
  };
  const harness: Harness = new Harness(
    { ...saga, manifest: stubs.manifest },
    {
      outsideAgent: (run, gate) => takePlainTurn({ stubs, script: options.script }, run, gate),
      call: withFaults(call, faults),
      converse: earlier && scriptedConverse([{ decisions: [...earlier] }]),
      agentConverse: standInModel({ stubs, script: options.script, run: () => harness.run() }),
      clock: new VirtualClock(() => START_MS),
      vars,
      intercept: async ({ functionName }, invoke) => {
        const result = await invoke();
        if (functionName === Functions.planner) state ??= await (await harness.run()).ledger.read();
        return result;
      },
    },
  );
  const signals = everySignal(manifest, (step) => stubs.signalData(step.id, step));
  const answers = [
    { at: 'all', answer: 'approve' },
    { at: 'all', answer: 'rollback' },
  ] as const;
  const run = await harness.play({ execution: EXECUTION, input, signals, answers, by: 'the preview' });
  if (earlier && state) state = await run.ledger.read();
  const failure = state && firstFailure(state);
  if (!state || !failure) {
    const steps = faults.map(({ step }) => `"${step}"`).join(' and ');
    throw misuse(
      `A failure of ${steps} leads to no rollback: the step is not reached, is skipped, or is past the pivot. Fail another step, or change the input.`,
    );
  }
  const deployed = { ...manifest, actions: manifest.actions.filter(({ name }) => !removed.includes(name)) };
  return {
    run: run.ref.id,
    manifest,
    deployed,
    state,
    failure,
    authored: authoredPlan(manifest, deployed, state),
  };
}
