import { Errors, messageOf, SagaError } from '../../contract/errors';
import type { Actor, GateKind, GateOpened, GateRef } from '../../ledger/facts';
import { latestRound, openGates } from '../../ledger/fold';
import { readOutline } from '../../ledger/outline';
import type { Run } from '../../runtime/core/run';
import { barWords, decide } from '../../runtime/operate/decisions';
import { cancel, resume, undo } from '../../runtime/operate/operations';
import { aboutRun, refuse } from '../../runtime/operate/refusals';
import { reachOfUndo } from '../../runtime/operate/undo-range';
import { standingOf } from '../../runtime/protocol/standing';
import { type RunStatus, said } from '../../view/brief';
import { maskedPlan, type Seen } from '../../view/masking';
import { planSentence } from '../../view/plan-words';
import { type GateReport, gateReport } from '../../view/report';
import { gateMatches, type RunFilter } from '../../view/search';

export const BULK_VERBS = ['resume', 'retry', 'cancel', 'undo', 'approve', 'reject'] as const;
export type BulkVerb = (typeof BULK_VERBS)[number];
type Answer = 'approve' | 'reject' | 'retry';

/** What a dry run saw of a run. The act is bound to it, so repeating the act does nothing twice. */
export interface Basis {
  readonly round: number;
  readonly gates?: readonly GateRef[];
  /** How many of its steps could not be undone. */
  readonly irreversible?: number;
}

/** Without a basis there is nothing to act on. With both, a part of the run is refused. */
export interface Judged {
  readonly basis?: Basis;
  /** What a person should know before confirming. */
  readonly note?: string;
  readonly refused?: string;
}

/** `already`: an earlier try of the same batch, or someone else, got there first. */
export interface Done {
  readonly status: 'done' | 'already';
  readonly note?: string;
  /** Of those of the run's gates that were not answered. */
  readonly errors?: readonly unknown[];
}

interface Verb {
  /** The runs that it is for, where the filter names no outcome. */
  readonly outcomes: readonly RunStatus[];
  /** Empty for a run that it is not about. */
  judge(seen: Seen, filter: RunFilter, actor: Actor): Judged;
  act(run: Run, basis: Basis, actor: Actor): Promise<Done>;
}

function refsOf(gates: readonly GateRef[]): GateRef[] {
  return gates.map(({ path, gate }) => ({ path, gate }));
}

function stayingWords(irreversible: readonly string[]): string | undefined {
  return irreversible.length > 0 ? `${irreversible.join(', ')} cannot be undone` : undefined;
}

/** A run that goes forward stays in its round, so a cancel is bound to where it waited and to what it could still undo. */
async function cancelAsSeen(
  run: Run,
  actor: Actor,
  { gates = [], irreversible = 0 }: Basis,
): ReturnType<typeof cancel> {
  const standing = standingOf(run.manifest, await readOutline(run.ledger));
  const open = openGates(standing.state);
  const isThere =
    gates.length === 0 || gates.some(({ path, gate }) => open.some((each) => each.path === path && each.gate === gate));
  if (standing.may.cancel.is === 'allowed' && (!isThere || reachOfUndo(standing).irreversible.length > irreversible))
    throw refuse(run, 'has gone on since the dry run, and is left alone.');
  return cancel(run, actor);
}

const OPERATIONS = {
  resume: (run: Run, actor: Actor, { round }: Basis) => resume(run, actor, round),
  undo: (run: Run, actor: Actor, { round }: Basis) => undo(run, actor, round),
  cancel: cancelAsSeen,
} as const;

function operation(name: keyof typeof OPERATIONS, outcomes: Verb['outcomes']): Verb {
  return {
    outcomes,
    judge(seen) {
      const permission = seen.may[name];
      if (permission.is !== 'allowed') return { refused: aboutRun(seen.run, permission.why) };
      const gates = refsOf(openGates(seen.state).filter(({ turn }) => turn === undefined));
      const { irreversible } = reachOfUndo(seen);
      const basis = { round: latestRound(seen.state).number, gates, irreversible: irreversible.length };
      return { basis, note: stayingWords(irreversible) };
    },
    async act(run, basis, actor) {
      const { moot } = await OPERATIONS[name](run, actor, basis);
      return moot ? { status: 'already', note: moot } : { status: 'done' };
    },
  };
}

