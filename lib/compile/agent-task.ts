import { AGENT_FUNCTION, agentFunctionTimeoutMs } from '../contract/agent';
import type { JsonObject } from '../contract/data/json';
import { Steering } from '../contract/errors';
import { taskTimeoutMs, wholeSeconds } from '../contract/limits';
import type { AgentStep, Manifest } from '../contract/manifest/manifest';
import type { State } from './asl';
import { policyRetrier } from './retries';
import { controlTask } from './tasks';

/** One visit to the agent's function, which asks the model at most one question. */
export function turnTask(manifest: Manifest, agent: AgentStep, at: JsonObject): State {
  const Payload = { op: 'turn', step: agent.id, at };
  return {
    ...controlTask(Payload, policyRetrier(Steering.retry, agent.retry)),
    Arguments: { FunctionName: AGENT_FUNCTION, Payload },
    TimeoutSeconds: wholeSeconds(taskTimeoutMs(agentFunctionTimeoutMs(manifest))),
  };
}
