import { MINUTE_MS } from '../../contract/data/durations';
import { canonicalJson } from '../../contract/data/json';
import { digest } from '../../contract/data/keys';
import { Errors, SagaError } from '../../contract/errors';
import { SideList } from '../../ledger/side-list';
import { padded } from '../../ledger/store';
import type { Ports } from '../../runtime/core/ports';
import { confirmCode } from '../../runtime/operate/undo-range';
import type { RunFilter } from '../../view/search';
import type { Basis, BulkVerb } from './verbs';

/** One run of a batch. */
export interface Member {
  readonly ports: Ports;
  readonly id: string;
  readonly name: string;
  readonly basis: Basis;
}

interface Purpose {
  readonly verb: BulkVerb;
  readonly filter: RunFilter;
  readonly limit?: number;
}

/** Some of one saga's members, with what it takes to tell whether a batch is whole. */
interface Part {
  readonly number: number;
  readonly purpose: string;
  readonly period: Pick<RunFilter, 'fromMs' | 'toMs'>;
  readonly savedAtMs: number;
  readonly total: number;
  readonly members: readonly (Omit<Member, 'ports'> & { readonly place: number })[];
  readonly expiresAt: number;
}

const KEPT_HOURS = 24;
/** How long before it is saved a dry run may have read the clock. */
const DRY_RUN_MS = 10 * MINUTE_MS;
/** Keeps a part within one item, whatever its runs are called. */
const PART_BYTES = 100_000;

/** Without the times, since "2h ago" is another time at each command. */
function purposeOf({ verb, filter: { labels = {}, outcome, error, step, gate } }: Purpose): string {
  return canonicalJson([verb, labels, outcome ?? null, error ?? null, step ?? null, gate ?? null]);
}

function partsOf({ store, scope }: Ports, code: string): SideList<Part> {
  return new SideList<Part>(store, scope, `batch#${digest(code)}`, ({ number }) => padded(number));
}

function codeOf(purpose: Purpose, members: readonly Member[]): string {
  const listed = canonicalJson(members.map(({ ports, id, basis }) => [ports.scope, id, JSON.stringify(basis)]));
  return confirmCode(purposeOf(purpose), listed);
}

/** Keeps what a dry run found, and returns the code that stands for exactly that. */
export async function saveBatch(purpose: Purpose, members: readonly Member[]): Promise<string> {
  const code = codeOf(purpose, members);
  for (const ports of new Set(members.map((member) => member.ports))) {
    const shares: Part['members'][number][][] = [];
    let bytes = PART_BYTES;
    for (const [place, { ports: own, ...member }] of members.entries()) {
      if (own !== ports) continue;
      if (bytes >= PART_BYTES) bytes = 0;
      if (bytes === 0) shares.push([]);
      shares.at(-1)?.push({ ...member, place });
      bytes += Buffer.byteLength(JSON.stringify(member));
    }
    const head = {
      purpose: purposeOf(purpose),
      period: { fromMs: purpose.filter.fromMs, toMs: purpose.filter.toMs },
      savedAtMs: ports.now(),
      total: members.length,
      expiresAt: Math.ceil(ports.now() / 1000) + KEPT_HOURS * 3600,
    };
    for (const [number, share] of shares.entries()) await partsOf(ports, code).put({ ...head, number, members: share });
  }
  return code;
}

/** A time that is given must be the dry run's, or have moved on with the clock as "2h ago" does. */
function isSamePeriod({ period, savedAtMs }: Part, filter: RunFilter, nowMs: number): boolean {
  return (['fromMs', 'toMs'] as const).every((end) => {
    const movedMs = (filter[end] ?? 0) - (period[end] ?? Number.NaN);
    return filter[end] === undefined || (movedMs >= 0 && movedMs <= nowMs - savedAtMs + DRY_RUN_MS);
  });
}

/** In the order of the dry run. */
export async function loadBatch(sagas: readonly Ports[], purpose: Purpose, code: string): Promise<Member[]> {
  if (code === codeOf(purpose, [])) return [];
  const read = sagas.map(async (ports) => (await partsOf(ports, code).list()).map((part) => ({ ...part, ports })));
  const parts = (await Promise.all(read)).flat().filter(({ ports, expiresAt }) => ports.now() < expiresAt * 1000);
  const refusal = (why: string): SagaError =>
    new SagaError(Errors.refused, `${why} Nothing was done; do the dry run again.`);
  const [first] = parts;
  if (!first) throw refusal(`No dry run of the last ${KEPT_HOURS} hours has the code ${JSON.stringify(code)}.`);
  const members = parts.flatMap(({ ports, members: own }) => own.map((member) => ({ ...member, ports })));
  if (members.length > (purpose.limit ?? members.length))
    throw refusal(`The code ${code} stands for ${members.length} runs. A limit goes with the dry run.`);
  const isSame = first.purpose === purposeOf(purpose) && isSamePeriod(first, purpose.filter, first.ports.now());
  if (!isSame || members.length !== first.total)
    throw refusal(`The code ${code} is of a dry run with another command, or other filters.`);
  return members.sort((a, b) => a.place - b.place);
}