function obstacleAt(
  seen: Seen,
  gate: GateOpened,
  report: GateReport,
  choice: Answer,
  actor: Actor,
): string | undefined {
  const { choices, cautions = [] } = report;
  const wanted = gate.kind === 'escalation' && choice === 'reject' ? 'rollback' : choice;
  if (!choices.includes(wanted)) return [`"${choice}" is not open at ${gate.path}.`, ...cautions].join(' ');
  return choice === 'approve' ? seen.hide(barWords(gate, actor)) : undefined;
}

function questionAt(seen: Seen, { kind, path, show }: GateReport): string {
  const { plan } = latestRound(seen.state);
  if (kind !== 'plan' || !plan) return show === undefined ? path : `${path} ${JSON.stringify(show)}`;
  const sentence = planSentence(seen.manifest, maskedPlan(plan, seen.hide));
  return said(`plan: ${sentence}`, stayingWords(reachOfUndo(seen).irreversible)).join('; ');
}

async function answerOnce(run: Run, gate: GateRef, choice: Answer, actor: Actor): Promise<Done> {
  try {
    const result = await decide(run, { ...gate, choice }, actor);
    const note = 'votes' in result ? `${gate.path} has ${result.votes} of ${result.quorum} approvals.` : undefined;
    return { status: 'done', note };
  } catch (error) {
    const { name, choice: stands } = error as Error & { choice?: string };
    if (name !== Errors.alreadyDecided) throw error;
    const isSame = stands === choice || (choice === 'reject' && (stands === 'rollback' || stands === 'withdrawn'));
    if (!isSame) throw new SagaError(Errors.refused, messageOf(error));
    return { status: 'already' };
  }
}

function answer(choice: Answer, kinds: readonly GateKind[]): Verb {
  return {
    outcomes: ['waiting'],
    judge(seen, { step, error, gate: only }, actor) {
      const gates = openGates(seen.state)
        .filter(({ kind }) => kinds.includes(kind) && kind === (only ?? kind))
        .filter(({ path, kind, failure }) =>
          gateMatches({ step, error: kind === 'escalation' ? error : undefined }, { path, error: failure?.error }),
        );
      const judged = gates.map((gate) => {
        const report = gateReport(seen, gate);
        return { gate, report, obstacle: obstacleAt(seen, gate, report, choice, actor) };
      });
      const open = judged.filter(({ obstacle }) => !obstacle);
      const refs = refsOf(open.map(({ gate }) => gate));
      return {
        basis: open.length > 0 ? { round: latestRound(seen.state).number, gates: refs } : undefined,
        note: open.map(({ report }) => questionAt(seen, report)).join('\n'),
        refused: said(...judged.map(({ obstacle }) => obstacle)).join(' ') || undefined,
      };
    },
    // Each gate is answered by itself, so one that refuses hides no answer that went through.
    async act(run, { gates = [] }, actor) {
      const [answered, errors]: [(Done & GateRef)[], unknown[]] = [[], []];
      for (const gate of gates)
        await answerOnce(run, gate, choice, actor).then(
          (done) => answered.push({ ...done, ...gate }),
          (error: unknown) => errors.push(error),
        );
      if (answered.length === 0) throw errors[0];
      const only = errors.length > 0 && `Answered only at ${answered.map(({ path }) => path).join(', ')}.`;
      const note = said(only, ...answered.map((each) => each.note)).join(' ') || undefined;
      return { status: answered.some(({ status }) => status === 'done') ? 'done' : 'already', note, errors };
    },
  };
}

export const VERBS: Readonly<Record<BulkVerb, Verb>> = {
  resume: operation('resume', ['needs-attention']),
  cancel: operation('cancel', ['running', 'waiting']),
  undo: operation('undo', ['committed']),
  retry: answer('retry', ['escalation']),
  approve: answer('approve', ['approval', 'plan']),
  reject: answer('reject', ['approval', 'plan', 'escalation']),
};
