import { AsyncLocalStorage, createHook } from 'node:async_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';

interface Call {
  readonly unsettled: Set<number>;
}

/** Whatever Node hands its hooks: a timer, a handle or a request. */
interface Resource {
  hasRef?(): boolean;
  /** Of a socket that is used again. */
  readonly handle?: Resource;
  /** Of a cryptographic job that is not waited for. */
  readonly ondone?: unknown;
}

interface Work {
  readonly call?: Call;
  /** It ends with its first callback. */
  readonly isRequest?: boolean;
  isLive(): boolean;
}

const REQUEST = /^(FSREQ|FILEHANDLECLOSE|GET\w+REQ|QUERYWRAP)/;

/** Knows whether anything of the handlers is left that could act later, in this thread. */
export class ThreadWork {
  private readonly context = new AsyncLocalStorage<Call>();
  private readonly running = new Set<Call>();
  private readonly works = new Map<number, Work>();

  constructor() {
    const init = (id: number, type: string, _trigger: number, resource: Resource): void => {
      const call = this.context.getStore();
      if (type === 'PROMISE') call?.unsettled.add(id);
      const work = type === 'PROMISE' ? undefined : workOf(type, resource, call, () => callersOf(init));
      if (work) this.works.set(id, work);
    };
    createHook({
      init,
      after: (id) => this.works.get(id)?.isRequest && this.works.delete(id),
      destroy: (id) => this.works.delete(id),
      promiseResolve: (id) => {
        for (const call of this.running) call.unsettled.delete(id);
      },
    }).enable();
  }

  /** Makes a call. If it throws, says whether work is left that belongs to no other call in progress. */
  async run(handle: () => unknown): Promise<{ output: unknown } | { error: unknown; leavesWork: boolean }> {
    const call: Call = { unsettled: new Set() };
    this.running.add(call);
    try {
      return { output: await this.context.run(call, handle) };
    } catch (error) {
      // Node tells of what has ended a turn later.
      await nextTurn();
      await nextTurn();
      return { error, leavesWork: this.isLeftBy(call) };
    } finally {
      this.running.delete(call);
    }
  }

  private isLeftBy(own: Call): boolean {
    // It may be queued behind another call, and so have nothing of its own but a promise.
    if (this.running.size > 1 && own.unsettled.size > 0) return true;
    return [...this.works.values()].some(
      ({ call, isLive }) => (!call || call === own || !this.running.has(call)) && isLive(),
    );
  }
}

function workOf(type: string, resource: Resource, call: Call | undefined, callers: () => string[]): Work | undefined {
  const weak = new WeakRef(resource.handle ?? resource);
  const isHeld = (): boolean => weak.deref()?.hasRef?.() ?? false;
  if (type === 'Timeout' || type === 'Immediate' || type === 'PROCESSWRAP') {
    // The handlers' own count even if they would let a process exit. Those that Node sets for idle sockets do not.
    const frames = callers().filter((frame) => !/node:(internal\/)?(timers|async_hooks|child_process)/.test(frame));
    const isHandlers = !isFrameOfNode(frames[0] ?? ' node:');
    return isHandlers || call ? { call, isLive: () => isHandlers || isHeld() } : undefined;
  }
  if (weak.deref()?.hasRef) return { call, isLive: isHeld };
  if (!call) return undefined;
  if (REQUEST.test(type)) return { call, isRequest: true, isLive: () => true };
  return type.endsWith('REQUEST') ? { call, isRequest: true, isLive: () => !!weak.deref()?.ondone } : undefined;
}

/** The lines of the stack from the caller of `callee` outwards. */
function callersOf(callee: (...args: never[]) => unknown): string[] {
  const trace = { stack: '' };
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 20;
  Error.captureStackTrace(trace, callee);
  Error.stackTraceLimit = stackTraceLimit;
  return String(trace.stack).split('\n').slice(1);
}

function isFrameOfNode(frame: string): boolean {
  return /[ (]node:|<anonymous>\)?$/.test(frame);
}
