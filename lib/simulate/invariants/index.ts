import { formatFault } from '../faults/scenario';
import type { Breach, Invariant } from '../trace';
import { everyEndingCovered, withinDeadline } from './endings';
import { gated } from './gated';
import { modelOnlyProposes } from './model';
import type { Check, Observed } from './observed';
import { once } from './once';
import { forwardPastPivot, reverseOrder } from './order';
import { recorded } from './recorded';
import { withinRto } from './rto';
import { truthfulOutcome } from './truthful';
import { undosCanRun, unknownIsNotNo } from './unknown';

/** Real handlers need not act alike twice, so with them a fault that is missed proves nothing. */
const everyFaultFired: Check = ({ unfired, isReal }) =>
  isReal ? [] : unfired.map((fault) => `The run never came to ${formatFault(fault)}, so it was not tested.`);

const CHECKS: readonly (readonly [Invariant, Check])[] = [
  ['G1', truthfulOutcome],
  ['G2', unknownIsNotNo],
  ['G3', reverseOrder],
  ['G3', forwardPastPivot],
  ['G4', once],
  ['G5', everyEndingCovered],
  ['G5', withinDeadline],
  ['G6', gated],
  ['G7', modelOnlyProposes],
  ['G8', recorded],
  ['rto', withinRto],
  ['undo', undosCanRun],
  ['fired', everyFaultFired],
];

export function breachesIn(observed: Observed): Breach[] {
  const breaches: Breach[] = [];
  for (const [invariant, check] of CHECKS) for (const message of check(observed)) breaches.push({ invariant, message });
  return breaches;
}
