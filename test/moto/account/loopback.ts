import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { setTimeout as pause } from 'node:timers/promises';

/** Far more than anything needs, so that a busy computer does not fail a check. */
export const PATIENCE_MS = 240_000;

/** Listens on a free loopback port, and gives its URL. */
export async function listen(server: Server): Promise<string> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export async function eventually<T>(what: string, ask: () => T | Promise<T>): Promise<NonNullable<Exclude<T, false>>> {
  for (const endMs = Date.now() + PATIENCE_MS; Date.now() < endMs; await pause(250)) {
    const answer = await ask();
    if (answer) return answer as NonNullable<Exclude<T, false>>;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}
