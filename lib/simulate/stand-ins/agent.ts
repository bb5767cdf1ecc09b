import { actionOf, stepOf, toolsOf } from '../../contract/manifest/lookup';
import type { ActionStep, AgentStep } from '../../contract/manifest/manifest';
import { parsePath } from '../../contract/manifest/paths';
import { FactKeys } from '../../ledger/fact-keys';
import { repliesFor, type Script, type ScriptedReply } from '../../model/scripted';
import { openingOf, type Run } from '../../runtime/core/run';
import { agentTopic } from '../../runtime/values/agent-calls';
import { payloadFor, plannedStep } from './planner';
import type { Stubs } from './stubs';

export const UNDECLARED_TOOL = 'undeclared-tool';

/** From the ledger and not from a count, so that a turn which a crash lost is taken again. */
async function soundTurns(run: Run, path: string): Promise<number> {
  const { facts } = await run.ledger.read(FactKeys.modelCalls(agentTopic(path)));
  return facts.filter(
    (fact) =>
      fact.type === 'model-call' &&
      fact.turn &&
      fact.stopReason !== 'max_tokens' &&
      fact.turn.uses[0]?.tool !== UNDECLARED_TOOL,
  ).length;
}

/** An agent's next reply: from its script, or else one call of each tool and then an answer. */
export async function agentReply(run: Run, path: string, stubs: Stubs, script?: Script): Promise<ScriptedReply> {
  const agent = stepOf<AgentStep>(run.manifest, parsePath(path).id);
  const turns = await soundTurns(run, path);
  const scripted = repliesFor(script, path)?.[turns];
  if (scripted !== undefined) return scripted;
  if (turns > 0 || agent.maxTurns === 1) {
    const answer = stubs.answer(path, agent);
    return typeof answer === 'string' ? answer : JSON.stringify(answer);
  }
  return callOfEachTool(run, agent);
}

export async function callOfEachTool(run: Run, agent: AgentStep): Promise<ScriptedReply> {
  const { input } = await openingOf(run);
  return toolsOf(run.manifest, agent).map(({ name, call }) => ({
    tool: name,
    input: payloadFor(actionOf(run.manifest, call.action).input, input),
  }));
}

/** How a tool's call would be undone, planned before it runs. */
export async function undoPlanFor(run: Run, path: string): Promise<ScriptedReply> {
  const step = stepOf<ActionStep>(run.manifest, parsePath(path).id);
  const planned = plannedStep(run.manifest, { path, step }, (await openingOf(run)).input);
  return JSON.stringify({ ...planned, rollback_ordering_constraint: 'strict_reverse' });
}
