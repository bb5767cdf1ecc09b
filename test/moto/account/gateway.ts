import { once } from 'node:events';
import { createServer, type IncomingMessage, type OutgoingHttpHeaders, request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { readRequest, type SignedRequest } from './aws-calls';
import { listen } from './loopback';

export interface Reply {
  readonly status: number;
  readonly headers?: OutgoingHttpHeaders;
  readonly body: string | Buffer;
}

export type Answer = (incoming: IncomingMessage, body: Buffer, signed: SignedRequest | undefined) => Promise<Reply>;

export async function forward(
  url: string,
  { method, url: path, headers }: IncomingMessage,
  body: Buffer,
): Promise<Reply> {
  const { expect: _, 'transfer-encoding': __, ...kept } = headers;
  const sent = request(url, { method, path, agent: false, headers: { ...kept, 'content-length': body.length } });
  const [answer] = (await once(sent.end(body), 'response')) as [IncomingMessage];
  return { status: answer.statusCode, headers: answer.headers, body: await buffer(answer) };
}

/** The one endpoint that everything in the account speaks to, so that no call goes unrecorded. */
export function startGateway(record: (request: SignedRequest) => void, answer: Answer): Promise<string> {
  // An idle connection is never closed from here, because a client might be reusing it just then.
  const server = createServer({ keepAliveTimeout: 0, requestTimeout: 0 }, async (incoming, response) => {
    try {
      const body = await buffer(incoming);
      const signed = readRequest(incoming.method, incoming.url, incoming.headers, body);
      if (signed) record(signed);
      const reply = await answer(incoming, body, signed);
      response.writeHead(reply.status, reply.headers).end(reply.body);
    } catch (error) {
      console.error(`${incoming.method} ${incoming.url}: ${error.stack}`);
      response.writeHead(502).end();
    }
  });
  return listen(server);
}
