import { SagaError } from '../../contract/errors';
import { stepOf } from '../../contract/manifest/lookup';
import { parsePath } from '../../contract/manifest/paths';
import { FactKeys } from '../../ledger/fact-keys';
import type { Actor, Choice, Decision, Fact, GateOpened } from '../../ledger/facts';
import { openGates, type StepState } from '../../ledger/fold';
import { clip } from '../core/failures';
import type { Run } from '../core/run';
import { escalationChoices } from '../forward/step-failure';
import { decideGate, settleGate } from '../gates/gates';

/** The run's state does not allow what was asked. Nothing was changed. */
export const REFUSED = 'Saga.Refused';
export const ALREADY_DECIDED = 'Saga.AlreadyDecided';

export interface DecisionRequest {
  readonly path: string;
  /** One particular gate of the step, as a link names it. By default, the latest. */
  readonly gate?: string;
  readonly choice: Choice;
}

export type DecisionResult =
  { readonly decision: Fact<Decision> } | { readonly votes: number; readonly quorum: number };

export function trimmed(actor: Actor): Actor {
  return { ...actor, by: clip(actor.by.trim()), reason: actor.reason && clip(actor.reason) };
}

export async function choicesAt(run: Run, gate: GateOpened, state: StepState): Promise<Choice[]> {
  if (gate.kind === 'signal') return [];
  if (gate.kind !== 'escalation') return ['approve', 'reject'];
  return escalationChoices(run, stepOf(run.manifest, parsePath(gate.path).id), state);
}

function alreadyDecided({ path, choice, by, atMs }: Fact<Decision>): SagaError {
  const when = new Date(atMs).toISOString();
  const ended: Partial<Record<Decision['choice'], string>> = {
    expired: 'expired',
    waived: 'was waived',
    withdrawn: 'was withdrawn, because the run stopped going forward,',
  };
  const what = ended[choice] ?? `was already answered "${choice}" by ${by}`;
  return new SagaError(ALREADY_DECIDED, `The gate at ${path} ${what} at ${when}. Your answer was not recorded.`);
}

async function gateFor(run: Run, state: StepState, id: string | undefined): Promise<Fact<GateOpened>> {
  const asked = [...state.gates.values()].flatMap(({ opened }) => (opened && opened.kind !== 'signal' ? [opened] : []));
  const latest =
    openGates({ steps: new Map([[state.path, state]]) })[0] ?? asked.toSorted((a, b) => a.atMs - b.atMs).at(-1);
  const gate = asked.find((each) => each.gate === (id ?? latest?.gate));
  if (gate) return gate;
  const open = openGates(await run.ledger.read()).filter((each) => each.kind !== 'signal');
  const hint =
    open.length > 0 ? `It waits at ${open.map((each) => each.path).join(', ')}.` : 'It waits for no decision.';
  throw new SagaError(
    REFUSED,
    `Run ${JSON.stringify(run.ref.id)} has no gate at ${JSON.stringify(state.path)}. ${hint}`,
  );
}

/** A person's answer at a gate. The first decision wins; any other is refused, and told what stands. */
export async function decide(run: Run, request: DecisionRequest, who: Actor): Promise<DecisionResult> {
  const actor = trimmed(who);
  const state = await run.ledger.readStep(request.path);
  const gate = await gateFor(run, state, request.gate);
  const earlier = await settleGate(run, gate);
  if (earlier) throw alreadyDecided(earlier as Fact<Decision>);

  // At an escalation, yes means try again and no means give up.
  const aliases: Partial<Record<Choice, Choice>> =
    gate.kind === 'escalation' ? { approve: 'retry', reject: 'rollback' } : {};
  const choice = aliases[request.choice] ?? request.choice;
  const choices = await choicesAt(run, gate, state);
  if (!choices.includes(choice)) {
    const why =
      choice === 'retry' && gate.kind === 'escalation' ? ' To retry, first resolve what the step really did.' : '';
    throw new SagaError(REFUSED, `"${choice}" is not open at ${gate.path}; choose ${choices.join(' or ')}.${why}`);
  }
  const ref = { path: gate.path, gate: gate.gate };
  if (choice === 'approve') {
    if (actor.unverified && (gate.quorum > 1 || gate.exclude.length > 0)) {
      throw new SagaError(
        REFUSED,
        'This gate must know who approves, and this channel cannot tell. Use a personal link or "saga approve".',
      );
    }
    if (gate.exclude.includes(actor.by.toLowerCase())) {
      throw new SagaError(REFUSED, `${actor.by} may not approve ${gate.path}. Someone else must.`);
    }
    if (gate.quorum > 1) {
      await run.ledger.write({ ...ref, ...actor, type: 'vote' });
      const votes = (await run.ledger.read(`${FactKeys.gate(gate)}vote/`)).facts.length;
      if (votes < gate.quorum) return { votes, quorum: gate.quorum };
    }
  }
  const { fact, won } = await decideGate(run, gate, { ...ref, ...actor, type: 'decision', choice });
  if (!won) throw alreadyDecided(fact);
  return { decision: fact };
}
