import { digest } from '../../contract/data/keys';
import { Errors, type Failure, Steering } from '../../contract/errors';
import { FactKeys, parseGateId } from '../../ledger/fact-keys';
import type { Actor, Decision, Fact, GateOpened, GateRef, Signal } from '../../ledger/facts';
import { openGates, type StepStates } from '../../ledger/fold';
import { WorkKeys } from '../../ledger/lists/work';
import type { Written } from '../../ledger/run-ledger';
import { SideList } from '../../ledger/side-list';
import type { TokenAnswer } from '../core/ports';
import type { Run } from '../core/run';
import { abortedFailure, closedFence, deadlineFailure, forwardFence } from '../protocol/fences';
import { signalNames } from '../protocol/gate-rules';
import { type Answer, contendDecision, openGate } from '../protocol/transitions/gates';
import { readRequests } from '../values/agent-calls';
import { askPeople } from './gate-notice';

export const RUNTIME: Actor = { by: 'cdk-saga', via: 'runtime' };

/** A gate can have several tokens: one for each retry of its Task, and one for each machine that reached it. */
function tokensOf(run: Run, gate: GateRef): SideList<{ token: string }> {
  const name = `tokens#${digest(run.ref.id, gate.path, gate.gate)}`;
  return new SideList(run.ports.store, run.ports.scope, name, ({ token }) => digest(token));
}

/** The token is stored before the decision is read, and a decision before tokens are read, so no answer is missed. */
export async function waitAtGate(
  run: Run,
  request: GateOpened,
  token: string | undefined,
  given?: Answer,
): Promise<void> {
  if (token !== undefined) await tokensOf(run, request).put({ token });
  const opened = await openGate(run, request);
  if (given) await decideGate(run, opened, given);
  else if (!(await settleGate(run, opened))) await askPeople(run, opened);
}

/** Delivers a gate's decision, making it first where time, a verdict or a signal already has. */
export async function settleGate(run: Run, gate: GateOpened): Promise<Fact<Decision> | undefined> {
  const answer = (await run.ledger.get<Decision>(FactKeys.gate(gate, 'decision'))) ?? (await foregone(run, gate));
  return answer && (await decideGate(run, gate, answer)).fact;
}

async function foregone(run: Run, gate: GateOpened): Promise<Answer | undefined> {
  const forbidden = await (gate.kind === 'plan'
    ? closedFence(run, parseGateId(gate.gate).count, gate.path)
    : forwardFence(run, gate.path));
  if (forbidden?.error === Errors.aborted) return { ...RUNTIME, choice: 'withdrawn' };
  const keys = signalNames(run.manifest, gate).map(FactKeys.signal);
  const signal = keys.length > 0 ? (await run.ledger.getAll<Signal>(keys)).find(Boolean) : undefined;
  const sent = gate.turn === undefined ? signal : (await readRequests(run, gate.path))[gate.turn - 1];
  if (sent && sent.atMs < gate.expiresAtMs)
    return { by: sent.by, via: sent.via, choice: 'signalled', data: signal?.data };
  return run.ports.now() >= gate.expiresAtMs ? { ...RUNTIME, choice: 'expired' } : undefined;
}

/** Contends for the gate's one decision, then tells the machine whichever stands. The sweeper repeats a lost telling. */
export async function decideGate(run: Run, gate: GateOpened, answer: Answer): Promise<Written<Decision>> {
  const written = await contendDecision(run, gate, answer);
  const tokens = tokensOf(run, gate);
  for (const held of await tokens.list()) {
    await run.ports.machines.answer(held.token, answerFor(run, gate, written.fact));
    await tokens.remove(tokens.keyOf(held));
  }
  await run.work.remove(WorkKeys.gate(run.ref.id, gate));
  if (written.won) run.log('decision', { step: gate.path, choice: answer.choice, via: answer.via });
  return written;
}

/** Ends the gates that a rollback or a skip has made pointless, and returns how many there were. */
export async function withdrawGates(
  run: Run,
  state: { steps: StepStates },
  which: (gate: GateOpened) => boolean,
): Promise<number> {
  const gates = openGates(state).filter(which);
  for (const gate of gates) await decideGate(run, gate, { ...RUNTIME, choice: 'withdrawn' });
  return gates.length;
}

function answerFor(run: Run, gate: GateOpened, decision: Fact<Decision>): TokenAnswer {
  // After a plan gate or an escalation the machine goes back to the state that asked, which reads the decision.
  const failure = gate.kind === 'approval' || gate.kind === 'signal' ? refusalIn(run, gate, decision) : undefined;
  return failure ? { error: Steering.stepFailed, cause: JSON.stringify(failure) } : { output: {} };
}

export function refusalIn(run: Run, gate: GateOpened, { choice, by, reason }: Decision): Failure | undefined {
  const step = gate.path;
  if (choice === 'reject')
    return {
      step,
      error: Errors.rejected,
      message: run.ledger.vault.hide(`Rejected by ${by}${reason ? `: ${reason}` : ''}`),
    };
  if (choice === 'withdrawn') return abortedFailure(step);
  if (choice !== 'expired') return undefined;
  if (gate.expiresAtMs === run.ref.deadlineAtMs) return deadlineFailure(step);
  if (gate.turn !== undefined)
    return { step, error: Errors.agentIdle, message: 'The outside agent sent no call and no answer in time.' };
  if (gate.kind === 'signal')
    return { step, error: Errors.signalExpired, message: `The signal "${gate.signal}" did not come in time.` };
  return { step, error: Errors.approvalExpired, message: 'Nobody decided in time.' };
}
