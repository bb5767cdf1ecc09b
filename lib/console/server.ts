import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as pause } from 'node:timers/promises';
import { getRequestListener } from '@hono/node-server';
import { messageOf, misuse } from '../contract/errors';
import { sagasNamed } from '../runtime/operate/backend';
import { consoleApp } from './app';
import { loadAssets } from './assets';
import { BulkActs } from './bulk/bulk-acts';
import type { ConsoleSettings } from './settings';

export interface RunningConsole {
  /** With the token in its fragment, which a browser sends to no server. */
  readonly url: string;
  readonly origin: string;
  readonly token: string;
  /** Returns once the requests in progress have been answered, the sweeper's turns are over, and an act on many runs has stopped. */
  close(): Promise<void>;
}

const HOST = '127.0.0.1';
const DEFAULT_PORT = 7242;
const SWEEP_EVERY_MS = 3000;

async function keepSweeping({ backend, saga, sweeper }: ConsoleSettings, signal: AbortSignal): Promise<void> {
  while (sweeper && !signal.aborted) {
    // A state folder that cannot be read fails every page too, which says why.
    await sagasNamed(backend, saga)
      .then((sagas) => sweeper.sweep(sagas, signal))
      .catch(() => {});
    await pause(SWEEP_EVERY_MS, undefined, { signal }).catch(() => {});
  }
  await sweeper?.idle();
}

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
  const bulkActs = new BulkActs(settings);
  const app = consoleApp(settings, token, await loadAssets(), bulkActs);
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await listen(server, port);
  const origin = `http://${HOST}:${(server.address() as AddressInfo).port}`;
  const stopping = new AbortController();
  const sweeping = keepSweeping(settings, stopping.signal);
  const close = async (): Promise<void> => {
    stopping.abort();
    // An open page keeps its connection alive, so each is dropped as soon as it falls idle.
    const dropping = setInterval(() => server.closeIdleConnections(), 50);
    await once(server.close(), 'close');
    clearInterval(dropping);
    await Promise.all([sweeping, bulkActs.close()]);
  };
  return { url: `${origin}/#token=${token}`, origin, token, close };
}
