import { type Failure, misuse } from '../../contract/errors';
import { findStep, outsideAgentsOf, stepOf, toolsOf } from '../../contract/manifest/lookup';
import type { AgentStep, Manifest } from '../../contract/manifest/manifest';
import { parsePath, pathOf } from '../../contract/manifest/paths';
import type { Fact } from '../../ledger/facts';
import { emptyStep, type RunState, type StepState } from '../../ledger/fold';
import type { AgentRequest, ModelCall } from '../../ledger/model-facts';
import type { Run } from '../../runtime/core/run';
import { refuse } from '../../runtime/operate/refusals';
import { takeOf } from '../../runtime/protocol/effects';
import { agentTopic } from '../../runtime/values/agent-calls';

export const NOT_REACHED = 'has not reached its outside agent. Ask again when it has.';

/** One use of an outside agent's step in a run, whether the run has reached it or not. */
export interface Seat {
  readonly agent: AgentStep;
  readonly path: string;
  readonly state: StepState;
  /** Each request becomes the turn at the same place. */
  readonly requests: readonly Fact<AgentRequest>[];
  readonly turns: readonly Fact<ModelCall>[];
  /** No further call of it will begin. */
  readonly isOver: boolean;
  /** The run went on without it, or without a block around it. */
  readonly givenUpAfter?: Failure;
  /** Its answer is in, and no person has since asked for a retry. */
  readonly hasAnswered: boolean;
}

/** Whether the run has come to a later top-level step, as it does past a skipped block or an unused fallback. */
function isPassedBy(manifest: Manifest, run: RunState, { position }: AgentStep): boolean {
  const next = manifest.root.map((id) => stepOf(manifest, id).position).find((each) => each > position);
  return (
    next !== undefined &&
    [...run.steps.keys()].some((path) => (findStep(manifest, parsePath(path).id)?.position ?? 0) >= next)
  );
}

function seatAt(manifest: Manifest, run: RunState, agent: AgentStep, path: string): Seat {
  const state = run.steps.get(path) ?? emptyStep(path);
  const topic = agentTopic(path);
  const requests = run.facts.flatMap((fact) => (fact.type === 'agent-request' && fact.topic === topic ? fact : []));
  const turns = run.facts.flatMap((fact) => (fact.type === 'model-call' && fact.topic === topic ? fact : []));
  const { indices } = parsePath(path);
  const [blockSeal] = agent.sealedBy.flatMap((id) => run.steps.get(pathOf(stepOf(manifest, id), indices))?.seals ?? []);
  const isOver =
    Boolean(state.left ?? state.skipped ?? run.rounds[0]?.verdict ?? blockSeal) || isPassedBy(manifest, run, agent);
  const givenUpAfter = state.skipped?.failure ?? blockSeal?.failure;
  const last = requests.at(-1);
  const hasAnswered =
    last !== undefined && !last.call && (turns[requests.length - 1]?.take ?? takeOf(state)) === takeOf(state);
  return { agent, path, state, requests, turns, isOver, givenUpAfter, hasAnswered };
}

/** In the saga's order. One within a loop is there only once the run has reached it. */
export function seatsIn(manifest: Manifest, run: RunState): Seat[] {
  return outsideAgentsOf(manifest).flatMap((agent) => {
    const reached = [...run.steps.keys()].filter((path) => parsePath(path).id === agent.id);
    return (agent.loops.length === 0 ? [agent.id] : reached).map((path) => seatAt(manifest, run, agent, path));
  });
}

/** The seat that a caller means: the one that it names, the one that waits, the next to come, or else the last. */
export function seatFor(run: Run, seats: readonly Seat[], { step, tool }: { step?: string; tool?: string }): Seat {
  const paths = (some: readonly Seat[]): string => some.map(({ path }) => path).join(', ');
  if (outsideAgentsOf(run.manifest).length === 0) throw refuse(run, 'has no outside agent.');
  if (seats.length === 0) throw refuse(run, NOT_REACHED);
  if (step !== undefined) {
    const named = seats.find(({ path }) => path === step);
    if (named) return named;
    throw refuse(run, `has no outside agent at ${JSON.stringify(step)}. It has: ${paths(seats)}.`);
  }
  const open = seats.filter(({ isOver }) => !isOver);
  const reached = open.filter(({ state }) => state.entered);
  const withTool = reached.filter(({ agent }) => toolsOf(run.manifest, agent).some(({ name }) => name === tool));
  const meant = withTool.length > 0 ? withTool : reached;
  if (meant.length > 1) throw misuse(`Several agents wait: ${paths(meant)}. Say which with --step, or "step".`);
  return meant[0] ?? open[0] ?? seats.findLast(({ state }) => state.entered) ?? (seats.at(-1) as Seat);
}
