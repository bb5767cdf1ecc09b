import { Endings } from '../../contract/errors';
import { stepOf } from '../../contract/manifest/lookup';
import { parsePath, pathOf } from '../../contract/manifest/paths';
import type { Leftover, Outcome } from '../../ledger/facts';
import type { RunReport } from '../../view/report';
import type { Effect } from '../world';
import { append, type Observed } from './observed';

function lists(leftovers: readonly Leftover[], { path }: Effect): boolean {
  return leftovers.some((leftover) => leftover.path === path);
}

/** An undo that covers another step's answers for that step's residue too. */
function isSuperseded({ effects }: Observed, effect: Effect): boolean {
  return effects.some(({ step, landedAt }) => step.supersedes === effect.step.id && landedAt > effect.landedAt);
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
    const isLive = removedAt > asOf;
    const stays = isLive || (step.residue !== undefined && !isSuperseded(observed, effect));
    if (!stays) continue;
    const what = isLive ? `the effect of ${path} is live` : `the residue of ${path} stays`;
    if (outcome === 'rolled-back') yield `The run is reported as rolled-back while ${what}.`;
    else if (!lists(leftovers, effect)) yield `The run is ${outcome} and does not list a leftover, while ${what}.`;
    else if (outcome === 'mitigated' && isLive && step.effect.kind !== 'irreversible')
      yield `The run is reported as mitigated while ${what}, which is not irreversible.`;
    else if (
      outcome === 'mitigated' &&
      step.effect.kind === 'irreversible' &&
      step.effect.mitigate &&
      !effect.mitigations
    )
      yield `The run is reported as mitigated, and the mitigation of ${path} never took effect.`;
  }
}

function* commitClaims({ manifest, live, effects, events }: Observed, report: RunReport): Iterable<string> {
  const rows = new Map(report.steps.map((row) => [row.path, row]));
  const liveByPath = new Map<string, Effect[]>();
  for (const effect of live) append(liveByPath, effect.path, effect);
  for (const effect of new Map(effects.map((each) => [each.path, each])).values()) {
    const { path, step } = effect;
    const owners = [step.id, ...step.sealedBy].map((id) => pathOf(stepOf(manifest, id), parsePath(path).indices));
    const isLeftBehind = owners.some((owner) => rows.get(owner)?.skippedAfter);
    const copies = liveByPath.get(path)?.length ?? 0;
    if (isLeftBehind && copies > 0 && !lists(report.leftovers, effect))
      yield `The run committed without ${path}, whose effect is live and not listed.`;
    if (!isLeftBehind && copies !== 1) yield `The run committed with ${path}, which has ${copies} live effects.`;
  }
  if (events.some((event) => event.is === 'person' && event.did === 'cancel'))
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
  const { status, error } = executions[0] ?? {};
  const said = status === 'SUCCEEDED' ? 'committed' : Object.entries(Endings).find(([, name]) => name === error)?.[0];
  if (said && said !== 'recovering' && said !== first)
    yield `The execution ended as ${said}, and the ledger closed the run as ${first}.`;
}
