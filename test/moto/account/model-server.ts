import { createServer } from 'node:http2';
import { buffer } from 'node:stream/consumers';
import type { ContentBlock, ConverseCommandInput } from '@aws-sdk/client-bedrock-runtime';
import { readRequest, type SignedRequest } from './aws-calls';
import { listen } from './loopback';

/** A reply's content, or nothing for an outage. */
export type ModelScript = (request: ConverseCommandInput, run: string) => ContentBlock[] | undefined;

/** Speaks Converse over HTTP/2, as Bedrock does. The script is that of the run whose id is in the request. */
export function startModelServer(
  record: (request: SignedRequest) => void,
  scripts: ReadonlyMap<string, ModelScript>,
): Promise<string> {
  const server = createServer(async (incoming, response) => {
    const body = await buffer(incoming);
    record(readRequest(incoming.method, incoming.url, incoming.headers, body));
    const [id, script] = [...scripts].find(([run]) => body.includes(run)) ?? [];
    const content = script?.(JSON.parse(`${body}`), id);
    if (!content) {
      response.writeHead(403, { 'x-amzn-errortype': 'AccessDeniedException' }).end('{"message":"No model answers."}');
      return;
    }
    response.writeHead(200, { 'content-type': 'application/json' }).end(
      JSON.stringify({
        output: { message: { role: 'assistant', content } },
        stopReason: content.some((block) => block.toolUse) ? 'tool_use' : 'end_turn',
        usage: { inputTokens: 100, outputTokens: 20, totalTokens: 120 },
      }),
    );
  });
  return listen(server);
}
