import { type GateBrief, gateBrief } from '../approvals';
import { fitted } from '../approvals/brief';
import type { GateKind, GateRef } from '../ledger/facts';
import { openGates, type RunState } from '../ledger/fold';
import type { Run } from '../runtime/core/run';

/** A question that waits for a person, in the same words as its mail. */
export interface GateView extends GateBrief {
  readonly saga: string;
  readonly run: string;
  readonly path: string;
  readonly gate: string;
  readonly kind: GateKind;
  readonly expiresAtMs: number;
  readonly group?: string;
  readonly quorum: number;
  readonly approvedBy: readonly string[];
}

const ROOM = { entries: 200, chars: 2000 };

export function gateViews(
  run: Run,
  state: RunState,
  which: (gate: GateRef) => boolean = () => true,
): Promise<GateView[]> {
  const asking = openGates(state).filter((gate) => gate.kind !== 'signal' && which(gate));
  return Promise.all(
    asking.map(async (opened) => {
      const { path, gate, kind, expiresAtMs, group, quorum } = opened;
      const brief = await gateBrief(run, state, opened);
      const approvedBy = (state.steps.get(path)?.gates.get(gate)?.votes ?? []).map((vote) => vote.by);
      const where = { saga: run.manifest.saga, run: run.ref.id, path, gate };
      return { ...fitted(brief, ROOM), ...where, options: brief.options, kind, expiresAtMs, group, quorum, approvedBy };
    }),
  );
}
