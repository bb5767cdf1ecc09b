import pMap from 'p-map';
import { groupedBy } from '../../contract/data/grouped';
import { messageOf } from '../../contract/errors';
import { FIRST_ROUND } from '../../contract/events';
import { FactKeys } from '../../ledger/fact-keys';
import type { Opening } from '../../ledger/facts';
import type { Due, WorkKey } from '../../ledger/lists/due-list';
import { isOn, type Shelf, type Work, workKey } from '../../ledger/lists/work';
import { type Listed, worklist } from '../../ledger/lists/worklist';
import type { Machines, Ports } from '../core/ports';
import { findRunIfAny, ledgerOf } from '../core/run';
import { sendDigests } from '../gates/digests';
import { surveyRounds } from './open-rounds';
import { type Next, sweepItem, unlessAbandoned } from './sweep-item';

const AT_ONCE = 16;
/** DescribeExecution is throttled at a few hundred calls. */
const DESCRIBED_ONE_BY_ONE = 50;
/** No notice is begun later in a sweep, so that the next one does not send it too. */
const SENDING_MS = 45_000;
/** A start that has listed its run has written the opening by then, or never will. */
const OPENED_BY_MS = 5 * 60_000;
const RUNS_OWN: readonly Shelf[] = ['round', 'late', 'gate', 'signal'];

export interface SweepReport {
  readonly swept: number;
  readonly errors: readonly string[];
}

interface Chore extends WorkKey {
  do(ports: Ports): Promise<unknown>;
}

/** A new start of the same key may be relying on the item just now, so it is put back if the run turns up. */
async function neverOpened(ports: Ports, { work, list }: Listed): Promise<Next> {
  const current = await list.get(workKey(work));
  if (current && unlessAbandoned(ports, current) !== 'finished') return 'next-sweep';
  if (work.kind === 'round' && list.format === 2)
    await list.due.add({ ...workKey(work), dueAtMs: ports.now() + OPENED_BY_MS, mayOpen: true });
  await list.remove(workKey(work));
  if (current && (await ledgerOf(ports, work.run).get(FactKeys.opening)))
    await list.add({ ...current, dueAtMs: undefined });
  return 'finished';
}

async function look(ports: Ports, listed: Listed): Promise<Next> {
  const { work, list } = listed;
  const run = await findRunIfAny(ports, work.run);
  if (!run) return neverOpened(ports, listed);
  // During a deploy, code of one release may list a run that another opened.
  const isAstray = run.work.format !== list.format;
  if (isAstray) await run.work.add({ ...work, dueAtMs: undefined });
  const next = await sweepItem(run, (isAstray && (await run.work.get<Work>(workKey(work)))) || work);
  if (next === 'finished' || isAstray) await list.remove(workKey(work));
  return isAstray ? 'finished' : next;
}

function choreOf(listed: Listed): Chore {
  return { ...workKey(listed.work), do: (ports) => look(ports, listed) };
}

/** Lists the first round of a run that has opened after all. */
async function listAgain(ports: Ports, run: string): Promise<void> {
  const opening = await ledgerOf(ports, run).get<Opening>(FactKeys.opening);
  if (!opening) return;
  const { execution, express, atMs: sinceMs } = opening;
  await worklist(ports).add({ kind: 'round', run, round: FIRST_ROUND, sinceMs, execution, isExpress: express && true });
}

/** Looks at an item once for all its entries. They go last, so a sweep that is cut short leaves it due. */
async function lookAtDue(ports: Ports, entries: readonly [Due, ...Due[]]): Promise<void> {
  const list = worklist(ports);
  const [{ run, key }] = entries;
  const startMs = ports.now();
  if (entries.some(({ mayOpen }) => mayOpen)) await listAgain(ports, run);
  const work = await list.get({ run, key });
  const next = work ? await look(ports, { work, list }) : 'finished';
  const latest = entries.reduce((a, b) => ((b.keepUntilMs ?? 0) > (a.keepUntilMs ?? 0) ? b : a));
  const isAwaited = (latest.keepUntilMs ?? 0) > startMs;
  const isKept = isAwaited || next === 'next-sweep' || (typeof next === 'number' && next <= ports.now());
  if (!isKept && typeof next === 'number') await list.due.add({ run, key, dueAtMs: next });
  for (const entry of entries) if (!isKept || entry !== latest) await list.due.remove(entry);
}

