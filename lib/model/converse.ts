import type {
  BedrockRuntimeClient,
  ConverseCommandInput,
  ConverseCommandOutput,
} from '@aws-sdk/client-bedrock-runtime';
import { SagaError } from '../contract/errors';
import type { Guardrail } from '../contract/manifest/manifest';
import { sdkNumber } from '../runtime/core/outside-json';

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

const MAX_TOKENS = 8192;

/** Only what every model accepts: some refuse a temperature, a forced tool or a strict schema. */
export function requestSettings(model: string, guardrail?: Guardrail): ConverseCommandInput {
  return {
    modelId: model,
    inferenceConfig: { maxTokens: MAX_TOKENS },
    ...(guardrail && { guardrailConfig: { guardrailIdentifier: guardrail.id, guardrailVersion: guardrail.version } }),
  };
}

/** Aborts the call when its time is up, and does not wait for it to notice: a hung socket or credential lookup may not. */
export async function within<T>(timeoutMs: number, call: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(
      () => {
        reject(new SagaError('TimeoutError', 'No reply came in the time allowed.'));
        controller.abort();
      },
      Math.max(0, timeoutMs),
    );
  });
  try {
    return await Promise.race([call(controller.signal), late]);
  } finally {
    clearTimeout(timer);
  }
}
