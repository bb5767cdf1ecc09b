import { digest } from '../../contract/data/keys';
import type { Begin } from '../../ledger/facts';
import { SideList } from '../../ledger/side-list';
import type { JobRef, Ports } from '../core/ports';

// A handle is all that some of those who end a job know of it: a callback's secret, or an execution's ARN.

interface Handle {
  readonly ref: JobRef;
  readonly expiresAt: number;
}

const KEPT_AFTER_LEASE_SECONDS = 30 * 86_400;
const ONLY = 'handle';

/** When the table removes what is kept beside a job's facts, in epoch seconds. */
export function keptUntilSeconds(begin: Begin): number {
  return Math.ceil(begin.leaseEndsAtMs / 1000) + KEPT_AFTER_LEASE_SECONDS;
}

/** Only a hash of the handle is stored. */
function placeOf({ store, scope }: Ports, handle: string): SideList<Handle> {
  return new SideList<Handle>(store, scope, `job#${digest(ONLY, handle)}`, () => ONLY);
}

export function keepHandle(ports: Ports, handle: string, ref: JobRef, begin: Begin): Promise<void> {
  return placeOf(ports, handle).put({ ref, expiresAt: keptUntilSeconds(begin) });
}

export async function jobByHandle(ports: Ports, handle: string): Promise<JobRef | undefined> {
  return (await placeOf(ports, handle).get(ONLY))?.ref;
}
