import { Errors, SagaError } from '../../contract/errors';
import { FactKeys } from '../../ledger/fact-keys';
import type { Actor, Choice, Decision, Fact, GateOpened } from '../../ledger/facts';
import { openGates, type RunState } from '../../ledger/fold';
import type { Run } from '../core/run';
import { decideGate, settleGate } from '../gates/gates';
import { clearingOf } from '../protocol/clearing';
import { barToApproval, choicesAt } from '../protocol/gate-rules';
import { castVote } from '../protocol/transitions/gates';
import { refuse, trimmed } from './refusals';

export interface DecisionRequest {
  readonly path: string;
  /** One particular gate of the step, as a link names it. By default, the latest. */
  readonly gate?: string;
  readonly choice: Choice;
}

export type DecisionResult =
  { readonly decision: Fact<Decision> } | { readonly votes: number; readonly quorum: number };

function alreadyDecided({ path, choice, by, atMs }: Fact<Decision>): SagaError {
  const when = new Date(atMs).toISOString();
  const ended: Partial<Record<Decision['choice'], string>> = {
    expired: 'expired',
    waived: 'was waived',
    withdrawn: 'was withdrawn, because the run stopped going forward,',
  };
  const what = ended[choice] ?? `was already answered "${choice}" by ${by}`;
  const message = `The gate at ${path} ${what} at ${when}. Your answer was not recorded.`;
  return Object.assign(new SagaError(Errors.alreadyDecided, message), { choice });
}

async function gateFor(run: Run, state: RunState, { path, gate: id }: DecisionRequest): Promise<Fact<GateOpened>> {
  const gates = [...(state.steps.get(path)?.gates.values() ?? [])];
  const asked = gates.flatMap(({ opened }) => (opened && opened.kind !== 'signal' ? [opened] : []));
  const latest = openGates(state)[0] ?? asked.toSorted((a, b) => a.atMs - b.atMs).at(-1);
  const gate = asked.find((each) => each.gate === (id ?? latest?.gate));
  if (gate) return gate;
  const open = openGates(await run.ledger.read()).filter((each) => each.kind !== 'signal');
  const hint =
    open.length > 0 ? `It waits at ${open.map((each) => each.path).join(', ')}.` : 'It waits for no decision.';
  throw refuse(run, `has no gate at ${JSON.stringify(path)}. ${hint}`);
}

function notOpen(run: Run, state: RunState, gate: GateOpened, choice: Choice, choices: Choice[]): SagaError {
  const others = choices.length > 0 ? `; choose ${choices.join(' or ')}` : '';
  const whys: Partial<Record<Choice, string>> = {
    retry: ' To retry, first resolve what the step really did.',
    skip: ` The run cannot go on without it: ${gate.kind === 'escalation' && clearingOf(run.manifest, state.steps, gate.path).obstacle}.`,
    rollback: ' The run is past its pivot.',
  };
  const why = (gate.kind === 'escalation' && whys[choice]) || '';
  return new SagaError(Errors.refused, `"${choice}" is not open at ${gate.path}${others}.${why}`);
}

/** Why someone may not approve, if they may not. */
export function barWords(gate: GateOpened, actor: Actor): string | undefined {
  const bar = barToApproval(gate, actor);
  const bars = {
    unverified:
      'This gate must know who approves, and this channel cannot tell. Use a personal link or "saga approve".',
    excluded: `${actor.by} may not approve ${gate.path}. Someone else must.`,
  };
  return bar && bars[bar];
}

/** A person's answer at a gate. The first decision wins; any other is refused, and told what stands. */
export async function decide(run: Run, request: DecisionRequest, who: Actor): Promise<DecisionResult> {
  const actor = trimmed(who);
  const askedAtMs = run.ports.now();
  if (actor.reason) await run.ledger.learnSecrets();
  const own = await run.ledger.read(FactKeys.step(request.path));
  const gate = await gateFor(run, own, request);
  const earlier = await settleGate(run, gate);
  if (earlier) throw alreadyDecided(earlier);

  const isEscalation = gate.kind === 'escalation';
  // At an escalation, yes means try again and no means give up.
  const aliases: Partial<Record<Choice, Choice>> = isEscalation ? { approve: 'retry', reject: 'rollback' } : {};
  const choice = aliases[request.choice] ?? request.choice;
  const state = isEscalation ? await run.ledger.read() : own;
  const choices = choicesAt(run.manifest, state, gate, askedAtMs);
  if (!choices.includes(choice)) throw notOpen(run, state, gate, choice, choices);
  if (choice === 'approve') {
    const bar = barWords(gate, actor);
    if (bar) throw new SagaError(Errors.refused, bar);
    const votes = gate.quorum > 1 ? await castVote(run, gate, actor) : 1;
    if (votes < gate.quorum) return { votes, quorum: gate.quorum };
  }
  const { fact, won } = await decideGate(run, gate, { ...actor, choice });
  if (!won) throw alreadyDecided(fact);
  return { decision: fact };
}
