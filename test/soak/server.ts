import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Reply, Request } from './service';

export interface Server {
  readonly url: string;
  answer?(request: Omit<Request, 'step'>, id: string): Promise<Reply>;
  close(): void;
}

/** Serves /REGION/VERB/STEP on loopback. */
export async function listen(): Promise<Server> {
  const http = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, server.url);
    const [, region, verb, id] = pathname.split('/') as [string, string, Request['verb'], string];
    const input = request.method === 'GET' ? Object.fromEntries(searchParams) : JSON.parse(await text(request));
    const key = request.headers['idempotency-key'] as string;
    const { status, body = {} } = await server.answer({ region, verb, key, input }, id);
    if (status === 0) return request.socket.destroy();
    response.writeHead(status, { 'content-type': 'application/json', ...(status === 429 && { 'retry-after': '3' }) });
    response.end(JSON.stringify(body));
  });
  // An idle connection that the server closes would be a fault that no seed chose.
  http.keepAliveTimeout = 0;
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const server: Server = {
    url: `http://127.0.0.1:${(http.address() as AddressInfo).port}`,
    close: () => http.close().closeAllConnections(),
  };
  return server;
}
