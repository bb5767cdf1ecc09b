import { Errors } from '../contract/errors';
import type { Manifest } from '../contract/manifest/manifest';
import { actionStepAt } from '../contract/manifest/paths';
import type { Actor, Begin, Decision, End, Fact, Late, Owner, Verdict } from '../ledger/facts';
import { attemptsIn, emptyStep, fold, type RunState, roundOf, type StepState } from '../ledger/fold';
import { maskerFor } from '../ledger/masker';
import { resolutionOf } from '../runtime/protocol/effects';
import { remedyOf } from '../runtime/protocol/undos';
import { UNNAMED_REQUESTER } from './brief';
import { EVIDENCE_WORDS, evidenceIn } from './evidence';
import { planSentence } from './plan-words';

/** One fact, told in words. */
export interface Moment {
  readonly atMs: number;
  readonly path?: string;
  readonly tone: 'good' | 'bad' | 'plain';
  readonly text: string;
}

type Words = Pick<Moment, 'tone' | 'text'>;
type Result = Fact<End | Late>;

const plain = (text: string): Words => ({ tone: 'plain', text });
const good = (text: string): Words => ({ tone: 'good', text });
const bad = (text: string): Words => ({ tone: 'bad', text });

function actorText({ by, reason, unverified }: Actor): string {
  return `by ${by}${unverified ? ' (unverified)' : ''}${reason ? `: ${reason}` : ''}`;
}

/** A fact's step as it was when the fact was written. */
function stepAsOf({ facts }: RunState, { path, atMs }: { path: string; atMs: number }): StepState {
  const own = facts.filter((fact) => 'path' in fact && fact.path === path && fact.atMs <= atMs);
  return fold(own).steps.get(path) ?? emptyStep(path);
}

/** Resolving an escalated step as done answers its gate with `retry`, though nothing is tried again. */
export function wasResolved(state: RunState, decision: Fact<Decision>): boolean {
  return decision.choice === 'retry' && resolutionOf(stepAsOf(state, decision))?.as === 'done';
}

function successWords(manifest: Manifest, state: RunState, fact: Result, action: string): Words {
  const step = actionStepAt(manifest, fact.path);
  const evidence = evidenceIn(state, fact);
  if (evidence) {
    const tone = {
      found: good,
      'confirmed-gone': good,
      'still-there': bad,
      'not-found': plain,
      'not-found-yet': plain,
    };
    return tone[evidence](`${action} ${EVIDENCE_WORDS[evidence]}`);
  }
  if (fact.phase === 'do')
    return fact.error
      ? bad(`${action} took effect, but its output is lost. ${fact.message}`)
      : good(`${action} succeeded`);
  if (!step) return fact.output === true ? good(`${action} returned true`) : bad(`${action} did not return true`);
  const tolerated = fact.error && `${action} answered ${fact.error}, which is tolerated`;
  if (step.settleMs > 0 && !remedyOf(step, stepAsOf(state, fact)))
    return plain(`${tolerated || `${action} ran`}, but that counts only once no request of the step can still arrive`);
  const isMitigation = step.effect.kind === 'irreversible';
  const part = !isMitigation && step.residue !== undefined ? ' in part' : '';
  if (step.find && !isMitigation)
    return plain(`${tolerated || `${action} succeeded`}; ${step.find.action} is to confirm it`);
  if (tolerated)
    return good(`${tolerated}, so it counts as ${isMitigation ? 'mitigated' : 'undone'}${part}. ${fact.message}`);
  return good(isMitigation ? `${action} mitigated it; the effect stays` : `${action} undid it${part}`);
}

