import { HOUR_MS, MINUTE_MS } from '../../contract/data/durations';
import { digest } from '../../contract/data/keys';
import { SideList } from '../side-list';
import type { Store } from '../store';
import { paddedLong } from '../store';
import { isWarning, type Notice } from './work';

/** One of the few notices of an episode that are sent by themselves. */
interface Slot {
  readonly number: number;
  readonly episodeMs: number;
  readonly atMs: number;
  readonly notice: string;
  readonly cause: string;
  readonly expiresAt: number;
}

/** A notice that waits for a digest. Its text is dropped, so it holds none of a run's data. */
export interface Held extends Pick<Notice, 'id' | 'kind' | 'run' | 'name' | 'subject' | 'group' | 'cause'> {
  readonly atMs: number;
  readonly dueAtMs: number;
}

/** A group's warnings, or its other notices. They are counted apart, so that routine warnings hold up no alarm. */
interface Stream {
  readonly slots: SideList<Slot>;
  readonly lastHeld: SideList<{ atMs: number }>;
  /** The latest first. */
  readonly recent: readonly Slot[];
  readonly heldAtMs: number;
  /** When the episode began. Absent if none is going on. */
  readonly episodeMs?: number;
}

const ALONE = { ofOneCause: 3, inAll: 4, warnings: 2 };
/** An episode is over once there has been no notice for this long. */
const QUIET_MS = 30 * MINUTE_MS;
/** From the start of an episode. Hourly ones follow. */
const FIRST_DIGEST_MS = 10 * MINUTE_MS;
/** How long after its time a digest is sent, so that all which is meant for it has been written. */
const GRACE_MS = MINUTE_MS;
/** No digest is quicker than this. */
const SOONEST_MS = 5 * MINUTE_MS;
const SLOT_KEPT_MS = 30 * 24 * HOUR_MS;

function nextDigestMs(episodeMs: number, nowMs: number, withinMs = HOUR_MS): number {
  const sinceMs = nowMs - episodeMs;
  const everyMs = Math.min(withinMs, HOUR_MS);
  const beatMs = (Math.floor(sinceMs / everyMs) + 1) * everyMs;
  return episodeMs + (sinceMs < FIRST_DIGEST_MS ? Math.min(FIRST_DIGEST_MS, beatMs) : beatMs);
}

/** The stretches of time in which a group gets notice after notice, and the notices that are held back in them. */
export class Episodes {
  private readonly held: SideList<Held>;

  constructor(private readonly home: { readonly store: Store; readonly scope: string; now(): number }) {
    const keyOf = ({ dueAtMs, run, id }: Held): string => `${paddedLong(dueAtMs)}/${digest(run, id)}`;
    this.held = new SideList<Held>(home.store, home.scope, 'held', keyOf);
  }

  /** False if the notice is one of the first few, or cannot wait, and is to be sent now. */
  async holdBack(notice: Notice): Promise<boolean> {
    if ((notice.withinMs ?? SOONEST_MS) < SOONEST_MS) return false;
    const own = { notice: digest(notice.run, notice.id), cause: JSON.stringify(notice.cause ?? notice.kind) };
    const isMild = isWarning(notice);
    for (;;) {
      const atMs = this.home.now();
      const { slots, lastHeld, recent, heldAtMs, episodeMs = atMs } = await this.streamOf(notice, isMild);
      if (recent.some((slot) => slot.notice === own.notice)) return false;
      const taken = recent.filter((slot) => slot.episodeMs === episodeMs);
      const isFull = taken.length >= (isMild ? ALONE.warnings : ALONE.inAll);
      if (isFull || taken.filter(({ cause }) => cause === own.cause).length >= ALONE.ofOneCause) {
        if (atMs - heldAtMs >= MINUTE_MS) await lastHeld.put({ atMs });
        // Warnings ride with the digests of an outage.
        await this.hold(notice, (isMild && (await this.streamOf(notice, false)).episodeMs) || episodeMs);
        return true;
      }
      const expiresAt = Math.ceil((atMs + SLOT_KEPT_MS) / 1000);
      await slots.add({ ...own, number: (recent[0]?.number ?? 0) + 1, episodeMs, atMs, expiresAt });
    }
  }

  /** Those whose digest is to be sent. */
  due(): Promise<Held[]> {
    return this.held.list({ after: paddedLong(this.home.now() - GRACE_MS + 1), descending: true });
  }

  release(held: Held): Promise<void> {
    return this.held.remove(this.held.keyOf(held));
  }

  private async streamOf({ group = '' }: Notice, ofWarnings: boolean): Promise<Stream> {
    const { store, scope } = this.home;
    const name = digest(group, String(ofWarnings));
    const slots = new SideList<Slot>(store, scope, `episodes#${name}`, ({ number }) => paddedLong(number));
    const lastHeld = new SideList<{ atMs: number }>(store, scope, 'episodes', () => name);
    const [recent, last] = await Promise.all([
      slots.list({ descending: true, limit: ALONE.inAll }),
      lastHeld.get(name),
    ]);
    const [[latest], heldAtMs] = [recent, last?.atMs ?? 0];
    const isGoingOn = latest && this.home.now() - Math.max(latest.atMs, heldAtMs) < QUIET_MS;
    return { slots, lastHeld, recent, heldAtMs, episodeMs: isGoingOn ? latest.episodeMs : undefined };
  }

  /** A write that was so slow that its digest may have gone out is made again, for the next. */
  private async hold(
    { id, kind, run, name, subject, group, cause, withinMs }: Notice,
    episodeMs: number,
  ): Promise<void> {
    for (let dueAtMs = Number.NEGATIVE_INFINITY; this.home.now() > dueAtMs + GRACE_MS / 2; ) {
      const atMs = this.home.now();
      dueAtMs = nextDigestMs(episodeMs, atMs, withinMs);
      await this.held.put({ id, kind, run, name, subject, group, cause, atMs, dueAtMs });
    }
  }
}
