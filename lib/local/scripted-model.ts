import type { Json } from '../contract/json';
import type { Converse, ConverseReply } from '../model/converse';

/** A text, a tool call, an error to throw, or a value to answer as JSON, such as a rollback plan. */
export type ModelReply = string | { readonly tool: string; readonly input?: Json } | Error | object;

/** The replies in turn, of which the last repeats; or a function in place of Bedrock's Converse. */
export type ScriptedModel = ModelReply | readonly ModelReply[] | Converse;

export function converseReply(reply: ModelReply, toolUseId: string): ConverseReply {
  if (reply instanceof Error) throw reply;
  const usage = { inputTokens: 0, outputTokens: 0, totalTokens: 0 };
  if (typeof reply === 'object' && 'tool' in reply) {
    const toolUse = { toolUseId, name: reply.tool, input: reply.input ?? {} };
    return { output: { message: { role: 'assistant', content: [{ toolUse }] } }, stopReason: 'tool_use', usage };
  }
  const text = typeof reply === 'string' ? reply : JSON.stringify(reply);
  return { output: { message: { role: 'assistant', content: [{ text }] } }, stopReason: 'end_turn', usage };
}

export function scriptedModel(model: ScriptedModel): Converse {
  if (typeof model === 'function') return model as Converse;
  const replies: readonly ModelReply[] = Array.isArray(model) ? model : [model];
  let calls = 0;
  return async () => {
    const reply = replies[Math.min(calls++, replies.length - 1)];
    return converseReply(reply ?? new Error('The scripted model has no replies.'), `call${calls}`);
  };
}
