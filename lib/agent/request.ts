import type { ContentBlock, ConverseCommandInput, Message, Tool } from '@aws-sdk/client-bedrock-runtime';
import { expressionIn } from '../contract/data/expression';
import { isObject, type JsonObject } from '../contract/data/json';
import { digest } from '../contract/data/keys';
import { Errors } from '../contract/errors';
import { toolsOf } from '../contract/manifest/lookup';
import type { ActionStep, Manifest } from '../contract/manifest/manifest';
import type { ToolUse, Turn } from '../ledger/model-facts';
import { hasReasoning, withoutReasoning } from '../model/accommodate';
import { firstRequest } from '../model/converse';
import { type Cut, fitted, MAX_PROMPT_CHARS } from '../model/fit';
import { asData, renderPrompt } from '../model/prompts';
import { recordedOutput } from '../runtime/protocol/effects';
import type { AgentCall } from '../runtime/values/agent-calls';
import type { Hide } from '../view/masking';
import type { Conversation } from './conversation';
import { describeTool, NOT_RUN, whatStands } from './tool-words';

function toolSpec(manifest: Manifest, tool: ActionStep): Tool {
  const { name, description, inputSchema } = describeTool(manifest, tool);
  return { toolSpec: { name, description, inputSchema: { json: inputSchema } } };
}

function resultOf(use: ToolUse, call: AgentCall | undefined): { isError: boolean; data: unknown } {
  if (!call)
    return {
      isError: true,
      data: { error: Errors.callRefused, message: use.refusal, effect: NOT_RUN },
    };
  const { error, message } = call.state.skipped?.failure ?? {};
  if (error === undefined) return { isError: false, data: recordedOutput(call.state) ?? null };
  return { isError: true, data: { error, message, effect: whatStands(call) } };
}

/** A redacted reasoning block is bytes, which the ledger keeps as base64. */
function revived(block: JsonObject): ContentBlock {
  const redacted = isObject(block.reasoningContent) ? block.reasoningContent.redactedContent : undefined;
  if (typeof redacted !== 'string') return block as unknown as ContentBlock;
  return { reasoningContent: { redactedContent: Buffer.from(redacted, 'base64') } };
}

/** A reply, and what the model was told in return. */
function exchangeOf({ calls }: Conversation, turn: Turn, problems: readonly string[], shown: Cut): [Message, Message] {
  const results = turn.uses.map((use): ContentBlock => {
    const { isError, data } = resultOf(
      use,
      calls.find((call) => call.use === use),
    );
    const content = [{ text: asData(shown(data)) }];
    return { toolResult: { toolUseId: use.id, content, ...(isError && { status: 'error' }) } };
  });
  const why = problems.length > 0 ? problems : ['The answer did not pass the check of this step.'];
  const again = `That reply cannot be used, and nothing in it ran:\n<problems>\n${asData(why)}\n</problems>\nTry again.`;
  return [
    { role: 'assistant', content: turn.content.map(revived) },
    { role: 'user', content: results.length > 0 ? results : [{ text: again }] },
  ];
}

export function hashOf(request: ConverseCommandInput): string {
  return digest(JSON.stringify(request));
}

export interface TurnRequest {
  readonly request: ConverseCommandInput;
  readonly promptVersion: string;
}

/** The next request, from the facts alone. Nothing, if the conversation has outgrown the budget. */
export function requestFor(conversation: Conversation, hide: Hide): TurnRequest | undefined {
  const { run, agent, brief, modelCalls } = conversation;
  const tools = toolsOf(run.manifest, agent).map((tool) => toolSpec(run.manifest, tool));
  // An expression may have put text from outside into the goal, which then is no instruction of the author's.
  const isComputed = expressionIn(agent.goal.value) !== undefined;
  return fitted(MAX_PROMPT_CHARS, (cut) => {
    const prompt = renderPrompt('agent-turn', {
      goal: isComputed ? null : hide(brief.goal),
      computedGoal: isComputed ? hide(brief.goal) : null,
      input: cut(hide(brief.input)),
      output: agent.output,
      turns: agent.maxTurns,
    });
    const request = { ...firstRequest(agent, prompt), toolConfig: { tools } };
    for (const { turn, problems, inputHash } of modelCalls) {
      if (!turn) continue;
      const [reply, told] = exchangeOf(conversation, turn, problems, (data) => cut(hide(data)));
      // Reasoning is signed over all that came before it, and a new secret, a deeper cut or a deploy can change that.
      const isStale = hasReasoning(reply) && hashOf(request) !== inputHash;
      request.messages.push(isStale ? withoutReasoning(reply) : reply, told);
    }
    return { request, promptVersion: prompt.version };
  });
}
