import { Errors, messageOf } from '../contract/errors';
import { FactKeys } from '../ledger/fact-keys';
import type { Actor, Choice, Decision, GateRef } from '../ledger/facts';
import type { Run } from '../runtime/core/run';
import { decide } from '../runtime/operate/decisions';
import { isOnRecord } from '../view/gate-ending';
import { MaskedRun } from '../view/masked-run';

export type Answered =
  /** `voted`: counted, and the quorum needs more. `late`: another decision stands. A repeat of one's own is `decided`. */
  { readonly result: 'decided' | 'voted' | 'late' } | { readonly result: 'refused'; readonly why: string };

async function afterClosing(run: Run, gate: GateRef, choice: Choice, actor: Actor): Promise<Answered> {
  const ending = (await MaskedRun.read(run)).ending(gate);
  return { result: ending?.choice === choice && isOnRecord(ending, { ...actor, choice }) ? 'decided' : 'late' };
}

/** `decide`, for a channel that must tell a person truthfully what became of their click. */
export async function answerGate(run: Run, gate: GateRef, choice: Choice, actor: Actor): Promise<Answered> {
  try {
    const result = await decide(run, { path: gate.path, gate: gate.gate, choice }, actor);
    return { result: 'decision' in result ? 'decided' : 'voted' };
  } catch (error) {
    const { name } = error as Error;
    if (name === Errors.alreadyDecided) return afterClosing(run, gate, choice, actor);
    if (name === Errors.refused)
      return { result: 'refused', why: (await MaskedRun.read(run)).masked(messageOf(error)) };
    // A decision is stored before the machine is told, and the sweeper repeats the telling, so it counts regardless.
    const decision = await run.ledger.get<Decision>(FactKeys.gate(gate, 'decision'));
    if (!decision) throw error;
    run.log('answer-delayed', { step: gate.path, message: messageOf(error) });
    return afterClosing(run, gate, choice, actor);
  }
}
