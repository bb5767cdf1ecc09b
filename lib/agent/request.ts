import type { ContentBlock, ConverseCommandInput, Message, Tool } from '@aws-sdk/client-bedrock-runtime';
import { isObject, type JsonObject } from '../contract/data/json';
import { Errors } from '../contract/errors';
import { actionOf, toolsOf } from '../contract/manifest/lookup';
import type { ActionStep, Manifest } from '../contract/manifest/manifest';
import type { ToolUse } from '../ledger/model-facts';
import { requestSettings } from '../model/converse';
import { type Cut, fitted, MAX_PROMPT_CHARS } from '../model/fit';
import { asData, renderPrompt } from '../model/prompts';
import type { Masker } from '../planner/describe';
import { effectOf, recordedOutput } from '../runtime/protocol/effects';
import { wasCleared } from '../runtime/protocol/undos';
import type { AgentCall } from '../runtime/values/agent-calls';
import type { Conversation } from './conversation';

/** The action's schema without the fields that `with` fixes, unless `with` makes them from the model's own. */
function argumentSchema(manifest: Manifest, { call }: ActionStep): JsonObject {
  const schema: JsonObject = { ...actionOf(manifest, call.action).input, type: 'object' };
  const fixed = call.with?.value;
  if (!isObject(fixed)) return schema;
  const source = JSON.stringify(fixed);
  const isOpen = (name: unknown): boolean => !Object.hasOwn(fixed, String(name)) || source.includes(`$args.${name}`);
  const { properties, required } = schema;
  return {
    ...schema,
    ...(isObject(properties) && {
      properties: Object.fromEntries(Object.entries(properties).filter(([name]) => isOpen(name))),
    }),
    ...(Array.isArray(required) && { required: required.filter(isOpen) }),
  };
}

function toolSpec(manifest: Manifest, tool: ActionStep): Tool {
  const description = [
    tool.description ?? actionOf(manifest, tool.call.action).description ?? tool.name,
    tool.effect.kind === 'irreversible' && `It cannot be undone: ${tool.effect.reason}`,
    tool.approval && 'A person may have to approve each call.',
    tool.tool?.maxCalls !== undefined && `Calls allowed: ${tool.tool.maxCalls}.`,
  ];
  return {
    toolSpec: {
      name: tool.name,
      description: description.filter(Boolean).join('\n'),
      inputSchema: { json: argumentSchema(manifest, tool) },
    },
  };
}

function whatStands({ tool, state }: AgentCall): string {
  if (state.skipped?.failure?.error === Errors.rejected) return 'A person refused this call, and it did not run.';
  if (tool.effect.kind === 'read-only' || effectOf(state) === 'not-done') return 'The call had no effect.';
  if (wasCleared(tool, state)) return 'The call may have taken effect, so it has been undone.';
  return 'The call may have taken effect, and cannot be undone. Do not repeat it.';
}

function resultOf(use: ToolUse, call: AgentCall | undefined): { isError: boolean; data: unknown } {
  if (!call)
    return {
      isError: true,
      data: { error: 'Saga.CallRefused', message: use.refusal, effect: 'The call did not run.' },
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

function messagesOf({ modelCalls, calls }: Conversation, shown: Cut): Message[] {
  return modelCalls.flatMap(({ turn, problems }): Message[] => {
    if (!turn) return [];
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
  });
}

export interface TurnRequest {
  readonly request: ConverseCommandInput;
  readonly promptVersion: string;
}

/** The next request, from the facts alone. Nothing, if the conversation has outgrown the budget. */
export function requestFor(conversation: Conversation, hide: Masker): TurnRequest | undefined {
  const { run, agent, brief } = conversation;
  return fitted(MAX_PROMPT_CHARS, (cut) => {
    const prompt = renderPrompt('agent-turn', {
      goal: hide(brief.goal),
      input: cut(hide(brief.input)),
      output: agent.output,
      turns: agent.maxTurns,
    });
    const request = {
      ...requestSettings(agent.model, agent.guardrail),
      toolConfig: { tools: toolsOf(run.manifest, agent).map((tool) => toolSpec(run.manifest, tool)) },
      messages: [
        { role: 'user', content: [{ text: prompt.text }] } satisfies Message,
        ...messagesOf(conversation, (data) => cut(hide(data))),
      ],
    };
    return { request, promptVersion: prompt.version };
  });
}
