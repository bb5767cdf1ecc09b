import { digest } from '../../contract/data/keys';
import { Errors, type Failure, Steering } from '../../contract/errors';
import { PLAN_PATH } from '../../contract/manifest/paths';
import { FactKeys } from '../../ledger/fact-keys';
import type { Actor, Decision, Fact, GateKind, GateOpened, GateRef, Signal } from '../../ledger/facts';
import { openGates } from '../../ledger/fold';
import type { Written } from '../../ledger/run-ledger';
import { SideList } from '../../ledger/side-list';
import { WorkKeys } from '../../ledger/worklist';
import type { TokenAnswer } from '../core/ports';
import type { Run } from '../core/run';
import { deadlineFailure, forwardFence } from '../protocol/verdicts';
import type { StepStates } from '../values/outputs';
import { askPeople } from './gate-notice';

export const RUNTIME: Actor = { by: 'cdk-saga', via: 'runtime' };

/** `count` is the take of a step's gate, or the round of a plan's. */
export function gateId(kind: GateKind, count: number): string {
  return `${kind}-${count}`;
}

/** A gate can have several tokens: one for each retry of its Task, and one for each machine that reached it. */
export function tokensOf(run: Run, gate: GateRef): SideList<{ token: string }> {
  const name = `tokens#${digest(run.ref.id, gate.path, gate.gate)}`;
  return new SideList(run.ports.store, run.ports.scope, name, ({ token }) => digest(token));
}

/** The token is stored before the decision is read, and a decision before tokens are read, so no answer is missed. */
export async function waitAtGate(
  run: Run,
  request: GateOpened,
  token: string | undefined,
  decided?: Decision,
): Promise<void> {
  const { path, gate, kind: gateKind, expiresAtMs } = request;
  if (token !== undefined) await tokensOf(run, request).put({ token });
  await run.work.add({ kind: 'gate', run: run.ref.id, path, gate, gateKind, expiresAtMs, sinceMs: run.ports.now() });
  const { fact: opened } = await run.ledger.write(request);
  if (decided) await decideGate(run, opened, decided);
  else if (!(await settleGate(run, opened))) await askPeople(run, opened);
}

/** Delivers a gate's decision, making it first where time, a verdict or a signal already has. */
export async function settleGate(run: Run, gate: GateOpened): Promise<Decision | undefined> {
  const decision = (await run.ledger.get<Decision>(`${FactKeys.gate(gate)}decision`)) ?? (await foregone(run, gate));
  return decision && (await decideGate(run, gate, decision)).fact;
}

async function foregone(run: Run, gate: GateOpened): Promise<Decision | undefined> {
  const base = { ...RUNTIME, type: 'decision', path: gate.path, gate: gate.gate } as const;
  const isMoot =
    gate.path === PLAN_PATH
      ? await run.ledger.get(FactKeys.round(Number(gate.gate.split('-')[1]), 'closing'))
      : (await forwardFence(run, gate.path))?.error === Errors.aborted;
  if (isMoot) return { ...base, choice: 'withdrawn' };
  if (gate.signal !== undefined) {
    const signal = (await run.ledger.getAll<Signal>([gate.path, gate.signal].map(FactKeys.signal))).find(Boolean);
    if (signal && signal.atMs < gate.expiresAtMs) {
      return { ...base, by: signal.by, via: signal.via, choice: 'signalled', data: signal.data };
    }
  }
  return run.ports.now() >= gate.expiresAtMs ? { ...base, choice: 'expired' } : undefined;
}

/** Contends for the gate's one decision, then tells the machine whichever stands. The sweeper repeats a lost telling. */
export async function decideGate(run: Run, gate: GateOpened, decision: Decision): Promise<Written<Decision>> {
  const written = await run.ledger.write(decision);
  const tokens = tokensOf(run, gate);
  for (const held of await tokens.list()) {
    await run.ports.machines.answer(held.token, answerFor(run, gate, written.fact));
    await tokens.remove(tokens.keyOf(held));
  }
  await run.work.remove(WorkKeys.gate(run.ref.id, gate));
  if (written.won) run.log('decision', { step: gate.path, choice: decision.choice, via: decision.via });
  return written;
}

/** Ends the gates that a rollback or a skip has made pointless, and returns how many there were. */
export async function withdrawGates(
  run: Run,
  state: { steps: StepStates },
  which: (gate: GateOpened) => boolean,
): Promise<number> {
  const gates = openGates(state).filter(which);
  for (const gate of gates) {
    await decideGate(run, gate, {
      ...RUNTIME,
      type: 'decision',
      path: gate.path,
      gate: gate.gate,
      choice: 'withdrawn',
    });
  }
  return gates.length;
}

function answerFor(run: Run, gate: GateOpened, decision: Fact<Decision>): TokenAnswer {
  // After a plan gate or an escalation the machine goes back to the state that asked, which reads the decision.
  const failure = gate.kind === 'approval' || gate.kind === 'signal' ? refusalIn(run, gate, decision) : undefined;
  return failure ? { error: Steering.stepFailed, cause: JSON.stringify(failure) } : { output: {} };
}

function refusalIn(run: Run, gate: GateOpened, { choice, by, reason }: Decision): Failure | undefined {
  const step = gate.path;
  if (choice === 'reject')
    return { step, error: Errors.rejected, message: `Rejected by ${by}${reason ? `: ${reason}` : ''}` };
  if (choice === 'withdrawn') return { step, error: Errors.aborted, message: 'The run has stopped going forward.' };
  if (choice !== 'expired') return undefined;
  if (gate.expiresAtMs === run.ref.deadlineAtMs) return deadlineFailure(step);
  if (gate.kind === 'signal')
    return { step, error: Errors.signalExpired, message: `The signal "${gate.signal}" did not come in time.` };
  return { step, error: Errors.approvalExpired, message: 'Nobody decided in time.' };
}
