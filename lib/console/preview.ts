import { insteadOfRollback } from '../approvals/gate-brief';
import type { Json } from '../contract/data/json';
import { Errors, SagaError } from '../contract/errors';
import { stepOf, stepsWithin } from '../contract/manifest/lookup';
import { parsePath } from '../contract/manifest/paths';
import type { Actor } from '../ledger/facts';
import { latestRound, type RunState } from '../ledger/fold';
import { maskerFor } from '../ledger/masker';
import type { Run } from '../runtime/core/run';
import { approvalReason, authoredPlan } from '../runtime/protocol/authored-plan';
import { retryOf } from '../runtime/protocol/clearing';
import { carryOut, type Intent } from './intents';
import { type PlanLine, planLine } from './plan-lines';
import { rehearsalOf } from './rehearsal';

/** What an intent would do, found by trying it on a copy of the run. */
export interface Preview {
  /** How many facts the run had. An act that rests on an older look is refused. */
  readonly basis: number;
  readonly summary: string;
  /** The runtime would refuse, for the reason in `summary`. */
  readonly isRefused?: true;
  readonly warnings?: readonly string[];
  readonly plan?: readonly PlanLine[];
  /** What the step will be called with. */
  readonly input?: Json;
  /** What the saga's author wants an approver to see. */
  readonly show?: Json;
}

type Words = Omit<Preview, 'basis'>;
type AtGate = Extract<Intent, { gate: string }>;

function rollbackWords({ manifest }: Run, state: RunState, lead: string): Words {
  const plan = authoredPlan(manifest, undefined, state);
  const approval = approvalReason(manifest, state, plan);
  const order = plan.order === 'parallel' ? 'all at once' : 'in this order';
  const outline = plan.entries.length === 0 ? 'There is nothing to undo.' : `The rollback takes these steps, ${order}:`;
  const warnings = [
    plan.halted && `The authored plan cannot run: ${plan.halted}.`,
    approval && `The plan will wait for an approval. ${approval}`,
    manifest.planner && plan.entries.length > 0 && 'This is the authored plan. A model may fill in the planned undos.',
  ];
  return {
    summary: `${lead} ${outline}`,
    plan: plan.entries.map((entry) => planLine(manifest, entry)),
    warnings: warnings.filter((warning) => typeof warning === 'string'),
  };
}

function planGateWords({ manifest }: Run, state: RunState, { verb }: AtGate): Words {
  const entries = latestRound(state).plan?.entries ?? [];
  if (verb === 'approve')
    return { summary: 'This rollback plan runs now.', plan: entries.map((entry) => planLine(manifest, entry)) };
  return {
    summary: 'Nothing is undone, and the run closes as needs-attention. These effects stay until it is resumed.',
    plan: entries.map(({ path, kind }) => ({ path, kind, text: 'Not undone', stays: true })),
  };
}

function approvalWords({ manifest }: Run, state: RunState, { path, gate }: AtGate): Words {
  const step = stepOf(manifest, parsePath(path).id);
  const { opened, decision, votes = [] } = state.steps.get(path)?.gates.get(gate) ?? {};
  const what = step.kind === 'action' ? step.call.action : path;
  const warnings = [
    step.kind === 'action' && step.effect.kind === 'irreversible' && `This cannot be undone: ${step.effect.reason}`,
    step.kind === 'action' && step.pivot && 'This is the pivot. After it the run only goes forward.',
  ];
  return {
    summary: decision
      ? `The action ${what} is called now with this input, and the run goes on.`
      : `This makes ${votes.length} of ${opened?.quorum} approvals. Once there are enough, ${what} is called with this input.`,
    warnings: warnings.filter((warning) => typeof warning === 'string'),
    input: opened?.input,
    show: opened?.show,
  };
}

function rejectionWords(run: Run, state: RunState, { path }: AtGate): Words {
  const instead = insteadOfRollback(run.manifest, stepOf(run.manifest, parsePath(path).id), Errors.rejected);
  if (instead) return { summary: `${path} is not called. ${instead}` };
  return rollbackWords(run, state, `${path} is not called, and the run turns back.`);
}

