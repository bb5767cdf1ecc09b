import type { Manifest } from '../contract/manifest/manifest';
import type { Actor, Begin, End, Fact, Late, PlanAdopted } from '../ledger/facts';
import type { RunState } from '../ledger/fold';
import { maskerFor } from '../ledger/masker';

/** One fact, told in words. */
export interface Moment {
  readonly atMs: number;
  readonly path?: string;
  readonly tone: 'good' | 'bad' | 'plain';
  readonly text: string;
}

function actorText({ by, reason, unverified }: Actor): string {
  return `by ${by}${unverified ? ' (unverified)' : ''}${reason ? `: ${reason}` : ''}`;
}

function planText({ entries, source, halted }: PlanAdopted): string {
  const verbs = {
    undo: 'undo',
    mitigate: 'mitigate',
    covered: 'cover',
    remains: 'leave',
    manual: 'hand over',
    blocked: 'cannot undo',
  };
  const listed = entries.slice(0, 8).map(({ kind, path }) => `${verbs[kind]} ${path}`);
  if (entries.length > listed.length) listed.push(`${entries.length - listed.length} more`);
  return `${source === 'model' ? "the model's" : 'the authored'} plan: ${listed.join(', then ') || 'nothing to undo'}${halted ? ` (halted: ${halted})` : ''}`;
}

function attemptMoment(fact: End | Late, begin: Begin | undefined): Omit<Moment, 'atMs'> | undefined {
  const action = `${begin?.action}${fact.attempt > 1 ? ` (attempt ${fact.attempt})` : ''}${fact.type === 'late' ? ', late,' : ''}`;
  if (fact.outcome === 'fenced') return undefined;
  if (fact.outcome === 'done') return { tone: 'good', text: `${action} ${begin?.undoes ? 'undid it' : 'succeeded'}` };
  const meaning =
    fact.outcome === 'rejected'
      ? 'nothing happened'
      : fact.phase === 'do'
        ? 'it may have taken effect'
        : 'not known to be undone';
  return { tone: 'bad', text: `${action} failed with ${fact.error}, so ${meaning}. ${fact.message}` };
}

function momentOf(fact: Fact, state: RunState): Omit<Moment, 'atMs'> | undefined {
  const plain = (text: string): Omit<Moment, 'atMs'> => ({ tone: 'plain', text });
  switch (fact.type) {
    case 'opening':
      return plain(
        `opened${fact.requestedBy ? ` for ${fact.requestedBy}` : ''}${fact.faults ? `, with the faults ${fact.faults.join(', ')}` : ''}`,
      );
    case 'begin':
      return fact.waiver && fact.attempt === 1 ? plain(`approval waived: ${fact.waiver}`) : undefined;
    case 'end':
    case 'late':
      return attemptMoment(
        fact,
        state.steps.get(fact.path)?.[fact.phase === 'do' ? 'attempts' : 'undos'][fact.attempt - 1]?.begin,
      );
    case 'undo-failure':
      return { tone: 'bad', text: `its undo could not run: ${fact.failure.message}` };
    case 'skipped':
      return plain(
        fact.failure ? `left behind after ${fact.failure.error}; the run goes on` : 'skipped, as its "when" is false',
      );
    case 'gate':
      if (state.steps.get(fact.path)?.gates.get(fact.gate)?.decision?.choice === 'waived') return undefined;
      return plain(
        fact.signal
          ? `waits for the signal "${fact.signal}"`
          : `waits for a decision${fact.group ? ` from ${fact.group}` : ''}`,
      );
    case 'vote':
      return plain(`one approval ${actorText(fact)}`);
    case 'decision': {
      const past: Record<string, string> = {
        approve: 'approved',
        waived: 'approval waived',
        reject: 'rejected',
        retry: 'retried',
        skip: 'skipped',
        rollback: 'given up',
      };
      const who = fact.via === 'runtime' ? (fact.reason ? `: ${fact.reason}` : '') : ` ${actorText(fact)}`;
      return {
        tone: ['reject', 'expired'].includes(fact.choice) ? 'bad' : 'plain',
        text: `${past[fact.choice] ?? fact.choice}${who}`,
      };
    }
    case 'resolution':
      return plain(`resolved as ${fact.as} ${actorText(fact)}`);
    case 'signal':
      return plain(`the signal "${fact.name}" was sent ${actorText(fact)}`);
    case 'round':
      return plain(`round ${fact.round} opened (${fact.cause}) ${actorText(fact)}`);
    case 'verdict': {
      if (fact.direction !== 'rollback')
        return fact.direction === 'forward' ? plain('reached the pivot; only forward from here') : undefined;
      return plain(
        `rolling back after ${fact.failure?.error}${fact.failure?.step ? ` at ${fact.failure.step}` : `. ${fact.failure?.message}`}`,
      );
    }
    case 'plan':
      return plain(planText(fact));
    case 'model-call':
      return fact.problems.length > 0
        ? { tone: 'bad', text: `${fact.model}: ${fact.problems[0]}` }
        : plain(
            `${fact.model} ${fact.turn?.uses.length ? `asks for ${fact.turn.uses.map(({ tool }) => tool).join(', ')}` : 'answered'}`,
          );
    case 'undo-plan':
      return plain(fact.needsApproval ?? `its undo is planned${fact.action ? `: ${fact.action}` : ' as authored'}`);
    case 'forgotten':
      return plain(`sensitive data erased ${actorText(fact)}`);
    case 'notified':
      return plain(`notice sent: ${fact.subject}`);
    case 'closing':
      return { tone: fact.outcome === 'needs-attention' ? 'bad' : 'good', text: `closed as ${fact.outcome}` };
    default:
      return undefined;
  }
}

export function inTimeOrder(facts: readonly Fact[]): Fact[] {
  return facts.toSorted((a, b) => a.atMs - b.atMs);
}

/** What happened in a run, oldest first, with sensitive data masked. */
export function timelineOf(manifest: Manifest, state: RunState): Moment[] {
  const hide = maskerFor(manifest.sensitive, state);
  return inTimeOrder(state.facts).flatMap((fact) => {
    const moment = momentOf(fact, state);
    return moment
      ? [{ ...moment, text: hide(moment.text), atMs: fact.atMs, path: 'path' in fact ? fact.path : undefined }]
      : [];
  });
}
