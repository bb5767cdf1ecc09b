import type { Json, JsonObject } from '../../contract/data/json';
import type { VirtualClock } from './clock';
import type { Phase, Snapshot, Thread } from './snapshot';

/** When a phase ends by itself, if it does. */
function endOf(phase: Phase): number | undefined {
  if (phase.is === 'retrying' || phase.is === 'waiting') return phase.wakeAtMs;
  if (phase.is !== 'calling') return undefined;
  return Math.min(phase.timeoutAtMs, phase.beatAtMs + (phase.heartbeatMs ?? Number.POSITIVE_INFINITY));
}

/** An execution's threads, each with the timer that ends its phase. */
export class Threads {
  private readonly cancels = new Map<Thread, () => void>();

  constructor(
    private readonly data: Snapshot,
    private readonly clock: VirtualClock,
    private readonly onTimeUp: (thread: Thread) => void,
  ) {}

  add(state: string, input: Json, variables: JsonObject, parent?: Thread['parent']): Thread {
    const id = this.data.nextThread++;
    const thread: Thread = {
      id,
      parent,
      state,
      input,
      variables,
      enteredAtMs: 0,
      retries: [],
      phase: { is: 'starting' },
    };
    this.data.threads.push(thread);
    return thread;
  }

  /** False once anything has overtaken the thread: a timeout, a stop, or a sibling's failure. */
  isAt(thread: Thread, phase: Phase): boolean {
    return this.data.status === 'RUNNING' && thread.phase === phase && this.data.threads.includes(thread);
  }

  arm(thread: Thread, phase: Phase): void {
    this.cancels.get(thread)?.();
    thread.phase = phase;
    const atMs = endOf(phase);
    if (atMs === undefined || !this.isAt(thread, phase)) return;
    const waitsForOthers = phase.is === 'calling' && phase.token !== undefined;
    this.cancels.set(
      thread,
      this.clock.at(atMs, () => this.onTimeUp(thread), waitsForOthers),
    );
  }

  waitingFor(token: string): Thread | undefined {
    if (this.data.status !== 'RUNNING') return undefined;
    return this.data.threads.find(({ phase }) => phase.is === 'calling' && phase.token === token);
  }

  parentOf({ parent }: Thread): Thread | undefined {
    return parent && this.data.threads.find(({ id }) => id === parent.id);
  }

  remove(thread: Thread): void {
    this.removeChildren(thread);
    this.arm(thread, { is: 'starting' });
    this.cancels.delete(thread);
    this.data.threads = this.data.threads.filter((other) => other !== thread);
  }

  removeChildren(thread: Thread): void {
    if (thread.phase.is !== 'joining') return;
    for (const child of this.data.threads.filter(({ parent }) => parent?.id === thread.id)) this.remove(child);
    thread.phase = { is: 'starting' };
  }

  cancelTimers(): void {
    for (const cancel of this.cancels.values()) cancel();
  }
}
