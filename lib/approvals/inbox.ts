import { type AttentionWork, type GateWork, type Work, worklist } from '../ledger/worklist';
import type { Ports } from '../runtime/core/ports';

/** What waits for a person in one saga. An item can outstay its gate by a sweep; the facts decide. */
export interface Inbox {
  /** Approvals, plans and escalations, the first to expire first. */
  readonly gates: readonly GateWork[];
  /** The oldest first. */
  readonly attention: readonly AttentionWork[];
  /** The limit was reached, so more may be waiting. */
  readonly more: boolean;
}

const DEFAULT_LIMIT = 200;
/** The first key after every `gate/`. Reading down from it meets gates, then `attention/`, and nothing else. */
const PAST_GATES = 'gate0';

/** One query of the worklist, which holds no finished run. A second is needed only when gates alone fill the first. */
export async function inboxOf({ store, scope }: Ports, limit: number = DEFAULT_LIMIT): Promise<Inbox> {
  const list = worklist(store, scope);
  const found = await list.list({ after: PAST_GATES, descending: true, limit });
  const more = found.length === limit;
  const isCrowded = more && found.every((work) => work.kind === 'gate');
  const items: Work[] = isCrowded ? [...found, ...(await list.list({ prefix: 'attention/', limit }))] : found;
  return {
    gates: items.filter((work) => work.kind === 'gate').sort((a, b) => a.expiresAtMs - b.expiresAtMs),
    attention: items.filter((work) => work.kind === 'attention').sort((a, b) => a.sinceMs - b.sinceMs),
    more,
  };
}
