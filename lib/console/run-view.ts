import { type SvgElement, toDrawing } from '../graph';
import type { Run } from '../runtime/core/run';
import { fitted } from '../view/brief';
import type { RunDetails } from '../view/details';
import type { GateBrief } from '../view/gate-brief';
import { MaskedRun } from '../view/masked-run';
import type { Offers } from '../view/offers';
import type { RunReport } from '../view/report';
import type { Moment } from '../view/timeline';

/** All that a run's page shows. */
export interface RunView extends RunDetails, Offers {
  readonly report: RunReport;
  readonly gates: readonly GateBrief[];
  readonly drawing: SvgElement;
  readonly timeline: readonly Moment[];
}

export function fittedGate(gate: GateBrief): GateBrief {
  return { ...gate, ...fitted(gate, { entries: 200, chars: 2000 }) };
}

export async function viewOf(run: Run): Promise<RunView> {
  const masked = await MaskedRun.read(run);
  const report = masked.report();
  return {
    ...masked.details(),
    ...masked.offers(),
    report,
    gates: masked.questions().map(fittedGate),
    drawing: toDrawing(run.manifest, report),
    timeline: masked.timeline(),
  };
}
