import { randomBytes } from 'node:crypto';
import { DAY_MS } from '../contract/data/durations';
import { digest } from '../contract/data/keys';
import type { GateRef } from '../ledger/facts';
import { SideList } from '../ledger/side-list';
import type { Ports } from '../runtime/core/ports';
import type { Run } from '../runtime/core/run';
import type { GateBrief } from '../view/gate-brief';

/** The right to answer one gate. Its secret is only ever in the message that carried it. */
export interface Link extends GateRef {
  readonly hash: string;
  readonly run: string;
  /** Absent where a whole group or channel got the same link. */
  readonly approver?: string;
  /** When the table's time-to-live removes it, in epoch seconds. */
  readonly expiresAt: number;
}

/** A link decides nothing once its gate has closed. For this long after, it can still say how the gate ended. */
const EXPLAINS_FOR_MS = 30 * DAY_MS;
const SECRET_BYTES = 32;
const SECRET = /^[\w-]{43}$/;

function linksOf({ store, scope }: Ports): SideList<Link> {
  return new SideList<Link>(store, scope, 'links', (link) => link.hash);
}

export function newSecret(): string {
  return randomBytes(SECRET_BYTES).toString('base64url');
}

/** In epoch seconds, when the table may remove what leads to a gate. */
export function explainedUntil({ expiresAtMs }: GateBrief): number {
  return Math.ceil((expiresAtMs + EXPLAINS_FOR_MS) / 1000);
}

/** Returns the new link's secret. */
export async function issueLink(run: Run, brief: GateBrief, approver?: string): Promise<string> {
  const secret = newSecret();
  const { path, gate } = brief;
  const expiresAt = explainedUntil(brief);
  await linksOf(run.ports).put({ hash: digest(secret), run: run.ref.id, path, gate, approver, expiresAt });
  return secret;
}

export async function findLink(ports: Ports, secret: string): Promise<Link | undefined> {
  if (!SECRET.test(secret)) return undefined;
  const link = await linksOf(ports).get(digest(secret));
  // Time-to-live can lag by days.
  return link && ports.now() < link.expiresAt * 1000 ? link : undefined;
}
