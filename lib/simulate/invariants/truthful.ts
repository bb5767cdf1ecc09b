import { groupedBy } from '../../contract/data/grouped';
import { isObject } from '../../contract/data/json';
import { Endings } from '../../contract/errors';
import { stepOf } from '../../contract/manifest/lookup';
import { actionStepAt, parsePath, pathOf } from '../../contract/manifest/paths';
import type { Leftover, Outcome } from '../../ledger/facts';
import type { RunReport } from '../../view/report';
import { type Effect, isLive } from '../world/world';
import type { Observed } from './observed';

function lists(leftovers: readonly Leftover[], { path }: Effect): boolean {
  return leftovers.some((leftover) => leftover.path === path);
}

/** A person who says that a step is undone answers for its residue too. */
function leavesResidue(observed: Observed, { path, step, isRemovedByHand }: Effect): boolean {
  if (step.residue === undefined || isRemovedByHand) return false;
  return !observed.facts('resolution').some(({ fact }) => fact.path === path && fact.as === 'undone');
}

/** What a rollback's closing claims, against the world as it was at the event `asOf`. */
function* rollbackClaims(
  observed: Observed,
  { outcome, leftovers }: { outcome: Outcome; leftovers: readonly Leftover[] },
  asOf: number,
): Iterable<string> {
  for (const effect of observed.effects) {
    const { path, step, landedAt, removedAt = Number.POSITIVE_INFINITY } = effect;
    if (landedAt > asOf) continue;
    const isThere = removedAt > asOf;
    const stays = isThere || leavesResidue(observed, effect);
    if (!stays) continue;
    const what = isThere ? `the effect of ${path} is live` : `the residue of ${path} stays`;
    if (outcome === 'rolled-back') yield `The run is reported as rolled-back while ${what}.`;
    else if (!lists(leftovers, effect)) yield `The run is ${outcome} and does not list a leftover, while ${what}.`;
    else if (outcome === 'mitigated' && isThere && step.effect.kind !== 'irreversible')
      yield `The run is reported as mitigated while ${what}, which is not irreversible.`;
    else if (
      outcome === 'mitigated' &&
      step.effect.kind === 'irreversible' &&
      step.effect.mitigate &&
      !effect.reversals
    )
      yield `The run is reported as mitigated, and the mitigation of ${path} never took effect.`;
  }
}

function* commitClaims(observed: Observed, report: RunReport): Iterable<string> {
  const { manifest, effects, events } = observed;
  const rows = new Map(report.steps.map((row) => [row.path, row]));
  const byPath = groupedBy(effects, ({ path }) => path);
  // Of a run that never got through by itself, a person has done the rest, where no request shows it.
  const isByHand = observed.facts('closing')[0]?.fact.outcome !== 'committed';
  for (const path of new Set([...byPath.keys(), ...rows.keys()])) {
    const step = actionStepAt(manifest, path);
    const own = byPath.get(path) ?? [];
    if (!step || step.effect.kind === 'read-only' || own.some((effect) => effect.isRemovedByHand)) continue;
    const owners = [step.id, ...step.sealedBy].map((id) => pathOf(stepOf(manifest, id), parsePath(path).indices));
    const isLeftBehind = owners.some((owner) => rows.get(owner)?.skippedAfter);
    const isListed = report.leftovers.some((leftover) => leftover.path === path);
    const isClaimed = rows.get(path)?.status === 'done' || (own.length > 0 && !isByHand);
    const copies = own.filter(isLive).length;
    if (isLeftBehind && copies > 0 && !isListed)
      yield `The run committed without ${path}, whose effect is live and not listed.`;
    if (!isLeftBehind && isClaimed && copies !== 1)
      yield `The run committed with ${path}, which has ${copies} live effects.`;
    if (!isListed && own.some((effect) => !isLive(effect) && leavesResidue(observed, effect)))
      yield `The run committed, and does not list the residue of ${path}.`;
  }
  if (!isByHand && events.some((event) => event.is === 'cancel' && event.isAccepted))
    yield 'The run committed after a cancel was accepted.';
}

/** G1: what the run says of itself is true of the world, when it says so and in the end. */
export function* truthfulOutcome(observed: Observed): Iterable<string> {
  const { report, events, executions, calls } = observed;
  if (!report) {
    if (calls.length > 0) yield 'An action was called, and no run opened.';
    return;
  }
  const closings = observed.facts('closing');
  for (const { fact, index } of closings) {
    if (fact.outcome === 'committed') continue;
    yield* rollbackClaims(observed, fact, index);
    const isTold = events.some(
      (event) => event.is === 'notice' && event.index > index && event.notice.kind === 'needs-attention',
    );
    if (fact.outcome === 'needs-attention' && !isTold) yield 'The run needs attention, and nobody was told.';
  }
  const { outcome, leftovers } = report;
  if (outcome === 'committed') yield* commitClaims(observed, report);
  else if (outcome !== 'waiting' && outcome !== 'running')
    yield* rollbackClaims(observed, { outcome, leftovers }, events.length);

  const first = closings[0]?.fact.outcome;
  const forward = executions.filter(({ definition }) => definition.StartAt === executions[0]?.definition.StartAt);
  for (const { status, error, output, isExpress } of forward) {
    if (isExpress && isObject(output) && output.outcome === 'running') continue;
    const said = status === 'SUCCEEDED' ? 'committed' : Object.entries(Endings).find(([, name]) => name === error)?.[0];
    if (said && said !== 'recovering' && said !== first)
      yield `The execution ended as ${said}, and the ledger closed the run as ${first}.`;
  }
}
