import { Errors } from '../contract/errors';
import { stepOf } from '../contract/manifest/lookup';
import type { ActionStep } from '../contract/manifest/manifest';
import { actionStepAt, parsePath, pathOf } from '../contract/manifest/paths';
import type { Choice, GateOpened, Plan, PlanEntry } from '../ledger/facts';
import { latestRound } from '../ledger/fold';
import { ruleIndex } from '../runtime/core/failures';
import { approvalReason, authoredPlan } from '../runtime/protocol/authored-plan';
import { type Clearing, clearingOf, retryOf, sequelOf } from '../runtime/protocol/clearing';
import { unsettled } from '../runtime/protocol/inquiries';
import { permissionsOf } from '../runtime/protocol/permissions';
import { pivotsOf } from '../runtime/protocol/pivot';
import type { StepStanding } from '../runtime/protocol/step-standing';
import { said } from './brief';
import { deployedManifest, maskedPlan, type Seen } from './masking';
import { type PlanLine, planLines } from './plan-words';
import { firstFew } from './wording';

/** What would follow from an answer or an act. A mail, a page and a preview all tell this one. */
export interface Outlook {
  readonly summary: string;
  readonly warnings?: readonly string[];
  readonly plan?: readonly PlanLine[];
}

function authored({ manifest, run, state, hide }: Seen): Plan {
  return maskedPlan(authoredPlan(manifest, deployedManifest(run), state), hide);
}

/** The authored plan halts at an undo that only a model can choose. With a planner, that choice is still to come. */
function withChoicesMade({ manifest }: Seen, plan: Plan): Plan {
  const entries = plan.entries.map((entry): PlanEntry => {
    const isOpen =
      entry.kind === 'blocked' && !entry.action && actionStepAt(manifest, entry.path)?.effect.kind === 'choose';
    return isOpen ? { path: entry.path, kind: 'undo', action: 'the action that a model chooses' } : entry;
  });
  return { ...plan, entries, halted: undefined, source: 'model' };
}

/** `lead` is said only where the rollback does something. */
export function rollbackOutlook(seen: Seen, lead = 'The run rolls back.'): Outlook {
  const { manifest, state, pivot, run, hide } = seen;
  const own = authored(seen);
  const needsModel = own.halted && manifest.planner && !pivot;
  const plan = needsModel ? withChoicesMade(seen, own) : own;
  const lines = planLines(manifest, plan);
  if (lines.length === 0) return { summary: `${lead} There is nothing to undo.`, plan: lines };
  if (plan.halted)
    return { summary: `Nothing is undone, as ${plan.halted}. The run closes as needs-attention.`, plan: lines };

  const approval = approvalReason(manifest, state, plan);
  const isBlocked = ({ kind }: PlanEntry): boolean => kind === 'blocked';
  const lifted = state.rounds
    .findLast((round) => round.plan)
    ?.plan?.entries.find(
      (old) => isBlocked(old) && old.action && lines.some((now) => now.path === old.path && now.runs),
    );
  const needsPerson = plan.entries.some((entry) => isBlocked(entry) || entry.kind === 'manual');
  const warnings = said(
    lookingFirst(seen, seen.live),
    approval && `The plan will wait for an approval. ${approval}`,
    needsPerson && 'Not all of it can be undone now, so the run closes as needs-attention.',
    manifest.planner && 'A model may choose among the undos that the saga declares.',
    (needsModel || manifest.planner?.onFailure === 'halt') && 'If the model gives no valid plan, nothing is undone.',
    !deployedManifest(run) &&
      lifted &&
      `This assumes that what kept ${lifted.path} from being undone is mended: ${hide(lifted.note)}.`,
  );
  const isParallel = plan.order === 'parallel' && lines.filter(({ runs }) => runs).length > 1;
  return { summary: isParallel ? `${lead} Its undos run all at once.` : lead, warnings, plan: lines };
}

/** A plan is made from what is known now, and a `find` is asked before any of it runs. */
function lookingFirst({ state }: Seen, steps: readonly StepStanding[]): string | undefined {
  const paths = unsettled(steps, state.rounds.length + 1).map(({ path }) => path);
  return paths.length > 0
    ? `The target is first asked about ${firstFew(paths, 3)}. What is not there needs no undo.`
    : undefined;
}