async function dueChores(ports: Ports): Promise<Chore[]> {
  const byKey = groupedBy((await worklist(ports).due.dueBy(ports.now())).reverse(), ({ key }) => key);
  return [...byKey.values()].map((entries) => ({ ...entries[0], do: (own) => lookAtDue(own, entries) }));
}

/** One run's trouble must not keep the others waiting. Returns what went wrong. */
async function doAll(ports: Ports, chores: readonly Chore[], untilMs = Number.POSITIVE_INFINITY): Promise<string[]> {
  // A sweep that runs out of time must not starve the same items every time, so each starts somewhere else.
  const start = (Math.floor(ports.now() / 60_000) * 7919) % Math.max(1, chores.length);
  const errors: string[] = [];
  const attempt = (chore: Chore): Promise<unknown> | undefined =>
    ports.now() >= untilMs
      ? undefined
      : chore.do(ports).catch((error: unknown) => {
          errors.push(`${chore.key}: ${messageOf(error)}`);
          ports.log({ event: 'sweep-failed', run: chore.run, message: messageOf(error) });
        });
  if (chores.length > 0)
    await pMap([...chores.slice(start), ...chores.slice(0, start)], attempt, { concurrency: AT_ONCE });
  return errors;
}

/** Asks about an execution only if one listing does not show it running. */
async function withRunningList(ports: Ports): Promise<Ports> {
  const { machines } = ports;
  const running = await machines.running?.();
  const listed: Machines = {
    answer: (token, answer) => machines.answer(token, answer),
    startRecovery: (name, request) => machines.startRecovery(name, request),
    startTakeover: (name, run) => machines.startTakeover(name, run),
    status: async (execution) => (running?.has(execution) ? 'running' : machines.status(execution)),
  };
  return { ...ports, machines: listed };
}

/** Does what is due. Safe to run at any time, and many times at once. */
export async function sweep(ports: Ports): Promise<SweepReport> {
  const startMs = ports.now();
  const list = worklist(ports);
  const old = await list.inFormat1([...RUNS_OWN, 'notice']);
  const errors: string[] = [];
  await surveyRounds(ports, old).catch((error: unknown) => errors.push(`Ended executions: ${messageOf(error)}`));
  const isNotice = (chore: Chore): boolean => isOn('notice', chore);
  const due = [...old.map(choreOf), ...(await dueChores(ports))];
  const own = due.filter((chore) => !isNotice(chore));
  const isMany = own.filter((chore) => isOn('round', chore)).length > DESCRIBED_ONE_BY_ONE;
  // Nothing is sent until every run has been seen to, since a notice may wait for its turn, or on a webhook that hangs.
  errors.push(...(await doAll({ ...(isMany ? await withRunningList(ports) : ports), notify: undefined }, own)));
  const since = own.length > 0 && [...(await list.inFormat1(['notice'])).map(choreOf), ...(await dueChores(ports))];
  const notices = (since || due).filter(isNotice);
  const untilMs = (): number => Math.max(startMs + SENDING_MS, ports.now() + SENDING_MS / 3);
  await sendDigests(ports, untilMs()).catch((error: unknown) => errors.push(`Digests: ${messageOf(error)}`));
  errors.push(...(await doAll(ports, notices, untilMs())));
  return { swept: own.length + notices.length, errors };
}

async function sweepListed(ports: Ports, listed: readonly Listed[]): Promise<SweepReport> {
  return { swept: listed.length, errors: await doAll(ports, listed.map(choreOf)) };
}

/** Looks at all that one run has open, due or not; without a run, at everything. */
export async function sweepNow(ports: Ports, run?: string): Promise<SweepReport> {
  return sweepListed(ports, await worklist(ports).find([...RUNS_OWN, 'notice'], run === undefined ? undefined : [run]));
}

/** Looks at the round that an execution was driving when it ended. A stopped duplicate drives none. */
export async function sweepAfter(ports: Ports, execution: string): Promise<SweepReport> {
  const list = worklist(ports);
  const [round] = await list.due.drivenBy([execution]);
  const work = round && (await list.get(round));
  if (round) return sweepListed(ports, work ? [{ work, list }] : []);
  const old = await list.inFormat1(['round']);
  return sweepListed(
    ports,
    old.filter(({ work: each }) => each.kind === 'round' && each.execution === execution),
  );
}
