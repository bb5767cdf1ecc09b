import { byteSize, type Json } from '../contract/data/json';
import { digest } from '../contract/data/keys';
import type { Failure } from '../contract/errors';
import { EVENT_SOURCE, EventTypes } from '../contract/integrations';
import { CONTROL_TIMEOUT_MS } from '../contract/limits';
import { traceparentOf } from '../contract/trace';
import { keyOf, parseGateId } from '../ledger/fact-keys';
import type { Closing, Fact, GateKind, GateOpened, Leftover, Opening, Outcome } from '../ledger/facts';
import { firstFailure, roundOf } from '../ledger/fold';
import { businessKeyOf } from '../runtime/core/key-runs';
import { signalNames } from '../runtime/protocol/gate-rules';
import { maskedFailure, maskedLeftovers, type Seen } from './masking';
import { gateReport } from './report';
import { inTimeOrder } from './timeline';

export interface EventDetail {
  /** The same on every delivery, as EventBridge's own id is not. */
  readonly id: string;
  readonly saga: string;
  /** The stack and the saga. */
  readonly scope: string;
  /** The business key. */
  readonly run: string;
  /** From 1, and higher where the key was run again. */
  readonly runNumber: number;
  readonly correlationId: string;
  readonly traceparent: string;
  /** Of a run's closings, that of the highest round stands. */
  readonly round: number;
  /** When the fact was written. */
  readonly at: string;
  /** The fields that were left out, or cut short, to keep the event small. The run's report has them. */
  readonly truncated?: readonly string[];
}

export interface ClosingDetail extends EventDetail {
  readonly outcome: Outcome;
  readonly output?: Json;
  readonly failure: Failure | null;
  readonly leftovers: readonly Leftover[];
  readonly leftoverCount: number;
}

export interface GateDetail extends EventDetail {
  readonly path: string;
  readonly gate: string;
  readonly kind: GateKind;
  readonly expiresAt: string;
  readonly group?: string;
  readonly quorum: number;
  readonly reason?: string;
  readonly show?: Json;
  readonly signal?: string;
  readonly signalName?: string;
}

/** As a rule's target gets it, less what EventBridge adds. */
export type SagaEvent = { readonly source: typeof EVENT_SOURCE } & (
  | { readonly 'detail-type': (typeof EventTypes)[Outcome]; readonly detail: ClosingDetail }
  | { readonly 'detail-type': typeof EventTypes.gate; readonly detail: GateDetail }
);

/** `unsettled`: a gate that may yet turn out to pass by itself. */
export type Announcement = SagaEvent | 'none' | 'unsettled';

/** Two such fields and the rest stay well under EventBridge's 256 KB, which leaves a target room for its envelope. */
const MAX_FIELD_BYTES = 64 * 1024;

const iso = (ms: number): string => new Date(ms).toISOString();

function detailOf({ run, state }: Seen, fact: Fact, round: number): EventDetail {
  const opening = state.opening as Fact<Opening>;
  return {
    // A stack that is deleted and made anew has the same scope and keys.
    id: digest(run.ports.scope, run.ref.id, opening.atMs, keyOf(fact)),
    saga: run.manifest.saga,
    scope: run.ports.scope,
    run: businessKeyOf(run.ref),
    runNumber: run.ref.again?.number ?? 1,
    correlationId: run.ref.correlationId,
    traceparent: traceparentOf(run.ports.scope, run.ref),
    round,
    at: iso(fact.atMs),
  };
}

/** Leaves out each field that is too large. Of the leftovers it keeps as many as fit. */
function bounded<T extends EventDetail>(detail: T): T {
  const large = Object.entries(detail).filter(([, value]) => byteSize(value) > MAX_FIELD_BYTES);
  if (large.length === 0) return detail;
  let room = MAX_FIELD_BYTES;
  const fits = (leftover: unknown): boolean => {
    room -= byteSize(leftover) + 1;
    return room > 0;
  };
  const cut = large.map(([name, value]) => [name, name === 'leftovers' ? value.filter(fits) : undefined]);
  return { ...detail, ...Object.fromEntries(cut), truncated: large.map(([name]) => name) };
}