function meaningOfFailure(manifest: Manifest, fact: Result, begin: Begin | undefined): string {
  const effect = actionStepAt(manifest, fact.path)?.effect.kind;
  if (effect === undefined || effect === 'read-only') return '';
  if (fact.phase === 'find') return ', which proves nothing';
  const isRejected = fact.outcome === 'rejected';
  if (fact.isQuiet && fact.error !== Errors.jobDeclined)
    return ', a conflict that may be with its own earlier request, so it has to be asked again';
  if (fact.isQuiet) return ', so only an earlier delivery may have acted';
  if (fact.phase === 'do')
    return isRejected
      ? `, so ${fact.attempt > 1 ? 'this attempt did nothing' : 'nothing happened'}`
      : ', so it may have taken effect';
  const remedy = effect === 'irreversible' ? 'mitigated' : 'undone';
  if (begin?.lacks) return `, and its request lacked ${begin.lacks}, so not known to be ${remedy}`;
  return isRejected ? ', so this attempt did nothing' : `, so not known to be ${remedy}`;
}

function resultWords(manifest: Manifest, state: RunState, fact: Result): Words | null {
  const begin = attemptsIn(state.steps.get(fact.path) as StepState, fact.phase)[fact.attempt - 1]?.begin;
  const action = `${begin?.action}${fact.attempt > 1 && fact.phase !== 'find' ? ` (attempt ${fact.attempt})` : ''}${fact.type === 'late' ? ', late,' : ''}`;
  switch (fact.outcome) {
    case 'fenced':
      return null;
    case 'done':
      return successWords(manifest, state, fact, action);
    case 'rejected':
    case 'unknown':
      return bad(`${action} failed with ${fact.error}${meaningOfFailure(manifest, fact, begin)}. ${fact.message}`);
  }
}

const DECIDED: Record<Decision['choice'], string> = {
  approve: 'approved',
  waived: 'approval waived',
  reject: 'rejected',
  retry: 'a retry was chosen',
  skip: 'a skip was chosen',
  rollback: 'given up',
  expired: 'expired',
  withdrawn: 'withdrawn',
  signalled: 'signalled',
};

function decisionWords(state: RunState, fact: Fact<Decision>): Words | null {
  const isTurn = state.steps.get(fact.path)?.gates.get(fact.gate)?.opened?.turn !== undefined;
  if (isTurn && fact.choice !== 'expired') return null;
  if (wasResolved(state, fact)) return plain('the run goes on with it as resolved');
  const who = fact.via === 'runtime' ? (fact.reason ? `: ${fact.reason}` : '') : ` ${actorText(fact)}`;
  return (fact.choice === 'reject' || fact.choice === 'expired' ? bad : plain)(DECIDED[fact.choice] + who);
}

function verdictWords(state: RunState, { direction, failure, round }: Verdict): Words | null {
  switch (direction) {
    case 'commit':
      return null;
    case 'forward':
      return plain('came to the pivot; once that may have happened, only forward');
    case 'rollback': {
      const cause = `${failure?.error}${failure?.step ? ` at ${failure.step}` : `. ${failure?.message}`}`;
      return plain(`${roundOf(state, round).plan?.halted ? 'stopped' : 'rolling back'} after ${cause}`);
    }
  }
}

