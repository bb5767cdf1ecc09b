import { setTimeout } from 'node:timers/promises';
import { SideList } from '../ledger/side-list';
import type { Store } from '../ledger/store';
import type { Ports } from '../runtime/core/ports';

/** SNS suspends an email subscription that gets more than ten messages a second, and sagas may share an approver. */
const TURN_MS = 250;
const TRIES = 12;
const KEPT_SECONDS = 3600;

interface Turn {
  readonly number: number;
  readonly expiresAt: number;
}

/** So that the senders of one process do not contend with each other. */
const lastTried = new WeakMap<Store, number>();

/** Waits for a moment at which none of the saga's functions sends. Throws if too many others are waiting for one. */
export async function awaitTurn(
  { store, scope }: Pick<Ports, 'store' | 'scope'>,
  pause: (ms: number) => Promise<void> = setTimeout,
): Promise<void> {
  const turns = new SideList<Turn>(store, scope, 'turns', ({ number }) => String(number));
  for (let tries = 0; tries < TRIES; tries++) {
    const number = Math.max(Math.floor(Date.now() / TURN_MS), (lastTried.get(store) ?? 0) + 1);
    lastTried.set(store, number);
    if (!(await turns.add({ number, expiresAt: Math.ceil(Date.now() / 1000) + KEPT_SECONDS }))) continue;
    await pause(Math.max(0, number * TURN_MS - Date.now()));
    // Senders that are late for their turns would all send at once.
    if (Date.now() < (number + 2) * TURN_MS) return;
  }
  throw new Error('Many notices are being sent just now. The sweeper will send this one.');
}
