import { Errors, type Failure } from '../../contract/errors';
import { parsePath } from '../../contract/manifest/paths';
import type { CallResult } from '../../contract/outside-agent';
import type { GateOpened } from '../../ledger/facts';
import { openGates } from '../../ledger/fold';
import type { ToolUse } from '../../ledger/model-facts';
import { effectOf, recordedOutput, wasCalled } from '../../runtime/protocol/effects';
import { wasCleared } from '../../runtime/protocol/undos';
import { type AgentCall, callsIn } from '../../runtime/values/agent-calls';
import type { Seen } from '../../view/masking';
import { hadNoEffect, NO_EFFECT, NOT_RUN, residueWords, whatStands } from '../tool-words';
import type { Seat } from './seats';

/** The gate that holds the seat up, other than its own wait for a turn. */
export function obstacleTo({ state }: Seen, seat: Seat): GateOpened | undefined {
  const isOwn = ({ path }: GateOpened): boolean => path === seat.path || path.startsWith(`${seat.path}[`);
  const isWithin = seat.state.entered && !seat.isOver;
  return openGates(state).find((gate) => (isWithin ? isOwn(gate) && gate.turn === undefined : true));
}

export function waitWords({ kind, path, group, expiresAtMs }: GateOpened): string {
  const what = kind === 'escalation' ? 'decide about' : 'approve';
  const wait =
    kind === 'signal'
      ? `The run waits at ${path}`
      : `${group ? `The group "${group}"` : 'An operator'} has been asked to ${what} ${path}`;
  return `${wait}, until ${new Date(expiresAtMs).toISOString()}.`;
}

/** What has become of a call's effect since, once the agent's step or the whole run has been given up. */
function effectNow(seen: Seen, call: AgentCall): string | undefined {
  const { path } = call.state;
  const standing = seen.steps.find((each) => each.path === path);
  if (!standing) return undefined;
  if (standing.fate !== 'live') return `The call has since been ${standing.fate}.${residueWords(call.tool)}`;
  if (seen.leftovers.some((each) => each.path === path)) return 'Its effect has not been undone, and may remain.';
  return seen.direction === 'rollback' ? 'The run is rolling back, and its effect has not been undone yet.' : undefined;
}

type Standing = Omit<CallResult, 'id' | 'tool' | 'path'>;

function failed({ error, message }: Failure, call: AgentCall, effect: string | undefined): Standing {
  return { status: call.state.attempts.some(wasCalled) ? 'failed' : 'refused', error, message, effect };
}

function standingOfCall(seen: Seen, seat: Seat, call: AgentCall, turn: number): Standing | undefined {
  const { state, tool } = call;
  if (state.skipped?.failure) {
    // A person or a late report may since have shown that its undo left it.
    const isBack = wasCleared(tool, state) && seen.live.some(({ path }) => path === state.path);
    const isOutdated = isBack || (seen.direction === 'rollback' && tool.effect.kind === 'irreversible');
    const since =
      isOutdated && (effectNow(seen, call) ?? (isBack && 'The call may have taken effect, and that may remain.'));
    return failed(state.skipped.failure, call, since || whatStands(call));
  }
  // The agent is only asked for its next turn once the call has passed its checks.
  const wentOn =
    seat.turns.length > turn || [...seat.state.gates.values()].some(({ opened }) => (opened?.turn ?? 0) > turn);
  const failure = state.seals.at(-1)?.failure;
  if (!wentOn && (!seat.isOver || state.attempts.some(({ end }) => !end))) return undefined;
  const isDone = effectOf(state) === 'done' && !failure && (wentOn || !(tool.check ?? tool.outputSchema));
  if (isDone) return { status: 'done', output: recordedOutput(state) ?? null, effect: effectNow(seen, call) };
  const cause = failure ??
    seen.failure ?? { step: null, error: Errors.aborted, message: "The agent's step has ended." };
  const effect = hadNoEffect(call) ? NO_EFFECT : (effectNow(seen, call) ?? 'The call may have taken effect.');
  return failed(cause, call, effect);
}

export function refusedCall({ id, tool }: ToolUse, message: string): CallResult {
  return { id, tool, status: 'refused', error: Errors.callRefused, message, effect: NOT_RUN };
}

export function whyOver({ failure, direction }: Seen, { path }: Seat): string {
  return direction === 'rollback' && failure
    ? `The run has turned back, after ${failure.error}: ${failure.message}`
    : `The step ${path} has ended, and takes no more calls.`;
}

/** Of each call that the seat was sent, in order and masked. */
export function callResults(seen: Seen, seat: Seat): CallResult[] {
  const { manifest, state, hide } = seen;
  const calls = callsIn(manifest, seat.agent, parsePath(seat.path).indices, seat.turns, state.steps);
  const obstacle = obstacleTo(seen, seat);
  const waiting = {
    status: 'waiting',
    message: `${obstacle ? waitWords(obstacle) : 'It is under way.'} Ask again with the same id.`,
  } as const;
  const resultAt = (asked: ToolUse, at: number): CallResult => {
    const { id, tool } = asked;
    const [use] = seat.turns[at]?.turn?.uses ?? [];
    const call = calls.find((each) => each.use === use);
    if (call) return { id, tool, path: call.state.path, ...(standingOfCall(seen, seat, call, at + 1) ?? waiting) };
    if (use?.refusal !== undefined) return refusedCall(asked, use.refusal);
    return seat.isOver ? refusedCall(asked, whyOver(seen, seat)) : { id, tool, ...waiting };
  };
  return seat.requests
    .flatMap(({ call }, at) => (call ? resultAt(call, at) : []))
    .map((result) => ({ ...result, output: hide(result.output), message: hide(result.message) }));
}
