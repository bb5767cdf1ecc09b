import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { check, lock } from 'proper-lockfile';
import { readJson, writeAtomically } from './files';

/** A killed command's lock is taken over after this long. */
const STALE_LOCK_MS = 5000;

export interface RunLock {
  /** While `work` goes on, its owner sweeps the run again and again, so others need not wait for their turn. */
  following(work: () => Promise<void>): Promise<void>;
  release(): Promise<void>;
}

function isFollowed(marker: string): boolean {
  const pid = readJson<number>(marker);
  try {
    return pid !== undefined && process.kill(pid, 0);
  } catch {
    return false;
  }
}

export type Driver = 'alive' | 'killed' | 'none';

/** Who holds a run's lock. */
export async function driverAt(path: string): Promise<Driver> {
  if (await check(path, { realpath: false, stale: STALE_LOCK_MS })) return 'alive';
  return existsSync(`${path}.lock`) ? 'killed' : 'none';
}

/** One command drives a run at a time. Nothing where another follows it, and so will see what is in the ledger. */
export async function lockRun(path: string): Promise<RunLock | undefined> {
  const marker = `${path}.following`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  for (; ; await pause(100)) {
    // Losing the lock is survivable: every Task may run twice.
    const unlock = await lock(path, { realpath: false, stale: STALE_LOCK_MS, onCompromised: () => {} }).catch(
      (error: NodeJS.ErrnoException) => (error.code === 'ELOCKED' ? undefined : Promise.reject(error)),
    );
    if (!unlock && isFollowed(marker)) return undefined;
    if (!unlock) continue;
    rmSync(marker, { force: true });
    return {
      following: (work) => {
        writeAtomically(marker, String(process.pid));
        return work().finally(() => rmSync(marker, { force: true }));
      },
      release: () => unlock().catch(() => {}),
    };
  }
}
