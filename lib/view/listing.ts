import type { GateKind } from '../ledger/facts';
import type { RunSummary } from '../ledger/lists/run-index';
import type { Labels, Trouble } from '../ledger/lists/tags';
import type { GateWork } from '../ledger/lists/work';
import { worklist } from '../ledger/lists/worklist';
import type { Ports } from '../runtime/core/ports';
import { findRun } from '../runtime/core/run';
import { sagaNameOf } from '../runtime/operate/backend';
import type { RunStatus } from './brief';
import { reportOf } from './report';

/** A run as a list shows it. */
export interface RunRow {
  readonly run: string;
  /** `run` is its name. */
  readonly id: string;
  readonly saga: string;
  readonly labels?: Labels;
  readonly outcome: RunStatus;
  readonly openedAtMs: number;
  readonly closedAtMs?: number;
  readonly error?: string;
  /** As of the latest closing. */
  readonly troubles?: readonly Trouble[];
  /** Its open gates; at an escalation, with the step's error. */
  readonly waitsAt: readonly { readonly path: string; readonly kind: GateKind; readonly error?: string }[];
}

/** The index knows of no effect that landed after a closing, so such a run is read. */
export async function runRowsOf(ports: Ports, summaries: readonly RunSummary[]): Promise<RunRow[]> {
  if (summaries.length === 0) return [];
  const openRuns = summaries.flatMap(({ run, outcome }) => (outcome ? [] : run));
  const [gates, late] = await Promise.all([
    worklist(ports).ofRuns(openRuns, ['gate', 'signal']) as Promise<GateWork[]>,
    worklist(ports).list(['late']),
  ]);
  const lateRuns = new Set(late.map(({ run }) => run));
  return Promise.all(
    summaries.map(async ({ name, isDisputed, ...summary }) => {
      const isUnsure = isDisputed || lateRuns.has(summary.run);
      const { outcome } = isUnsure ? await reportOf(await findRun(ports, summary.run)) : summary;
      const waitsAt = gates.flatMap(({ run, path, gateKind: kind, cause }) =>
        run === summary.run ? { path, kind, error: cause?.error } : [],
      );
      return {
        ...summary,
        id: summary.run,
        run: name ?? summary.run,
        saga: sagaNameOf(ports),
        outcome: outcome ?? (waitsAt.length > 0 ? 'waiting' : 'running'),
        waitsAt,
      };
    }),
  );
}
