import { inboxOf } from '../approvals';
import type { CauseGroup } from '../approvals/inbox';
import type { BulkVerb } from '../client/bulk/verbs';
import type { Failure } from '../contract/errors';
import type { Leftover } from '../ledger/facts';
import type { AttentionWork, GateWork } from '../ledger/lists/work';
import type { Stalled } from '../local/sweeping';
import type { Ports } from '../runtime/core/ports';
import { findRun } from '../runtime/core/run';
import { type Backend, currentRun, sagaNameOf } from '../runtime/operate/backend';
import { MaskedRun } from '../view/masked-run';
import { gateMatches } from '../view/search';
import { VERBS_OF_GROUP } from './bulk/offered';
import { type GateView, gateViews, type RunView } from './run-view';

export interface AttentionView {
  readonly saga: string;
  readonly run: string;
  readonly sinceMs: number;
  readonly failure: Failure | null;
  readonly leftovers: readonly Leftover[];
  readonly verbs: RunView['verbs'];
  /** The step to look at first. */
  readonly toResolve?: { readonly path: string; readonly isMitigable: boolean };
}

export interface GroupView extends CauseGroup {
  readonly saga: string;
  readonly verbs: readonly BulkVerb[];
}

export interface InboxView {
  /** The causes that several runs share, the largest first. */
  readonly groups: readonly GroupView[];
  /** The oldest first. */
  readonly attention: readonly AttentionView[];
  /** The first to expire first. */
  readonly gates: readonly GateView[];
  /** Over local state. */
  readonly stalled?: readonly Stalled[];
  /** How many more rows each list would have. */
  readonly unlisted: { readonly attention: number; readonly gates: number };
}

/** Of each kind, how many runs are read for their details. */
const SHOWN = 30;
const SMALLEST_GROUP = 3;

interface OpenWork {
  readonly gates: (GateWork & { readonly ports: Ports })[];
  readonly attention: (AttentionWork & { readonly ports: Ports })[];
  readonly groups: GroupView[];
}

/** A group stands in for its runs, so that an outage buries no other. An approval is still asked for by itself. */
function standsFor({ kind, step, error }: CauseGroup, work: GateWork | AttentionWork): boolean {
  if (error !== work.cause?.error) return false;
  if (work.kind === 'attention') return kind === 'attention' && step === work.cause?.step;
  return kind === 'escalation' && work.gateKind === kind && gateMatches({ step: step ?? undefined }, work);
}

async function workOf(ports: Ports): Promise<OpenWork> {
  const inbox = await inboxOf(ports, Number.POSITIVE_INFINITY);
  // No filter finds just the runs whose cause is not known.
  const groups = inbox.groups.filter(({ runs, step, error }) => runs >= SMALLEST_GROUP && (step || error));
  const alone = <T extends GateWork | AttentionWork>(items: readonly T[]): (T & { ports: Ports })[] =>
    items.filter((work) => !groups.some((group) => standsFor(group, work))).map((work) => ({ ...work, ports }));
  return {
    gates: alone(inbox.gates),
    attention: alone(inbox.attention),
    groups: groups.map((group) => ({ ...group, saga: sagaNameOf(ports), verbs: VERBS_OF_GROUP[group.kind] ?? [] })),
  };
}

export async function countInbox(sagas: readonly Ports[]): Promise<number> {
  const inboxes = await Promise.all(sagas.map((ports) => inboxOf(ports)));
  return inboxes.reduce((sum, { counts }) => sum + counts.gates + counts.attention, 0);
}

/** The worklist says where to look, and the facts say whether it still waits. */
export async function inboxView(backend: Backend, sagas: readonly Ports[]): Promise<InboxView> {
  const each = await Promise.all(sagas.map(workOf));
  const work = { gates: each.flatMap(({ gates }) => gates), attention: each.flatMap(({ attention }) => attention) };
  const soonest = work.gates.sort((a, b) => a.expiresAtMs - b.expiresAtMs).slice(0, SHOWN);
  const oldest = work.attention.sort((a, b) => a.sinceMs - b.sinceMs).slice(0, SHOWN);
  const gates = await Promise.all(
    soonest.map(async ({ ports, run: id, path, gate }) => {
      const run = await findRun(ports, id);
      // Only its clock: a row shows no plan, so it need not know what is deployed.
      const { now } = (await currentRun(backend, run)).ports;
      const masked = await MaskedRun.read({ ...run, ports: { ...ports, now } });
      return gateViews(masked, { path, gate });
    }),
  );
  const attention = await Promise.all(
    oldest.map(async ({ ports, run: id, sinceMs }) => {
      const masked = await MaskedRun.read(await findRun(ports, id));
      const { saga, run, outcome, failure, leftovers } = masked.report();
      if (outcome !== 'needs-attention') return [];
      const { verbs, resolvable, mitigable } = masked.offers();
      const path = masked.advice().find(({ verb }) => verb === 'resolve')?.path;
      const toResolve = path && resolvable.includes(path) ? { path, isMitigable: mitigable.includes(path) } : undefined;
      return [{ saga, run, sinceMs, failure, leftovers, verbs, toResolve }];
    }),
  );
  return {
    groups: each.flatMap(({ groups }) => groups).sort((a, b) => b.runs - a.runs),
    gates: gates.flat(),
    attention: attention.flat(),
    unlisted: { attention: work.attention.length - oldest.length, gates: work.gates.length - soonest.length },
  };
}
