import { formatDuration } from '../contract/data/durations';
import { stepOf } from '../contract/manifest/lookup';
import type { ActionStep } from '../contract/manifest/manifest';
import { parsePath } from '../contract/manifest/paths';
import type { Setup } from './stage';
import { actsForReal } from './stand-ins/stubbed-finds';
import type { ScenarioResult } from './violations';

/** How the warning begins that a review repeats, since such a step's undo is untried. */
export const NEVER_RAN = 'No scenario ran';

const NAMED = 8;

function listed(names: readonly string[]): string {
  const more = names.length - NAMED;
  return names.slice(0, NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function unseen(subject: Setup['subject'], coverage: Setup['coverage'], real: Setup['real']): string[] {
  const { manifest } = subject;
  const { assumedSteps, assumedKeys } = coverage.realEvidence(subject);
  const stubbed = assumedSteps.filter(
    (id) => !actsForReal(manifest, stepOf<ActionStep>(manifest, id), (action) => real.has(action)),
  );
  const hidden = assumedSteps.filter((id) => !stubbed.includes(id));
  return [
    hidden.length > 0 &&
      `What ${listed(hidden)} really left is only assumed: nothing showed the effect come and go. Give each a find that can be called, or give simulate() an "effects" function that lists it.`,
    stubbed.length > 0 &&
      `What ${listed(stubbed)} really left is only assumed: a stub stood in for the step or its undo. Only handlers and HTTP targets on loopback are called.`,
    assumedKeys.length > 0 &&
      `It is only assumed that a repeat of ${listed(assumedKeys)} under the same key makes no second effect: a find cannot count copies. Have the step and its find answer with the effect's own id, in a field named like "id" or "bookingId", or give simulate() an "effects" function that lists it.`,
  ].filter((text) => text !== false);
}

/** What a reader would wrongly take a clean result to cover. */
export function warningsFor(
  { subject, stubs, coverage, real, isReal }: Setup,
  results: readonly ScenarioResult[],
  unfired: number,
): string[] {
  const { steps, rtoMs } = subject.manifest;
  const warnings: string[] = [];
  const { outcome, failure } = results[0] as ScenarioResult;
  if (outcome !== 'committed') {
    const cause = failure ? `: ${failure.step ?? 'it'} fails with ${failure.error}: ${failure.message}` : '.';
    warnings.push(`With no fault the run ends ${outcome}${cause} Check the input and the fixtures.`);
  }
  const called = new Set([...coverage.calledPaths].map((path) => parsePath(path).id));
  const idle = steps.filter((step) => step.kind === 'action' && !called.has(step.id)).map(({ id }) => id);
  if (idle.length > 0)
    warnings.push(`${NEVER_RAN} ${listed(idle)}. Simulate again with an input or fixtures that lead there.`);
  if (stubs.decided.size > 0) {
    warnings.push(
      `The conditions of ${listed([...stubs.decided])} read outputs that are made up, so scenarios decided them. Give fixtures to test them as written.`,
    );
  }
  if (isReal) warnings.push(...unseen(subject, coverage, real));
  const { assumedSteps } = coverage.undoEvidence(isReal);
  if (!isReal && assumedSteps.length > 0)
    warnings.push(
      `The undos of ${listed(assumedSteps)} are assumed to work: their requests do not show which effect they mean. Send $undoing.key or an id from the step's output, and give fixtures for the outputs that they read.`,
    );
  if (coverage.refusedPlan)
    warnings.push(
      `The stand-in model found no valid plan, so the undos that it chooses went untried. ${coverage.refusedPlan} Give fixtures with the values that they need.`,
    );
  const slow = results.filter(({ rollbackMs = 0 }) => rtoMs !== undefined && rollbackMs > rtoMs);
  if (rtoMs !== undefined && slow.length > 0)
    warnings.push(
      `In ${slow.length} scenarios the rollback overran its rto of ${formatDuration(rtoMs)}, as in ${slow[0]?.scenario}.`,
    );
  if (real.size > 0 && unfired > 0)
    warnings.push(`In ${unfired} scenarios a fault was not reached, because a handler did not act as it had before.`);
  return warnings;
}
