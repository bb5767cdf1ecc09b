import type {
  BedrockRuntimeClient,
  ConverseCommandInput,
  ConverseCommandOutput,
  Message,
} from '@aws-sdk/client-bedrock-runtime';
import type { PlannerSettings } from '../contract/manifest/manifest';
import { sdkNumber } from '../runtime/core/outside-json';

import type { Prompt } from './prompts';

export type ModelChoice = Pick<PlannerSettings, 'model' | 'guardrail' | 'maxTokens'>;

export type ConverseReply = Pick<ConverseCommandOutput, 'output' | 'stopReason' | 'usage'>;

/** What a request is for, by which a script finds its place. Bedrock is not told. */
export interface Occasion {
  readonly task: 'agent' | 'undo-plan' | 'rollback-plan';
  /** The agent's path, the call's, or `plan`. */
  readonly path: string;
  /** Counts the model calls for this task and path, from 1. */
  readonly number: number;
}

/** One call of Bedrock's Converse API. */
export interface Converse {
  (request: ConverseCommandInput, signal: AbortSignal, occasion?: Occasion): Promise<ConverseReply>;
  /** Recorded in place of the model's id, so that no ledger puts a script's words in a model's mouth. */
  readonly recordedAs?: string;
}

/** The SDK's usual settings apply, its retries of throttling and server errors among them. */
export function bedrockConverse(given?: BedrockRuntimeClient): Converse {
  let client = given;
  return async (request, abortSignal) => {
    const sdk = (await import(
      '@aws-sdk/client-bedrock-runtime'
    )) as unknown as typeof import('@aws-sdk/client-bedrock-runtime');
    client ??= new sdk.BedrockRuntimeClient({});
    const reply = await client.send(new sdk.ConverseCommand(request), { abortSignal });
    for (const { toolUse } of reply.output?.message?.content ?? []) {
      if (toolUse?.input)
        toolUse.input = JSON.parse(JSON.stringify(toolUse.input, (_key, part) => sdkNumber(part) ?? part));
    }
    return reply;
  };
}

const DEFAULT_MAX_TOKENS = 8192;

/**
 * The request that opens a conversation. It sets no temperature, forced tool or strict schema, which some models refuse.
 * A guardrail looks for prompt attacks only in what is marked for it, and would take our own instructions for one.
 */
export function firstRequest(
  { model, guardrail, maxTokens = DEFAULT_MAX_TOKENS }: ModelChoice,
  { instructions, data: text }: Prompt,
): ConverseCommandInput & { readonly messages: Message[] } {
  return {
    modelId: model,
    inferenceConfig: { maxTokens },
    ...(guardrail && { guardrailConfig: { guardrailIdentifier: guardrail.id, guardrailVersion: guardrail.version } }),
    system: [{ text: instructions }],
    messages: [{ role: 'user', content: [guardrail ? { guardContent: { text: { text } } } : { text }] }],
  };
}
