import type { Cursor } from './events';
import { LONGEST_FUNCTION_MS } from './limits';
import { agentsOf } from './manifest/lookup';
import type { Manifest } from './manifest/manifest';

/** The placeholder of the function that holds every agent's conversation. */
export const AGENT_FUNCTION = 'saga:agent';

export interface TurnEvent {
  readonly op: 'turn';
  readonly step: string;
  readonly at: Cursor;
}

/** Time to read the conversation and record the reply, on top of the model's own. */
const TURN_OVERHEAD_MS = 30_000;
export const MAX_TURN_TIMEOUT_MS = LONGEST_FUNCTION_MS - TURN_OVERHEAD_MS;

export function agentFunctionTimeoutMs(manifest: Pick<Manifest, 'steps'>): number {
  const longest = Math.max(0, ...agentsOf(manifest).map((agent) => agent.timeoutMs));
  return Math.ceil(longest / 1000) * 1000 + TURN_OVERHEAD_MS;
}