/** A clearing runs undos and nothing else: only a rollback sends a mitigation. */
function clearingOutlook(seen: Seen, { steps, tasks }: Clearing, next: string): Outlook {
  const [within, undone] = [steps, tasks].map((list) => new Set(list.map(({ path }) => path)));
  const entries = authored(seen)
    .entries.filter(({ path }) => within?.has(path))
    .map(
      (entry): PlanEntry =>
        entry.coveredBy || undone?.has(entry.path) ? entry : { path: entry.path, kind: 'remains' },
    );
  const plan = planLines(seen.manifest, { source: 'authored', order: 'reverse', entries });
  if (entries.some(({ kind }) => kind === 'blocked'))
    return { summary: 'An undo that must come first cannot run, so the run stops going forward.', plan };
  const summary = said(
    next,
    plan.some(({ runs }) => runs) && 'First, what it did or may have done is undone.',
    plan.some(({ stays }) => stays) && 'What is not undone stays, and is listed as a leftover.',
  );
  return { summary: said(...summary, lookingFirst(seen, steps)).join(' '), plan };
}

/** A "no" is an error like any other, so the step's rules, or an enclosing block's, may turn it aside. */
function refusalOutlook(seen: Seen, gate: GateOpened, error: string): Outlook {
  const { manifest, state, pivot } = seen;
  const { id, indices } = parsePath(gate.path);
  const step = stepOf(manifest, id);
  const blocks = step.sealedBy.map((block) => stepOf(manifest, block)).sort((a, b) => b.position - a.position);
  for (const owner of [step, ...blocks]) {
    const rule = owner.onError[ruleIndex(owner.onError, { error })];
    const path = pathOf(owner, indices);
    const clearing = clearingOf(manifest, state.steps, path);
    const sequel = sequelOf(owner, rule, clearing, pivot !== undefined);
    if (sequel === 'ask') return { summary: 'Nothing is undone yet: a person is asked what to do next.' };
    if (sequel === 'rollback') continue;
    if (owner.kind === 'action' && owner.tool)
      return { summary: 'The call does not run. The agent is told so, and goes on; nothing is undone.' };
    const how = sequel === 'skip' ? 'without' : `with ${rule?.fallback} in place of`;
    return clearingOutlook(seen, clearing, `The run goes on ${how} ${path}.`);
  }
  return rollbackOutlook(seen);
}

/** What a person should know before a step runs, beside its own reason for being irreversible. */
export function finalitiesOf({ manifest, state, hide }: Seen, step: ActionStep, path: string): string[] {
  const { effect, residue } = step;
  return said(
    effect.kind === 'irreversible' && effect.mitigate && `A later rollback can only run ${effect.mitigate.action}.`,
    hide(state.steps.get(path)?.undoPlan?.needsApproval),
    residue && `Its undo leaves this behind: ${residue}`,
    pivotsOf(manifest).has(step) && 'After this step the run only goes forward: no earlier step is undone any more.',
  );
}

export function planOutlook(seen: Seen, isApproved: boolean): Outlook {
  const { manifest, state, hide } = seen;
  const plan = maskedPlan(latestRound(state).plan as Plan, hide);
  if (isApproved) return { summary: 'This rollback plan runs.', plan: planLines(manifest, plan) };
  const canCallOff = permissionsOf(seen, 'needs-attention').finish.is === 'allowed';
  const then = canCallOff ? ' Finishing it then calls the undo off, and closes it as committed again.' : '';
  return {
    summary: `Nothing is undone, and the run closes as needs-attention.${then}`,
    plan: planLines(manifest, { ...plan, halted: 'it is not approved' }),
  };
}

/** What follows at a gate from any ending but an approval. */
export function outlookAt(seen: Seen, gate: GateOpened, ending: Exclude<Choice, 'approve'> | 'expired'): Outlook {
  const { manifest, state, run } = seen;
  const { path } = gate;
  if (gate.kind === 'plan') return planOutlook(seen, false);
  const cleared = (next: string): Outlook => clearingOutlook(seen, clearingOf(manifest, state.steps, path), next);
  switch (ending) {
    case 'retry':
      if (retryOf(manifest, state.steps, path) === 'new-key') return cleared(`${path} is tried again with a new key.`);
      return {
        summary: `${path} is tried again${actionStepAt(manifest, path) ? ' with the same idempotency key' : ''}.`,
      };
    case 'skip':
      return cleared(`The run goes on without ${path}.`);
    case 'rollback':
      return rollbackOutlook(seen);
    case 'reject':
      return refusalOutlook(seen, gate, Errors.rejected);
    case 'expired': {
      // No rule turns aside the run's deadline, or an escalation that nobody answered.
      const isFinal = gate.kind === 'escalation' || gate.expiresAtMs === run.ref.deadlineAtMs;
      return isFinal ? rollbackOutlook(seen) : refusalOutlook(seen, gate, Errors.approvalExpired);
    }
  }
}
