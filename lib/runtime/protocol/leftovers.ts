import { findStep, stepOf, undoCalls } from '../../contract/manifest/lookup';
import type { Manifest } from '../../contract/manifest/manifest';
import { PLAN_PATH, parsePath, pathOf, verificationPath } from '../../contract/manifest/paths';
import { gateId } from '../../ledger/fact-keys';
import type { Leftover, Outcome, PlanEntry } from '../../ledger/facts';
import type { RoundState, RunState, StepState } from '../../ledger/fold';
import {
  hasActedTwice,
  hasStrayEffect,
  lastCalled,
  lateCount,
  presentUndos,
  resolutionOf,
  resultOf,
  wasCalled,
} from './effects';
import type { StepStanding } from './step-standing';
import { unrepeatableUndo } from './undos';

/** What the leftovers of a round are worked out from. */
export interface Reckoning {
  readonly manifest: Manifest;
  readonly state: RunState;
  readonly steps: readonly StepStanding[];
  readonly pivot?: StepStanding;
}

export const PAST_PIVOT = 'the run is past its pivot';

function undeclared(path: string, reason: string): Leftover {
  return { path, reason, declared: false };
}

function residueAt(path: string, residue: string): Leftover {
  return { path, reason: `Undone only in part: ${residue}`, declared: true };
}

/** What the spec says stays of a step once all that can be done for it has been. */
export function declaredLeftover({ path, step, state, status, fate }: StepStanding): Leftover | undefined {
  const { effect, residue } = step;
  const resolution = resolutionOf(state);
  if (resolution?.as === 'undone') return undefined;
  const happened = status === 'done' ? 'It happened' : 'It may have happened';
  if (effect.kind === 'unstated') return { path, reason: `${happened}, and has no undo.`, declared: true };
  if (effect.kind !== 'irreversible') return residue === undefined ? undefined : residueAt(path, residue);
  const mitigator = resolution?.as === 'mitigated' ? resolution.by : effect.mitigate?.action;
  const instead = fate === 'mitigated' ? ` (mitigated by ${mitigator})` : '';
  return { path, reason: `${happened}, and cannot be undone${instead}: ${effect.reason}`, declared: true };
}

/** Why a round's plan may not run; nothing if it may. */
export function planObstacle(state: RunState, { plan, number }: RoundState): string | undefined {
  if (!plan?.needsApproval || plan.halted) return plan ? plan.halted : 'no plan was adopted';
  const decision = state.steps.get(PLAN_PATH)?.gates.get(gateId('plan', number))?.decision;
  if (decision?.choice === 'approve') return undefined;
  return decision?.choice === 'reject' ? `${decision.by} rejected the plan` : 'the plan was not approved in time';
}

/** What has come to light of a live step since its round passed it, if anything has. */
function newsOf(
  { step, state, isStillSeen }: StepStanding,
  { closing }: RoundState,
  entry: PlanEntry | undefined,
): string | undefined {
  const resolution = resolutionOf(state);
  if (resolution?.as === 'done' && closing && resolution.atMs >= closing.atMs)
    return `${resolution.by} found that it took effect, and it has not been undone since.`;
  if (isStillSeen) return `${step.find?.action} still finds it, although its undo succeeded.`;
  const last = presentUndos(state).at(-1);
  if (last && resultOf(last)?.outcome === 'done' && (last.begin.lateSeen ?? 0) < lateCount(state))
    return 'It took effect after its undo had run.';
  return !entry && lateCount(state) > 0 ? 'It took effect after it was taken for not done.' : undefined;
}

function whyUndoFailed(manifest: Manifest, { step, state }: StepStanding, round: number): string | undefined {
  const last = presentUndos(state).findLast(({ begin }) => begin.round === round);
  if (!last) return undefined;
  const { action, lacks } = last.begin;
  const result = resultOf(last);
  if (!result || result.outcome === 'done') return `${action} began, but the effect is not known to be gone.`;
  const blind = lacks ? ` Its request lacked ${lacks}, so that answer does not show that the effect is gone.` : '';
  const isKeyless = undoCalls(step).some((call) => call.action === action && unrepeatableUndo(manifest, call, state));
  const doubt = isKeyless ? ' It may have worked, and is not sent again until the step is resolved.' : '';
  return `${action} failed with ${result.error}: ${result.message}${blind}${doubt}`;
}

function whyNotUndone(begun: StepStanding, entry: PlanEntry | undefined, round: number, obstacle?: string): string {
  if (entry?.kind === 'blocked') return `Not undone: ${entry.note}.`;
  if (obstacle) return `Not undone: ${obstacle}.`;
  if (entry?.kind === 'manual') return `Needs a person: ${entry.note}`;
  if (begun.coveredBy) return `Not undone: the undo of ${begun.coveredBy.path} covers it, and has not succeeded.`;
  return begun.state.undoFailure?.round === round
    ? `${entry?.action} could not run: ${begun.state.undoFailure.failure.message}`
    : 'Not undone: the rollback stopped before it was.';
}

/** A stray is listed only once the run has closed, and in a rollback "done" says that an effect is still there. */
function wasStrayDealtWith({ rounds }: RunState, own: StepState): boolean {
  return own.resolutions.some(({ as, atMs, lateSeen }) => {
    const seen = rounds.findLast(({ closing }) => closing && closing.atMs <= atMs)?.closing;
    return seen && lateSeen === lateCount(own) && (as !== 'done' || seen.outcome === 'committed');
  });
}