/** `null` where a fact needs no words, so that a kind without a case does not compile. */
function wordsFor(manifest: Manifest, state: RunState, fact: Fact): Words | null {
  switch (fact.type) {
    case 'opening':
      return plain(
        `opened${fact.again ? ` as run ${fact.again.number} of its key` : ''}${fact.requestedBy ? ` for ${fact.requestedBy}` : ''}${fact.faults ? `, with the faults ${fact.faults.join(', ')}` : ''}`,
      );
    case 'begin':
      return fact.waiver && fact.attempt === 1 ? plain(`approval waived: ${fact.waiver}`) : null;
    case 'end':
    case 'late':
      return resultWords(manifest, state, fact);
    case 'undo-failure':
      return bad(`its undo could not run: ${fact.failure.message}`);
    case 'skipped': {
      if (!fact.failure) return plain('skipped, as its "when" is false');
      const staying = fact.leftovers?.map(({ path }) => path).join(', ');
      return plain(
        `the run goes on without it, after ${fact.failure.error}${staying ? `; left behind: ${staying}` : ''}`,
      );
    }
    case 'gate': {
      if (state.steps.get(fact.path)?.gates.get(fact.gate)?.decision?.choice === 'waived') return null;
      if (fact.turn !== undefined) return fact.turn === 1 ? plain('waits for calls from the outside agent') : null;
      if (fact.signal) return plain(`waits for the signal "${fact.signal}"`);
      const caution = fact.isRequesterUnnamed ? `. ${UNNAMED_REQUESTER}` : '';
      return plain(`waits for a decision${fact.group ? ` from ${fact.group}` : ''}${caution}`);
    }
    case 'vote':
      return plain(`one approval ${actorText(fact)}`);
    case 'decision':
      return decisionWords(state, fact);
    case 'resolution':
      return plain(`resolved as ${fact.as} ${actorText(fact)}`);
    case 'signal':
      return plain(`the signal "${fact.name}" was sent ${actorText(fact)}`);
    case 'round':
      return plain(`round ${fact.round} opened (${fact.cause}) ${actorText(fact)}`);
    case 'resumed':
      return plain(`resumed ${actorText(fact)}`);
    case 'crossing':
      return fact.failure ? plain('turned back while its pivot had not happened') : null;
    case 'verdict':
      return verdictWords(state, fact);
    case 'plan':
      return plain(planSentence(manifest, fact));
    case 'agent-request':
      return plain(`${fact.call ? `a call of ${fact.call.tool}` : 'the answer'} was sent ${actorText(fact)}`);
    case 'model-call': {
      if (fact.isOutside) return fact.problems.length > 0 ? bad(`the call was refused: ${fact.problems[0]}`) : null;
      if (fact.problems.length > 0) return bad(`${fact.model}: ${fact.problems[0]}`);
      const tools = fact.turn?.uses.map(({ tool }) => tool).join(', ');
      return plain(`${fact.model} ${tools ? `asks for ${tools}` : 'answered'}`);
    }
    case 'undo-plan':
      return plain(fact.needsApproval ?? `its undo is planned${fact.action ? `: ${fact.action}` : ' as authored'}`);
    case 'forgotten':
      return plain(`sensitive data erased ${actorText(fact)}`);
    case 'owner':
      return plain(handoverWords(fact));
    case 'superseded':
      return plain('a start asked to run its key again');
    case 'removal':
      return plain('past its retention, and being removed');
    case 'notified':
      return plain(`notice sent: ${fact.subject}`);
    case 'closing':
      return (fact.outcome === 'needs-attention' ? bad : good)(`closed as ${fact.outcome}`);
    // What these record is told by the facts around them.
    case 'seal':
    case 'retake':
    case 'entered':
    case 'left':
    case 'model-request':
    case 'removed':
      return null;
  }
}

export function handoverWords({ step, why, nextItem }: Pick<Owner, 'step' | 'why' | 'nextItem'>): string {
  if (why === 'history')
    return `went on in a fresh execution at ${step}[${nextItem}], to keep within a history's limit`;
  if (step === null) return 'its Express execution ended without a word, so a Standard one took over';
  const reasons: Record<typeof why, string> = {
    gate: 'to wait for an answer',
    job: 'to wait for a job',
    wait: 'for a long wait',
    attempt: 'for a call that might outlast it',
    pause: 'for a long pause between attempts',
    ended: 'as it had ended',
  };
  return `handed over from Express to Standard at ${step}, ${reasons[why]}`;
}

export function inTimeOrder(facts: readonly Fact[]): Fact[] {
  return facts.toSorted((a, b) => a.atMs - b.atMs);
}

/** What happened in a run, oldest first, with sensitive data masked. */
export function timelineOf(manifest: Manifest, state: RunState): Moment[] {
  const hide = maskerFor(manifest.sensitive, state);
  return inTimeOrder(state.facts).flatMap((fact) => {
    const words = wordsFor(manifest, state, fact);
    return words
      ? { ...words, text: hide(words.text), atMs: fact.atMs, path: 'path' in fact ? fact.path : undefined }
      : [];
  });
}
