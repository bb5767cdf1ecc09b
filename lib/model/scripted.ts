import type { ContentBlock, ConverseCommandInput, StopReason } from '@aws-sdk/client-bedrock-runtime';
import { isObject, type Json, type JsonObject, own } from '../contract/data/json';
import { SagaError } from '../contract/errors';
import { parsePath } from '../contract/manifest/paths';
import type { Converse, ConverseReply } from './converse';
import { NO_REPLY } from './replies';

export interface ScriptedCall {
  readonly tool: string;
  readonly input?: Json;
}

/** Text, a tool call, several calls, an error by its name, text with a stop reason, or any other object as JSON text. */
export type ScriptedReply =
  | string
  | ScriptedCall
  | readonly ScriptedCall[]
  | { readonly error: string }
  | { readonly stopReason: string; readonly text?: string }
  | JsonObject;

/** Replies by whom they are for: an agent's id or path, a planned tool's or its call's, or `plan`. */
export type Script = Readonly<Record<string, readonly ScriptedReply[]>>;

/** Those under a path go before those under its step's id. */
export function repliesFor(script: Script | undefined, path: string): readonly ScriptedReply[] | undefined {
  return own(script, path) ?? own(script, parsePath(path).id);
}

function isCall(value: unknown): value is ScriptedCall {
  return isObject(value) && typeof value.tool === 'string';
}

/** A scripted reply as Bedrock would give it. No model ran, so it counts no tokens. */
export function replyOf(scripted: ScriptedReply, number: number): ConverseReply {
  const reply = (content: ContentBlock[], stopReason: string): ConverseReply => ({
    output: { message: { role: 'assistant', content } },
    stopReason: stopReason as StopReason,
    usage: undefined,
  });
  if (typeof scripted === 'string') return reply([{ text: scripted }], 'end_turn');
  const calls: unknown[] = [scripted].flat();
  if (calls.length > 0 && calls.every(isCall)) {
    const uses = calls.map(({ tool: name, input = {} }, at) => ({ toolUseId: `call${number}_${at}`, name, input }));
    return reply(
      uses.map((toolUse) => ({ toolUse })),
      'tool_use',
    );
  }
  const { error, stopReason, text } = scripted as JsonObject;
  if (typeof error === 'string') throw new SagaError(error, 'A scripted error.');
  if (typeof stopReason === 'string') return reply([{ text: String(text ?? '') }], stopReason);
  return reply([{ text: JSON.stringify(scripted) }], 'end_turn');
}

/** Stands in for Bedrock: gives the replies in order, whoever asks, and then repeats the last. */
export function scriptedConverse(
  replies: readonly (ScriptedReply | Converse)[],
): Converse & { readonly requests: ConverseCommandInput[] } {
  const requests: ConverseCommandInput[] = [];
  const converse: Converse = async (request, signal, occasion) => {
    const next = replies[Math.min(requests.length, replies.length - 1)];
    requests.push(structuredClone(request));
    if (next === undefined) throw new SagaError(NO_REPLY, 'The script has no replies.');
    return typeof next === 'function' ? next(request, signal, occasion) : replyOf(next, requests.length);
  };
  return Object.assign(converse, { requests });
}

/** Keeps no count of its own, so a later process, or a second run, finds its place in the script. */
export function converseByScript(script: Script): Converse {
  const converse: Converse = async (_request, _signal, occasion) => {
    const { path = '', number = 1 } = occasion ?? {};
    const next = repliesFor(script, path)?.[number - 1];
    if (next === undefined) throw new SagaError(NO_REPLY, `The script has no reply ${number} for ${path}.`);
    return replyOf(next, number);
  };
  return Object.assign(converse, { recordedAs: 'the script' });
}
