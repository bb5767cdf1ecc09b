import { Errors, Steering } from '../contract/errors';
import type { LoopItem } from '../contract/events';
import { nextMove } from '../runtime/forward/next-move';
import { askApproval } from '../runtime/forward/step-gates';
import type { AgentCall } from '../runtime/values/agent-calls';
import { type Conversation, variablesOfCall } from './conversation';

/** The latest turn's calls from the first that is not over. One that ran is over only if its `check` holds. */
export async function pendingCalls(conversation: Conversation): Promise<AgentCall[]> {
  const uses = conversation.modelCalls.at(-1)?.turn?.uses ?? [];
  const calls = conversation.calls.filter(({ use }) => uses.includes(use));
  for (const [at, { tool, index, state }] of calls.entries()) {
    const isOver =
      state.skipped || (await nextMove(tool, state, variablesOfCall(conversation, tool, index))).to === 'finish';
    if (!isOver) return calls.slice(at);
  }
  return [];
}

export function lacksPlan({ tool, state }: AgentCall): boolean {
  return tool.tool?.isPlanned === true && !state.undoPlan;
}

/** The calls that can run now, in order. An undo is planned only once the calls before it are over. */
export function readyCalls(pending: readonly AgentCall[], take: number): LoopItem[] {
  const unplanned = pending.findIndex(lacksPlan);
  return pending.slice(0, unplanned < 0 ? undefined : unplanned).map(({ tool, index, state }) => ({
    index,
    value: { step: tool.position, take, isGated: state.undoPlan?.needsApproval !== undefined },
  }));
}

function dependsOnEarlierCalls({ tool: { call, approval } }: AgentCall): boolean {
  return [call.with, approval?.when, approval?.show, approval?.exclude].some((template) =>
    template?.uses.includes('calls'),
  );
}

/**
 * Calls run in the order asked, which is what their undos reverse. Their gates open together, to be answered in any
 * order, except a gate that reads `$calls`: a limit on a sum must see the calls before it in the same turn.
 */
export async function openGatesAhead(conversation: Conversation, pending: readonly AgentCall[]): Promise<void> {
  for (const call of pending.slice(1)) {
    const { tool, index, state } = call;
    if (!tool.approval || state.gates.size > 0 || lacksPlan(call) || dependsOnEarlierCalls(call)) continue;
    await askApproval(conversation.run, tool, variablesOfCall(conversation, tool, index), state).catch(
      (error: Error) => {
        // The call's own gate state meets the same failure when its turn comes, and blames the call.
        if (error.name !== Errors.expressionFailed && error.name !== Steering.stepFailed) throw error;
      },
    );
  }
}
