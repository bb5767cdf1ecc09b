import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { messageOf, misuse } from '../contract/errors';
import { consoleApp } from './app';
import { bundleAssets } from './assets';
import type { ConsoleSettings } from './settings';

export interface RunningConsole {
  /** With the token in its fragment, which a browser sends to no server. */
  readonly url: string;
  readonly origin: string;
  readonly token: string;
  /** Returns once the requests in progress have been answered. */
  close(): Promise<void>;
}

const HOST = '127.0.0.1';
const DEFAULT_PORT = 7242;

async function listen(server: Server, port: number | undefined): Promise<void> {
  try {
    await once(server.listen(port ?? DEFAULT_PORT, HOST), 'listening');
  } catch (error) {
    if (port === undefined) return listen(server, 0);
    throw misuse(`Cannot serve on port ${port}: ${messageOf(error)}. Choose another --port.`);
  }
}

export async function startConsole(settings: ConsoleSettings, port?: number): Promise<RunningConsole> {
  const token = randomBytes(24).toString('base64url');
  const app = consoleApp(settings, token, await bundleAssets());
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await listen(server, port);
  const origin = `http://${HOST}:${(server.address() as AddressInfo).port}`;
  const close = async (): Promise<void> => {
    // An open page keeps its connection alive, so each is dropped as soon as it falls idle.
    const dropping = setInterval(() => server.closeIdleConnections(), 50);
    await once(server.close(), 'close');
    clearInterval(dropping);
  };
  return { url: `${origin}/#token=${token}`, origin, token, close };
}
