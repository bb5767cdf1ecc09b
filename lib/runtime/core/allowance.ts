import { getHeapStatistics } from 'node:v8';
import { createContext, Script } from 'node:vm';
import { formatDuration } from '../../contract/data/durations';
import { digest } from '../../contract/data/keys';
import { MAX_EVALUATION_BYTES, MAX_EVALUATION_MS } from '../../contract/limits';

/** Nearly every evaluation ends before the first reading, and so never pays for one. */
const READ_EVERY_MS = 5;

const CALL = new Script('work()');
let caller: { work?: () => unknown } | undefined;

/** What has run away in this process, and why. A retry, or the simulator's next scenario, need not find out again. */
const runaways = new Map<string, string>();

export class Runaway extends Error {}

function reading(): { atMs: number; cpuMs: number; heapBytes: number } {
  const { user, system } = process.cpuUsage();
  return { atMs: performance.now(), cpuMs: (user + system) / 1000, heapBytes: getHeapStatistics().used_heap_size };
}

/** The time and memory that one expression or one validation may use. Time is the processor's, so load takes none. */
export class Allowance {
  private start: ReturnType<typeof reading> | undefined;
  private nextReadingMs = performance.now() + READ_EVERY_MS;
  private excess: string | undefined;

  /** `subject` is all that the work depends on. */
  constructor(private readonly subject: unknown) {
    if (runaways.size > 0) this.excess = runaways.get(this.id());
  }

  /** Throws once a limit is passed, and ever after. */
  check(): void {
    if (this.excess === undefined && performance.now() > this.nextReadingMs) this.timeLeftMs();
    if (this.excess !== undefined) throw new Runaway(this.excess);
  }

  /** Stops whatever is left of the work, such as the other items of a list of which one failed. */
  end(): void {
    this.excess ??= 'It has ended.';
  }

  exceed(excess: string): never {
    this.excess = excess;
    runaways.set(this.id(), excess);
    throw new Runaway(excess);
  }

  /** For work that cannot call `check`, such as a regular expression. It is begun again if load took its time. */
  interrupting<T>(work: () => T): T {
    this.check();
    caller ??= createContext({});
    for (let patience = 1; ; patience *= 2) {
      const timeout = Math.ceil(this.timeLeftMs() * patience) + READ_EVERY_MS;
      try {
        return CALL.runInContext(Object.assign(caller, { work }), { timeout });
      } catch (error) {
        if ((error as NodeJS.ErrnoException | undefined)?.code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      } finally {
        caller.work = undefined;
      }
    }
  }

  private timeLeftMs(): number {
    const now = reading();
    this.start ??= now;
    this.nextReadingMs = now.atMs + READ_EVERY_MS;
    // The processor's time counts every thread, so it can also run faster than the clock.
    const leftMs = MAX_EVALUATION_MS - Math.min(now.cpuMs - this.start.cpuMs, now.atMs - this.start.atMs);
    if (leftMs <= 0) this.exceed(`It takes more than ${formatDuration(MAX_EVALUATION_MS)} of processor time.`);
    if (now.heapBytes - this.start.heapBytes > MAX_EVALUATION_BYTES)
      this.exceed(`It takes more than ${MAX_EVALUATION_BYTES / 2 ** 20} MiB of memory.`);
    return leftMs;
  }

  private id(): string {
    return digest(JSON.stringify(this.subject));
  }
}