function escalationWords({ manifest }: Run, state: RunState, { verb, path }: AtGate): Words {
  const step = stepOf(manifest, parsePath(path).id);
  if (verb === 'retry' && retryOf(manifest, state.steps, path) !== 'new-key')
    return { summary: `${path} is tried again with the same idempotency key, and the run goes on.` };
  const ids = new Set(stepsWithin(manifest, step).map(({ id }) => id));
  const item = path.slice(0, path.length - step.id.length);
  const plan = authoredPlan(manifest, undefined, state)
    .entries.filter((entry) => entry.path.startsWith(item) && ids.has(parsePath(entry.path).id))
    // Only a rollback runs mitigations.
    .map((entry) => planLine(manifest, entry.kind === 'mitigate' ? { path: entry.path, kind: 'remains' } : entry));
  const first = plan.length > 0 ? ' It may have had an effect, which is dealt with first.' : '';
  const next = verb === 'retry' ? `${path} is tried again with a new key.` : `The run goes on without ${path}.`;
  return { summary: next + first, plan };
}

function resolutionWords(before: RunState, after: RunState, intent: Extract<Intent, { verb: 'resolve' }>): Words {
  const findings = { done: 'took effect', 'not-done': 'never took effect', undone: 'has been reversed' };
  const decisions = (state: RunState): number => state.facts.filter((fact) => fact.type === 'decision').length;
  const next =
    after.rounds.length > before.rounds.length
      ? 'Nothing is then left to undo, so the run closes again.'
      : decisions(after) > decisions(before)
        ? 'The run then goes on from there.'
        : 'The run itself does not move.';
  return {
    summary: `The ledger records your finding that ${intent.path} ${findings[intent.as]}. ${next}`,
    warnings: intent.as === 'done' ? [] : [`No undo will run for ${intent.path}. Check the target system first.`],
  };
}

function wordsFor(run: Run, before: RunState, after: RunState, intent: Intent): Words {
  if ('gate' in intent) {
    const kind = after.steps.get(intent.path)?.gates.get(intent.gate)?.opened?.kind;
    const isYes = intent.verb === 'approve' || intent.verb === 'retry';
    if (kind === 'plan') return planGateWords(run, after, intent);
    if (kind === 'approval') return (isYes ? approvalWords : rejectionWords)(run, after, intent);
    if (isYes || intent.verb === 'skip')
      return escalationWords(run, after, { ...intent, verb: isYes ? 'retry' : 'skip' });
    return rollbackWords(run, after, `${intent.path} is given up.`);
  }
  if (intent.verb === 'resolve') return resolutionWords(before, after, intent);
  if (intent.verb === 'finish')
    return {
      summary: 'The run closes as committed. No step and no undo runs.',
      warnings: ['This rests on your word that you have done the remaining steps by hand. Say how in the reason.'],
    };
  if (intent.verb === 'resume' && !latestRound(before).closing)
    return {
      summary: 'An overdue gate expires, a lost answer is sent again, and a run that nothing drives is recovered.',
    };
  if (after.facts.length === before.facts.length)
    return { summary: 'The run has already turned back, so this would change nothing.', isRefused: true };
  const leads = {
    cancel: 'The run stops going forward. A step that begins in the meantime is undone too.',
    undo: 'The committed run is rolled back in a new round.',
    resume: 'The rollback goes on in a new round. Finished undos do not run again.',
  };
  return rollbackWords(run, after, leads[intent.verb]);
}

export async function previewOf(run: Run, intent: Intent, actor: Actor): Promise<Preview> {
  const before = await run.ledger.read();
  const basis = before.facts.length;
  const hide = maskerFor(run.manifest.sensitive, before);
  const copy = await rehearsalOf(run);
  try {
    // The reason is typed after the preview is read.
    await carryOut(copy, intent, { ...actor, reason: 'A preview' });
  } catch (error) {
    if (error instanceof SagaError) return { basis, summary: hide(error.message), isRefused: true };
    throw error;
  }
  const words = wordsFor(run, before, await copy.ledger.read(), intent);
  const plan = words.plan?.map((line) => ({ ...line, text: hide(line.text), payload: hide(line.payload) }));
  return { ...words, basis, plan, input: hide(words.input), show: hide(words.show) };
}
