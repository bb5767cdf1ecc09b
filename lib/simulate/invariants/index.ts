import { formatFault } from '../faults/scenario';
import type { Breach, Invariant } from '../trace';
import { everyEndingCovered, expiryEndsTheRun, noSteeringCause } from './endings';
import { confirmedIsGone } from './found';
import { askedOwnApprovers, gated, wrongWaivers } from './gated';
import { modelOnlyProposes } from './model';
import type { Check, Observed } from './observed';
import { once } from './once';
import { reverseOrder } from './order';
import { cancellable, forwardPastPivot, withinDeadline } from './pivots';
import { recorded } from './recorded';
import { withinRto } from './rto';
import { truthfulOutcome } from './truthful';
import { conflictIsAskedAgain, undosCanRun, unknownIsNotNo } from './unknown';
import { masked, noUndoneOutputs } from './values';

/** Real handlers need not act alike twice, so with them a fault that is missed proves nothing. */
const everyFaultFired: Check = ({ unfired, isReal }) =>
  isReal ? [] : unfired.map((fault) => `The run never came to ${formatFault(fault)}, so it was not tested.`);

const CHECKS: readonly (readonly [Invariant, Check])[] = [
  ['G1', truthfulOutcome],
  ['G1', confirmedIsGone],
  ['G1', noUndoneOutputs],
  ['G2', unknownIsNotNo],
  ['G2', conflictIsAskedAgain],
  ['G3', reverseOrder],
  ['G3', forwardPastPivot],
  ['G4', once],
  ['G5', everyEndingCovered],
  ['G5', withinDeadline],
  ['G5', cancellable],
  ['G5', noSteeringCause],
  ['G5', expiryEndsTheRun],
  ['G6', gated],
  ['G6', askedOwnApprovers],
  ['G7', modelOnlyProposes],
  ['G8', recorded],
  ['rto', withinRto],
  ['undo', undosCanRun],
  ['masked', masked],
  ['fired', everyFaultFired],
];

export async function breachesIn(observed: Observed): Promise<Breach[]> {
  const breaches: Breach[] = [];
  for (const [invariant, check] of CHECKS) for (const message of check(observed)) breaches.push({ invariant, message });
  for (const message of await wrongWaivers(observed)) breaches.push({ invariant: 'G6', message });
  return breaches;
}
