import type {
  BedrockRuntimeClient,
  ConverseCommandInput,
  ConverseCommandOutput,
} from '@aws-sdk/client-bedrock-runtime';

export type ConverseReply = Pick<ConverseCommandOutput, 'output' | 'stopReason' | 'usage'>;

/** One call of Bedrock's Converse API. */
export type Converse = (request: ConverseCommandInput, signal: AbortSignal) => Promise<ConverseReply>;

export function bedrockConverse(given?: BedrockRuntimeClient): Converse {
  let client = given;
  return async (request, abortSignal) => {
    const sdk = (await import(
      '@aws-sdk/client-bedrock-runtime'
    )) as unknown as typeof import('@aws-sdk/client-bedrock-runtime');
    client ??= new sdk.BedrockRuntimeClient({});
    return client.send(new sdk.ConverseCommand(request), { abortSignal });
  };
}
