import { setTimeout as pause } from 'node:timers/promises';
import { type Attempt, everyAttempt, latestRound, type StepState } from '../ledger/fold';
import { stopExecutions } from '../runtime/attempts/executions';
import { jobStatus } from '../runtime/attempts/job-leases';
import type { Run } from '../runtime/core/run';
import { collectExecution, wakeAll } from '../runtime/operate/jobs';
import { quietAtMs } from '../runtime/protocol/effects';
import { realTime } from './engine/clock';
import { settleMsAt } from './in-flight';

const TICK_MS = 100;
/** No status event reaches a local run, so it asks. */
const DESCRIBE_EVERY_MS = 2000;

/** A local run's callbacks and executions. They take real time, so the run's clock may not skip while one is at work. */
export class LocalJobs {
  private describedAtMs = 0;
  private readonly announced = new Set<string>();

  constructor(
    private readonly findRun: () => Promise<Run | undefined>,
    private readonly warn?: (message: string) => void,
  ) {}

  /** Lets a moment of a wait pass in real time, if any job is at work or may still act. */
  async outwait(waitMs: number): Promise<boolean> {
    const { isAtWork, mayAct } = await this.look();
    if (isAtWork || mayAct) await pause(Math.min(waitMs, TICK_MS));
    return isAtWork || mayAct;
  }

  async isAtWork(): Promise<boolean> {
    return (await this.look()).isAtWork;
  }

  /** Settles the run again and again until no job is at work, or `waitMs` is up. */
  async follow(settle: () => Promise<void>, waitMs: number, keepsAlive: boolean): Promise<void> {
    const endMs = realTime() + waitMs;
    while (realTime() < endMs) {
      await pause(TICK_MS, undefined, { ref: keepsAlive });
      await settle();
      if (!(await this.isAtWork())) return;
    }
    this.warn?.('The run is still at work. Its callbacks are heard only while a command follows it: "saga resume".');
  }

  /** Also does what Step Functions would: wakes a Task whose job has had its time, and tells of an execution's end. */
  private async look(): Promise<{ isAtWork: boolean; mayAct: boolean }> {
    const run = await this.findRun();
    if (!run) return { isAtWork: false, mayAct: false };
    const state = await run.ledger.read();
    const steps = [...state.steps.values()];
    const open = steps.flatMap(everyAttempt).filter((attempt) => isReal(attempt) && !attempt.end);
    const isDue = realTime() - this.describedAtMs >= DESCRIBE_EVERY_MS;
    if (isDue && open.length > 0) this.describedAtMs = realTime();
    for (const { begin } of open) {
      const { execution } = begin.job ?? {};
      if (execution && isDue) await collectExecution(run.ports, execution);
      const isOver = execution
        ? run.ports.now() >= begin.atMs + begin.timeoutMs
        : typeof (await jobStatus(run, begin)) === 'object';
      if (isOver) await wakeAll(run, begin);
      this.announce(`${begin.path} waits for ${execution ?? 'its callback'}.`);
    }
    const acting = steps.find((step) => run.ports.now() < quietOfJobs(run, step));
    const { verdict, plan } = latestRound(state);
    // Another command's cancel has reached the ledger, and no machine.
    if (verdict?.actor && !plan) await stopExecutions(run, state.steps);
    if (acting && verdict?.direction === 'rollback')
      this.announce(`The work behind ${acting.path} may still act, so waits take real time until it cannot.`);
    return { isAtWork: open.length > 0, mayAct: acting !== undefined };
  }

  private announce(line: string): void {
    if (!this.announced.has(line)) this.warn?.(line);
    this.announced.add(line);
  }
}

function isReal({ begin: { job } }: Attempt): boolean {
  return job?.callbackMs !== undefined || job?.execution !== undefined;
}

/** Of the work that is known to have begun. A start that failed is a request in flight, like any other. */
function quietOfJobs({ manifest }: Run, { path, attempts, undos }: StepState): number {
  const hasBegun = ({ end }: Attempt): boolean => end?.overAtMs !== undefined || end?.outcome === 'done';
  return quietAtMs([...attempts, ...undos].filter(hasBegun), settleMsAt(manifest, path));
}
