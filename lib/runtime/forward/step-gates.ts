import { byteSize } from '../../contract/data/json';
import { stepKey } from '../../contract/data/keys';
import { personOf } from '../../contract/data/person';
import { Errors, StepFailed } from '../../contract/errors';
import type { ControlEvent, Cursor } from '../../contract/events';
import { MAX_CARRIED_BYTES, MAX_VALUE_BYTES } from '../../contract/limits';
import { stepOf } from '../../contract/manifest/lookup';
import type { ActionStep, Approval, SignalStep } from '../../contract/manifest/manifest';
import { pathOf } from '../../contract/manifest/paths';
import { gateId } from '../../ledger/fact-keys';
import type { GateId, GateOpened } from '../../ledger/facts';
import type { StepState } from '../../ledger/fold';
import { handOver } from '../attempts/handover';
import { blaming, stepFailed } from '../core/failures';
import type { Runtime } from '../core/ports';
import { openingOf, type Run, runOf } from '../core/run';
import { RUNTIME, refusalIn, waitAtGate } from '../gates/gates';
import { generationOf, lastCalled, takeOf } from '../protocol/effects';
import { failIfSealed, isPastPivot } from '../protocol/fences';
import { leaveStep, skipStep } from '../protocol/transitions/steps';
import { outputOf } from '../values/outputs';
import { Variables } from '../values/variables';
import { failedCheck } from './next-move';

/** A gate never outlasts the deadline, which stops counting once a pivot has happened. */
export async function gateExpiresAtMs(run: Run, timeoutMs: number): Promise<number> {
  const [ownMs, { deadlineAtMs }] = [run.ports.now() + timeoutMs, run.ref];
  return deadlineAtMs === null || ownMs <= deadlineAtMs || (await isPastPivot(run)) ? ownMs : deadlineAtMs;
}

/** The token state before a gated step, or of a signal. */
export async function openStepGate(
  ports: Runtime,
  event: Extract<ControlEvent, { op: 'approve' | 'signal' }>,
): Promise<void> {
  const run = await runOf(ports, event.at.run);
  const step = stepOf<ActionStep | SignalStep>(run.manifest, event.step);
  const variables = new Variables(run, step, event.at.items, event.at.known);
  const path = pathOf(step, variables.indices);
  const state = await run.ledger.readStep(path);
  failIfSealed(state);
  // An escalation is no proof that "when" held: it may be what failed.
  const hasAsked = [...state.gates.values()].some(({ opened }) => opened?.kind !== 'escalation');
  await blaming(path, async () => {
    if (!hasAsked && (state.skipped || !(await variables.holds(step.when)))) {
      await skipStep(run, path);
      return event.token === undefined ? undefined : ports.machines.answer(event.token, { output: {} });
    }
    if (step.kind === 'action') return askApproval(run, step, variables, state, event.token);
    const expiresAtMs = await gateExpiresAtMs(run, step.timeoutMs);
    const gate = gateId('signal', takeOf(state));
    const request = {
      type: 'gate',
      kind: 'signal',
      path,
      gate,
      expiresAtMs,
      quorum: 1,
      exclude: [],
      signal: step.signal,
    } as const;
    return waitAtGate(run, request, event.token);
  });
  if (event.token === undefined)
    await passOrHandOver(run, path, gateId(step.kind === 'action' ? 'approval' : 'signal', takeOf(state)));
}

/** An Express execution cannot wait, so it passes only a gate that was waived, or whose signal has come. */
export async function passOrHandOver(run: Run, path: string, id: GateId): Promise<void> {
  const { opened, decision } = (await run.ledger.readStep(path)).gates.get(id) ?? {};
  if (!opened) return;
  const refusal = decision ? refusalIn(run, opened, decision) : await handOver(run, path, 'gate');
  if (refusal) throw new StepFailed(refusal);
}

/** The state after a signal's gate, where the step has a `check`. */
export async function checkSignalData(ports: Runtime, id: string, at: Cursor): Promise<Cursor> {
  const run = await runOf(ports, at.run);
  const step = stepOf<SignalStep>(run.manifest, id);
  const variables = new Variables(run, step, at.items, at.known);
  const path = pathOf(step, variables.indices);
  const state = await run.ledger.readStep(path);
  if (state.left || (state.skipped && !state.skipped.failure)) return at;
  const output = outputOf(run.manifest, new Map([[path, state]]), step, variables.indices);
  if (!(await blaming(path, () => variables.holds(step.check, { output }))))
    throw new StepFailed({ step: path, ...failedCheck(step) });
  await leaveStep(run, path, null);
  return at;
}

/** Without a token, the gate opens ahead of the machine, which finds it open or decided when it gets there. */
export async function askApproval(
  run: Run,
  step: ActionStep,
  variables: Variables,
  state: StepState,
  token?: string,
): Promise<void> {
  const { path } = state;
  // An agent's call that has no gate of its own comes here when no undo could be planned for it.
  const approval: Approval = step.approval ?? { timeoutMs: run.manifest.escalation.timeoutMs, quorum: 1 };
  // A retry under the same key sends the input that was approved, so the approval stands.
  if (token !== undefined && lastCalled(state)) return run.ports.machines.answer(token, { output: {} });
  const key = stepKey(run.ports.scope, run.ref.id, path, generationOf(state));
  const input = state.undoPlan ? state.undoPlan.input : await variables.inputFrom(step.call.with, { key });
  const show = approval.show && (await variables.evaluate(approval.show, { key }));
  if (byteSize(input) > MAX_VALUE_BYTES || byteSize(show) > MAX_CARRIED_BYTES) {
    throw stepFailed(
      path,
      Errors.inputTooLarge,
      'The input, or what the gate shows, is too large. Pass a reference to the data.',
    );
  }
  const request: GateOpened = {
    type: 'gate',
    kind: 'approval',
    path,
    gate: gateId('approval', takeOf(state)),
    expiresAtMs: await gateExpiresAtMs(run, approval.timeoutMs),
    group: approval.by ?? run.manifest.escalation.to,
    quorum: approval.quorum,
    ...(await excluded(run, approval, variables)),
    remindMs: approval.remindMs,
    input,
    show,
  };
  // Only an exact false waives. A condition that has no value, or cannot be evaluated, keeps the gate.
  const isNeeded =
    state.undoPlan?.needsApproval ??
    (approval.when && (await variables.evaluate(approval.when, { key }).catch(keepGate)));
  const reason = `${approval.when?.value} is false`;
  const waiver = { ...RUNTIME, choice: 'waived', reason } as const;
  return waitAtGate(run, request, token, isNeeded === false && !state.gates.has(request.gate) ? waiver : undefined);
}

function keepGate(error: Error): true {
  if (error.name !== Errors.expressionFailed) throw error;
  return true;
}

async function excluded(
  run: Run,
  approval: Approval,
  variables: Variables,
): Promise<Pick<GateOpened, 'exclude' | 'isRequesterUnnamed'>> {
  const listed = approval.exclude ? [await variables.evaluate(approval.exclude)].flat() : [];
  const isRequester = (person: unknown): boolean => person === true || person === 'requester';
  const requester = listed.some(isRequester) && ((await openingOf(run)).requestedBy?.trim() || null);
  // The first release compares what is stored as it is; but a sensitive address is masked only as it was written.
  const spelling = (person: string): string => (run.ledger.vault.isPlain(person) ? personOf(person) : person);
  const exclude = listed
    .map((person) => (isRequester(person) ? requester : person))
    .flatMap((person) => (typeof person === 'string' ? [spelling(person)] : []));
  return { exclude, ...(requester === null && { isRequesterUnnamed: true }) };
}
