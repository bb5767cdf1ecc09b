import { Errors, misuse, SagaError } from '../../contract/errors';
import { runNamed } from '../core/key-runs';
import type { Ports } from '../core/ports';
import type { Run } from '../core/run';

/** Where runs live: a local state folder, or a deployed stack. */
export interface Backend {
  /** One set of ports for each saga. */
  sagas(): Promise<Ports[]>;
  /** Acts on a run, then returns once the run has closed or waits again. */
  act<T>(run: Run, action: (run: Run) => Promise<T>): Promise<T>;
  /** The run with its own clock, and with what is deployed now, where the backend has those. */
  current?(run: Run): Promise<Run>;
  /** Runs a trial on a copy of the run by the clock that `act` would use, where that is not the run's own. */
  rehearse?<T>(run: Run, trial: (now: () => number) => Promise<T>): Promise<T>;
  /** Who is acting, where the backend can tell. */
  caller?(): Promise<string>;
  /** Removes the backend's own copies of a forgotten run's data, where it can. */
  scrub?(run: Run): Promise<void>;
  /** The facts that the Object Lock archive holds of a run, by key; absent where there is no archive. */
  archived?(run: Run): Promise<Map<string, unknown> | undefined>;
  /** States entered so far, and how many of them in Standard executions. */
  transitions(run: Run): Promise<{ transitions: number; billedTransitions: number }>;
}

export interface Started {
  readonly run: Run;
  /** The business key had a run already, which this is. */
  readonly isDuplicate: boolean;
}

export async function currentRun(backend: Pick<Backend, 'current'>, run: Run): Promise<Run> {
  return (await backend.current?.(run)) ?? run;
}

export function sagaNameOf({ scope }: Ports): string {
  return scope.slice(scope.lastIndexOf('/') + 1);
}

export async function sagasNamed(backend: Backend, saga: string | undefined): Promise<Ports[]> {
  const all = await backend.sagas();
  const named = all.filter((ports) => saga === undefined || sagaNameOf(ports) === saga);
  if (saga === undefined || named.length > 0) return named;
  throw misuse(`There is no saga "${saga}" here. There are: ${all.map(sagaNameOf).join(', ') || 'none'}.`);
}

/** Finds a run by its name among the backend's sagas. */
export async function locateRun(backend: Backend, id: string, saga?: string): Promise<Run> {
  const runs: Run[] = [];
  let removed: Error | undefined;
  for (const ports of await sagasNamed(backend, saga)) {
    try {
      runs.push(await runNamed(ports, id));
    } catch (error) {
      if ((error as Error).name !== Errors.unknownRun) throw error;
      if ('isRemoved' in (error as Error)) removed = error as Error;
    }
  }
  if (runs.length === 1) return runs[0] as Run;
  if (runs.length === 0 && removed) throw removed;
  if (runs.length === 0)
    throw new SagaError(
      Errors.unknownRun,
      `There is no run ${JSON.stringify(id)}. "saga runs" lists them; check --state or --stack.`,
    );
  throw misuse(
    `${runs.map((run) => run.manifest.saga).join(' and ')} each have a run ${JSON.stringify(id)}. Choose with --saga.`,
  );
}
