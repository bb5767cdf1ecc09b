import type { Json } from '../../contract/data/json';
import type { Failure } from '../../contract/errors';
import type { Manifest } from '../../contract/manifest/manifest';
import type { Leftover, Outcome } from '../../ledger/facts';
import { firstFailure, latestRound, type RunState, type StepState } from '../../ledger/fold';
import { lateCount } from './effects';
import { leftoversOf, type Reckoning } from './leftovers';
import { type Permissions, permissionsOf } from './permissions';
import { pivotAmong } from './pivot';
import { type StepStanding, stepStandings } from './step-standing';

/** Where a run stands. Guard, planner, closing, report, preview, mail and console all go by this. */
export interface Standing extends Reckoning {
  /** Every step that has or may have had an effect, latest first. */
  readonly steps: readonly StepStanding[];
  /** Those that a rollback still has to deal with. */
  readonly live: readonly StepStanding[];
  /** The step that allows no way back, if the run is past one. */
  readonly pivot?: StepStanding;
  readonly direction: 'forward' | 'commit' | 'rollback';
  /** Absent while a round is open. It is the latest closing's, unless an effect has come to light since. */
  readonly outcome?: Outcome;
  /** As things are now, with what has been resolved or has landed since the closing. */
  readonly leftovers: readonly Leftover[];
  /** Those of them that the closing did not know of. */
  readonly news: readonly Leftover[];
  readonly output: Json;
  readonly failure?: Failure;
  readonly may: Permissions;
}

function hasNews(step: StepState | undefined): boolean {
  return (
    step !== undefined &&
    (step.resolutions.length > 0 || lateCount(step) > 0 || step.looks.length > 0 || step.undos.some(({ late }) => late))
  );
}

function sinceClosing(reckoning: Reckoning): Pick<Standing, 'outcome' | 'leftovers' | 'news'> {
  const { state, steps } = reckoning;
  const round = latestRound(state);
  const { outcome, leftovers = [] } = round.closing ?? {};
  if (!outcome || ![...state.steps.values()].some(hasNews)) return { outcome, leftovers, news: [] };

  const listed = new Map(leftovers.map((leftover) => [leftover.path, leftover]));
  const covers = new Map(steps.map(({ path, coveredBy }) => [path, coveredBy?.state]));
  // A closing stands, whichever release wrote it, for every step of which nothing new is known.
  const now = leftoversOf(reckoning, round).filter(
    ({ path }) => listed.has(path) || hasNews(state.steps.get(path)) || hasNews(covers.get(path)),
  );
  const news = now.filter(({ path, declared }) => !listed.has(path) || (listed.get(path)?.declared && !declared));
  const isOvertaken = outcome !== 'committed' && news.length > 0;
  return { outcome: isOvertaken ? 'needs-attention' : outcome, leftovers: now, news };
}

const known = new WeakMap<RunState, Standing>();

/** Pure: the same manifest and facts always give the same standing. `state` must be the whole run's. */
export function standingOf(manifest: Manifest, state: RunState): Standing {
  const cached = known.get(state);
  if (cached?.manifest === manifest) return cached;
  const failure = firstFailure(state);
  const hasEnded = state.rounds.some(({ closing }) => closing && closing.outcome !== 'needs-attention');
  const steps = stepStandings(manifest, state.steps, hasEnded);
  const pivot = pivotAmong(manifest, steps);
  const reckoning = { manifest, state, steps, pivot };
  const { verdict, opened } = latestRound(state);
  const intended = opened && (opened.cause === 'finish' ? 'commit' : 'rollback');
  const direction = verdict?.direction ?? intended ?? 'forward';
  const commit = state.rounds.find((round) => round.verdict?.direction === 'commit')?.verdict;
  const { outcome, leftovers, news } = sinceClosing(reckoning);
  const standing = {
    manifest,
    state,
    steps,
    pivot,
    outcome,
    leftovers,
    news,
    live: steps.filter(({ fate }) => fate === 'live'),
    direction,
    output: (direction === 'commit' ? commit?.output : undefined) ?? null,
    failure,
    may: permissionsOf(reckoning, outcome),
  };
  known.set(state, standing);
  return standing;
}