/** Of that round and those before it, so that the event is the same however late it is made. */
function closingEvent(seen: Seen, closing: Fact<Closing>): SagaEvent {
  const { state, hide } = seen;
  const { round, outcome, leftovers } = closing;
  const rounds = state.rounds.slice(0, round);
  const failure = firstFailure({ ...state, rounds });
  const commit = rounds.find(({ verdict }) => verdict?.direction === 'commit')?.verdict;
  const detail: ClosingDetail = {
    ...detailOf(seen, closing, round),
    outcome,
    output: outcome === 'committed' ? hide(commit?.output ?? null) : null,
    failure: failure ? maskedFailure(failure, hide) : null,
    leftovers: maskedLeftovers(leftovers, hide),
    leftoverCount: leftovers.length,
  };
  return { source: EVENT_SOURCE, 'detail-type': EventTypes[outcome], detail: bounded(detail) };
}

function gateEvent(seen: Seen, opened: Fact<GateOpened>): SagaEvent {
  const { state, hide } = seen;
  const { path, gate, kind, expiresAt, group, quorum, reason, show, signal, signalName } = gateReport(seen, opened);
  // Only a plan's gate opens after the first round.
  const round = kind === 'plan' ? parseGateId(opened.gate).count : 1;
  const detail: GateDetail = {
    ...detailOf(seen, opened, round),
    ...{ path, gate, kind, expiresAt, group, quorum, show, signal, signalName },
    reason: kind === 'plan' ? hide(roundOf(state, round).plan?.needsApproval) : reason,
  };
  return { source: EVENT_SOURCE, 'detail-type': EventTypes.gate, detail: bounded(detail) };
}

/** Every gate is open for a moment between two writes. Nothing, while the facts cannot yet tell this one from those. */
function hasWaited({ manifest, state, nowMs }: Seen, gate: Fact<GateOpened>): boolean | undefined {
  const decision = state.steps.get(gate.path)?.gates.get(gate.gate)?.decision;
  const names = signalNames(manifest, gate);
  const isEarly = (fact: Fact): boolean => fact.type === 'signal' && names.includes(fact.name) && fact.atMs < gate.atMs;
  // An outside agent is announced once, when the run is ready for it.
  if (state.facts.some(isEarly) || (gate.turn ?? 1) > 1) return false;
  if (decision) return decision.choice !== 'waived' && decision.writer !== gate.writer;
  const isAsking = (fact: Fact): boolean =>
    fact.type === 'notified' && fact.notice.startsWith(`${gate.path}/${gate.gate}/`);
  // Only the invocation that opened an approval can waive it.
  const mayBeWaived =
    gate.kind === 'approval' && nowMs - gate.atMs <= CONTROL_TIMEOUT_MS && !state.facts.some(isAsking);
  return mayBeWaived ? undefined : true;
}

function announce(seen: Seen, fact: Fact): Announcement {
  if (fact.type === 'closing') return closingEvent(seen, fact);
  if (fact.type !== 'gate') return 'none';
  const waited = hasWaited(seen, fact);
  return waited ? gateEvent(seen, fact) : waited === false ? 'none' : 'unsettled';
}

export function announcementOf(seen: Seen, factKey: string): Announcement {
  const fact = seen.state.facts.find((each) => keyOf(each) === factKey);
  if (!fact) throw new Error(`Run ${JSON.stringify(seen.run.ref.id)} has no fact ${factKey}.`);
  return announce(seen, fact);
}

export function eventsOf(seen: Seen): SagaEvent[] {
  return inTimeOrder(seen.state.facts)
    .map((fact) => announce(seen, fact))
    .filter((each) => typeof each !== 'string');
}
