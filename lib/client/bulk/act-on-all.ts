import { setMaxListeners } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import pMap from 'p-map';
import { Errors, messageOf, misuse } from '../../contract/errors';
import type { Actor } from '../../ledger/facts';
import { readOutline } from '../../ledger/outline';
import type { Ports } from '../../runtime/core/ports';
import { findRun, findRunIfAny, type Run } from '../../runtime/core/run';
import { type Backend, currentRun, sagaNameOf } from '../../runtime/operate/backend';
import type { RunStatus } from '../../view/brief';
import { see } from '../../view/masking';
import { reportOf } from '../../view/report';
import { findRuns, type RunFilter } from '../../view/search';
import { loadBatch, type Member, saveBatch } from './batches';
import { BULK_VERBS, type BulkVerb, VERBS } from './verbs';

export interface BulkRun {
  readonly run: string;
  readonly saga: string;
  /** As it was just after the act, which on a stack returns before the run has ended. */
  readonly outcome: RunStatus;
  /** Absent in a dry run. `already`: an earlier try, or someone else, got there first. */
  readonly status?: 'done' | 'already';
  readonly note?: string;
}

export interface BulkRefusal {
  readonly run: string;
  readonly saga: string;
  readonly why: string;
}

export interface BulkResult {
  readonly dryRun: boolean;
  /** Stands for exactly the runs of the dry run, for a day. */
  readonly confirm: string;
  readonly runs: readonly BulkRun[];
  /** Those that match, and whose state does not allow the act. One with several gates may be among `runs` too. */
  readonly refused: readonly BulkRefusal[];
  /** Those on which the act broke off with an error. Confirming again tries them again. */
  readonly failed: readonly BulkRefusal[];
  /** How many it had not come to when it was stopped. */
  readonly remaining: number;
}

export interface BulkOptions {
  /** From the dry run. Without it, nothing is done. */
  readonly confirm?: string;
  /** In a dry run: take only so many, the newest. */
  readonly limit?: number;
  /** Runs a second. @default 10 */
  readonly rate?: number;
  /** Is told how many runs have been handled. */
  readonly onProgress?: (progress: { readonly handled: number; readonly total: number }) => void;
  /** Stops it between two runs. */
  readonly signal?: AbortSignal;
}

export interface BulkRequest extends BulkOptions {
  readonly verb: BulkVerb;
  readonly filter: RunFilter;
  readonly actor: Actor;
}

/** `act` must not wait for a run on a stack to end. */
type Acting = Pick<Backend, 'act' | 'current'>;

export const DEFAULT_RATE = 10;
const AT_ONCE = 16;

async function dryRun(
  sagas: readonly Ports[],
  backend: Acting,
  { verb, filter, limit, actor }: BulkRequest,
): Promise<BulkResult> {
  const outcomes = filter.outcome ? [filter.outcome] : VERBS[verb].outcomes;
  const pages = await Promise.all(outcomes.map((outcome) => findRuns(sagas, { ...filter, outcome })));
  // A run may go from one outcome to the other between the two searches.
  const rows = [...new Map(pages.flatMap(({ runs }) => runs).map((row) => [`${row.saga}/${row.id}`, row])).values()];
  const chosen: { member: Member; run: BulkRun }[] = [];
  const refused: BulkRefusal[] = [];
  rows.sort((a, b) => b.openedAtMs - a.openedAtMs);
  for (let at = 0; at < rows.length && chosen.length < (limit ?? Number.POSITIVE_INFINITY); at += AT_ONCE) {
    const judging = rows.slice(at, at + AT_ONCE).map(async (row) => {
      const ports = sagas.find((each) => sagaNameOf(each) === row.saga) as Ports;
      const found = await findRunIfAny(ports, row.id);
      const run = found && (await currentRun(backend, found));
      const read = run && (row.outcome === 'waiting' ? run.ledger.read() : readOutline(run.ledger));
      return { row, ports, judged: run && read && VERBS[verb].judge(see(run, await read), filter, actor) };
    });
    for (const { row, ports, judged } of await Promise.all(judging)) {
      const { id, run, saga, outcome } = row;
      if (judged?.refused) refused.push({ run, saga, why: judged.refused });
      if (judged?.basis)
        chosen.push({
          member: { ports, id, name: run, basis: judged.basis },
          run: { run, saga, outcome, note: judged.note },
        });
    }
  }
  const taken = chosen.slice(0, limit);
  const confirm = await saveBatch(
    { verb, filter },
    taken.map(({ member }) => member),
  );
  return { dryRun: true, confirm, runs: taken.map(({ run }) => run), refused, failed: [], remaining: 0 };
}

async function carryOut(
  members: readonly Member[],
  backend: Acting,
  request: BulkRequest,
): Promise<Omit<BulkResult, 'confirm'>> {
  const { verb, actor, rate = DEFAULT_RATE, onProgress } = request;
  // Every run that waits for its turn listens to it, which on the caller's own would bring a warning.
  const signal = AbortSignal.any(request.signal ? [request.signal] : []);
  setMaxListeners(AT_ONCE, signal);
  const refused: BulkRefusal[] = [];
  const failed: BulkRefusal[] = [];
  let [handled, nextTurnMs] = [0, 0];
  const awaitTurn = async (): Promise<unknown> => {
    const turnMs = Math.max(nextTurnMs, performance.now());
    nextTurnMs = turnMs + 1000 / rate;
    const pauseMs = turnMs - performance.now();
    return pauseMs > 0 && setTimeout(pauseMs, undefined, { signal }).catch(() => {});
  };
  const actOn = async ({ ports, id, name, basis }: Member): Promise<BulkRun[]> => {
    await awaitTurn();
    if (signal.aborted) return [];
    const named = { run: name, saga: sagaNameOf(ports) };
    const report = (error: unknown): void => {
      const isRefusal = [Errors.refused, Errors.unknownRun].some((name) => name === (error as Error).name);
      (isRefusal ? refused : failed).push({ ...named, why: messageOf(error) });
    };
    try {
      const run = await findRun(ports, id);
      const { errors = [], ...done } = await backend.act(run, (acting: Run) => VERBS[verb].act(acting, basis, actor));
      errors.forEach(report);
      return [{ ...named, ...done, outcome: (await reportOf(run, await readOutline(run.ledger))).outcome }];
    } catch (error) {
      report(error);
      return [];
    } finally {
      handled++;
      onProgress?.({ handled, total: members.length });
    }
  };
  const runs = (await pMap(members, actOn, { concurrency: AT_ONCE })).flat();
  return { dryRun: false, runs, refused, failed, remaining: members.length - handled };
}

/** Without `confirm`, finds what it would act on. With it, acts on exactly that, newest first, and on none twice. */
export async function actOnAll(sagas: readonly Ports[], backend: Acting, request: BulkRequest): Promise<BulkResult> {
  const { verb, confirm, rate = DEFAULT_RATE, limit = 1 } = request;
  if (!BULK_VERBS.includes(verb))
    throw misuse(`${JSON.stringify(verb)} is not done to many runs. These are: ${BULK_VERBS.join(', ')}.`);
  if (!(rate > 0)) throw misuse(`The rate is how many runs a second, above 0, and got ${rate}.`);
  if (!Number.isInteger(limit) || limit < 1) throw misuse(`The limit is a whole number from 1, and got ${limit}.`);
  if (confirm === undefined) return dryRun(sagas, backend, request);
  return { ...(await carryOut(await loadBatch(sagas, request, confirm), backend, request)), confirm };
}