/** What no undo of a step's present key can answer for, whichever way the run ends. */
function beyondUndos({ manifest, state, steps }: Reckoning): Leftover[] {
  const twice = steps
    .filter(({ step, state: own }) => hasActedTwice(own, step.idempotent) && resolutionOf(own)?.as !== 'undone')
    .map(({ path }) => undeclared(path, 'An attempt that was taken for not done took effect, beside its retry.'));
  const ofEarlierKeys = [...state.steps.values()].flatMap((own) => {
    if (own.retakes.length === 0) return [];
    if (hasStrayEffect(own) && !wasStrayDealtWith(state, own))
      return undeclared(own.path, 'An attempt under an earlier key took effect after its undo.');
    const step = findStep(manifest, parsePath(own.path).id);
    const wasUndoneInPart = own.undos.some(({ begin }) => begin.undoes !== lastCalled(own)?.begin.key);
    const stays = step?.kind === 'action' && wasUndoneInPart && resolutionOf(own)?.as !== 'undone';
    return stays && step.residue !== undefined ? residueAt(own.path, step.residue) : [];
  });
  return [...twice, ...ofEarlierKeys];
}

/** One for each path. What needs a person comes before what is declared, and all of that is said. */
function gravest(leftovers: readonly (Leftover | undefined)[]): Leftover[] {
  const byPath = new Map<string, Leftover>();
  for (const next of leftovers) {
    const first = next && byPath.get(next.path);
    if (!next || (first && next.declared)) continue;
    byPath.set(next.path, first && !first.declared ? undeclared(next.path, `${first.reason} ${next.reason}`) : next);
  }
  return [...byPath.values()];
}

function unverified({ manifest, state }: Reckoning, round: number): Leftover[] {
  return manifest.rollback.verify.flatMap(({ action }, index) => {
    const last = state.steps.get(verificationPath(round, index))?.undos.findLast(wasCalled);
    const result = last && resultOf(last);
    if (result?.outcome === 'done' && result.output === true) return [];
    const answer = result ? 'did not return true.' : 'did not run.';
    const what = result?.error ? `failed with ${result.error}: ${result.message}` : answer;
    return [undeclared(action, `The verification ${action} ${what}`)];
  });
}

function afterRollback(reckoning: Reckoning, round: RoundState): Leftover[] {
  const entries = new Map(round.plan?.entries.map((entry) => [entry.path, entry]));
  const obstacle = planObstacle(reckoning.state, round);
  const isLifted = obstacle?.startsWith(PAST_PIVOT) && !reckoning.pivot;
  const own = reckoning.steps.map((begun) => {
    const entry = entries.get(begun.path);
    if (begun.fate !== 'live' || (entry?.kind === 'remains' && !obstacle)) return declaredLeftover(begun);
    const reason =
      newsOf(begun, round, entry) ??
      whyUndoFailed(reckoning.manifest, begun, round.number) ??
      whyNotUndone(begun, entry, round.number, isLifted ? 'the rollback has yet to be resumed' : obstacle);
    return undeclared(begun.path, reason);
  });
  const leftovers = gravest([...own, ...beyondUndos(reckoning)]);
  return leftovers.every(({ declared }) => declared)
    ? [...leftovers, ...unverified(reckoning, round.number)]
    : leftovers;
}

function afterCommit(reckoning: Reckoning, round: RoundState): Leftover[] {
  const dropped = reckoning.steps.filter(({ isDropped }) => isDropped);
  const own = dropped.map((begun) => {
    const { kind } = begun.step.effect;
    if (begun.fate !== 'live' || kind === 'irreversible' || kind === 'unstated') return declaredLeftover(begun);
    return undeclared(
      begun.path,
      newsOf(begun, round, undefined) ?? 'The run went on without it, and it is not undone.',
    );
  });
  // The first release could clear a step together with an earlier one that the run kept.
  const taken = dropped.flatMap(({ path, step }) => {
    const earlier = step.supersedes && pathOf(stepOf(reckoning.manifest, step.supersedes), parsePath(path).indices);
    const kept = earlier && reckoning.steps.find((each) => each.path === earlier && !each.isDropped);
    const reason = `The undo of ${path}, which the run went on without, may have taken it away too.`;
    return kept && !resolutionOf(kept.state) ? undeclared(kept.path, reason) : [];
  });
  return gravest([...own, ...taken, ...beyondUndos(reckoning)]);
}

/** What the ledger cannot prove gone. It asks the facts and not the machine, so a skipped undo state cannot hide. */
export function leftoversOf(reckoning: Reckoning, round: RoundState): Leftover[] {
  return (round.verdict?.direction === 'commit' ? afterCommit : afterRollback)(reckoning, round);
}

export function outcomeWith(round: RoundState, leftovers: readonly Leftover[]): Outcome {
  if (round.verdict?.direction === 'commit') return 'committed';
  if (leftovers.length === 0) return 'rolled-back';
  return leftovers.every(({ declared }) => declared) ? 'mitigated' : 'needs-attention';
}
