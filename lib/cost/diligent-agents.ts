import { serveCaller } from '../agent/outside/serve';
import type { JsonObject } from '../contract/data/json';
import { stepOf, toolsOf } from '../contract/manifest/lookup';
import type { ActionStep, AgentStep, Manifest } from '../contract/manifest/manifest';
import { parsePath } from '../contract/manifest/paths';
import type { GateOpened } from '../ledger/facts';
import type { Store } from '../ledger/store';
import type { Converse } from '../model/converse';
import { replyOf } from '../model/scripted';
import type { Run } from '../runtime/core/run';

function unplannedTools(manifest: Manifest, agent: AgentStep): ActionStep[] {
  return toolsOf(manifest, agent).filter(({ tool }) => !tool?.isPlanned);
}

/** A model that calls, once, each of its tools that needs no plan, and then answers. */
export function diligentAgent(manifest: Manifest): Converse {
  return async (_request, _signal, occasion) => {
    const { path = '', number = 1 } = occasion ?? {};
    const agent = stepOf<AgentStep>(manifest, parsePath(path).id);
    const mayCall = number < agent.maxTurns && number <= agent.maxCalls;
    const tool = mayCall ? unplannedTools(manifest, agent)[number - 1] : undefined;
    return replyOf(tool ? { tool: tool.name } : 'Done.', number);
  };
}

/**
 * A turn of an outside agent that calls, once, each of its tools that needs no plan, and then answers; or, if it is the
 * step `failing`, rolls back. Returns how often it invoked the saga's function: to send, and to ask what came of it.
 */
export async function diligentTurn(
  run: Run,
  { path, turn = 1 }: GateOpened,
  store: Store,
  failing?: string,
): Promise<number> {
  const agent = stepOf<AgentStep>(run.manifest, parsePath(path).id);
  const tool = unplannedTools(run.manifest, agent).slice(0, agent.maxTurns)[turn - 1]?.name;
  const last: JsonObject = agent.id === failing ? { op: 'rollback' } : { op: 'answer', output: 'Done.' };
  const sent: JsonObject = tool ? { op: 'call', id: `${path}/${turn}`, tool } : last;
  const messages = [sent, { op: 'status' }];
  for (const message of messages)
    await serveCaller({ ...run.ports, store }, { run: run.ref.id, step: path, ...message });
  return messages.length;
}
