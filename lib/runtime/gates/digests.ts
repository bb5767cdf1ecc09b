import pMap from 'p-map';
import { groupedBy } from '../../contract/data/grouped';
import { messageOf } from '../../contract/errors';
import { parseGateId } from '../../ledger/fact-keys';
import { Episodes, type Held } from '../../ledger/lists/episodes';
import type { Digest, DigestLine, Notice } from '../../ledger/lists/work';
import type { Ports } from '../core/ports';
import { findRunIfAny, type Run } from '../core/run';
import { recordNotice } from '../protocol/transitions/records';

const NAMED_RUNS = 10;
const AT_ONCE = 32;

/** Whether a digest will tell of the notice. An approval is always asked for by itself. */
export async function holdForDigest({ ports }: Run, notice: Notice): Promise<boolean> {
  const isApproval = notice.gate !== undefined && parseGateId(notice.gate.gate).kind !== 'escalation';
  return ports.notifyDigest !== undefined && !isApproval && new Episodes(ports).holdBack(notice);
}

function lineOf(notices: readonly [Held, ...Held[]]): DigestLine {
  const [{ kind, cause, atMs: firstMs }] = notices;
  const names = [...new Set(notices.map(({ run, name }) => name ?? run))];
  const lastMs = (notices.at(-1) as Held).atMs;
  return { kind, cause, runs: names.length, examples: names.slice(0, NAMED_RUNS), firstMs, lastMs };
}

/** Its id stays the same until the next is due, so a retry reaches only those who have not had it. */
function digestOf(notices: readonly [Held, ...Held[]]): Digest {
  const [{ group }] = notices;
  const dueAtMs = notices.reduce((latest, held) => Math.max(latest, held.dueAtMs), 0);
  const lines = [...groupedBy(notices, ({ kind, cause }) => JSON.stringify([kind, cause])).values()].map(lineOf);
  const runs = new Set(notices.map(({ run }) => run)).size;
  return { id: `digest/${group ?? ''}/${dueAtMs}`, group, runs, lines: lines.sort((a, b) => b.runs - a.runs) };
}

/** Tells each group of what was held back for it, and records that in each run. What `untilMs` cuts short is done next time. */
export async function sendDigests(ports: Ports, untilMs: number): Promise<void> {
  if (!ports.notifyDigest) return;
  const episodes = new Episodes(ports);
  const record = async (held: Held): Promise<void> => {
    if (ports.now() >= untilMs) return;
    const run = await findRunIfAny(ports, held.run);
    if (run) await recordNotice(run, { id: held.id, subject: `${held.subject} (in a digest)` });
    await episodes.release(held);
  };
  const due = (await episodes.due()).sort((a, b) => a.atMs - b.atMs);
  const told: Held[][] = [];
  for (const notices of groupedBy(due, ({ group }) => group).values()) {
    const digest = digestOf(notices);
    try {
      await ports.notifyDigest(digest);
      told.push(notices);
    } catch (error) {
      ports.log({ event: 'notification-failed', notice: digest.id, message: messageOf(error) });
      ports.metric('NotificationFailed', 1);
    }
  }
  if (told.length > 0) await pMap(told.flat(), record, { concurrency: AT_ONCE });
}
