import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as pause } from 'node:timers/promises';
import { messageOf } from '../contract/errors';
import type { Ports } from '../runtime/core/ports';
import { answerCallback, MAX_CALLBACK_BYTES } from '../runtime/operate/callbacks';
import { readBounded } from '../targets/bytes';

export interface CallbackServer {
  readonly port: number;
  readonly url: string;
  close(): Promise<void>;
}

function listen(server: Server, port: number): Promise<unknown> {
  server.listen(port, '127.0.0.1').unref();
  return once(server, 'listening');
}

/** Listens on loopback, and on the port that the run had before, so that a URL which was handed out still works. */
export async function serveCallbacks(
  ports: () => Ports,
  earlierPort: number | undefined,
  warn?: (message: string) => void,
): Promise<CallbackServer> {
  const server = createServer(async (request, response) => {
    try {
      const body = await readBounded(request.iterator({ destroyOnReturn: false }), MAX_CALLBACK_BYTES);
      const { method = '', url = '' } = request;
      const answer = await answerCallback(ports(), { method, path: url.split('?')[0] as string, body });
      request.resume();
      response.writeHead(answer.status, { ...answer.headers, connection: 'close' }).end(answer.body);
    } catch (error) {
      response.writeHead(500, { connection: 'close' }).end(JSON.stringify({ error: messageOf(error) }));
    }
  });
  await listen(server, earlierPort ?? 0).catch(() => {
    warn?.(`Port ${earlierPort} is taken, so the callback URLs that this run gave out before no longer reach it.`);
    return listen(server, 0);
  });
  const { port } = server.address() as AddressInfo;
  const close = async (): Promise<void> => {
    server.close();
    // An answer that ended the run may still be on its way to whoever sent it.
    await Promise.race([once(server, 'close'), pause(1000, undefined, { ref: false })]);
    server.closeAllConnections();
  };
  return { port, url: `http://127.0.0.1:${port}`, close };
}
