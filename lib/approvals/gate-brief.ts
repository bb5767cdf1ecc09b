import { Errors, type Failure } from '../contract/errors';
import { findAction, stepOf } from '../contract/manifest/lookup';
import type { ActionStep, Manifest, Step } from '../contract/manifest/manifest';
import { parsePath } from '../contract/manifest/paths';
import type { Choice, GateOpened, Plan } from '../ledger/facts';
import { latestRound, type RunState, type StepState } from '../ledger/fold';
import { maskerFor } from '../ledger/masker';
import { ruleIndex } from '../runtime/core/failures';
import type { Runtime } from '../runtime/core/ports';
import type { Run } from '../runtime/core/run';
import { approvalReason, authoredPlan } from '../runtime/protocol/authored-plan';
import { effectOf } from '../runtime/protocol/effects';
import { barToApproval, choicesAt } from '../runtime/protocol/gate-rules';
import { type Brief, formatTime, type Option, type Row, rowsOf, type Section } from './brief';
import { maskedPlan, planItems, planSections } from './plan-words';

export interface GateBrief extends Brief {
  readonly options: readonly Option[];
}

interface Asked {
  readonly manifest: Manifest;
  readonly state: RunState;
  readonly gate: GateOpened;
  readonly own: StepState;
  readonly choices: readonly Choice[];
  /** What a rollback would do now. Masked. */
  readonly authored: Plan;
  /** The gate closes with the run's deadline, which no rule turns aside. */
  readonly endsAtDeadline: boolean;
  hide<T>(value: T): T;
}

type Question = Omit<Brief, 'about'>;

const LABELS: Record<Choice, string> = {
  approve: 'Approve',
  reject: 'Reject',
  retry: 'Retry',
  skip: 'Skip',
  rollback: 'Roll back',
};

/** What is deployed now, where the caller knows. */
export function deployedManifest(run: Run): Manifest | undefined {
  return (run.ports as Partial<Runtime>).deployed;
}

export function failureRows({ step, error, message }: Failure, hide: (text: string) => string): Row[] {
  return [...(step ? [['Step', step] as const] : []), ['Error', error], ['Message', hide(message)]];
}

function rollbackSection(heading: string, { manifest, state, authored }: Asked): Section {
  if (authored.entries.length === 0) return { heading, lines: ['The run rolls back. It has nothing to undo so far.'] };
  const lines = [
    approvalReason(manifest, state, authored)
      ? 'The run rolls back, once a person has approved the plan.'
      : 'The run rolls back.',
    ...(manifest.planner ? ['A model may choose among the undos that the saga declares.'] : []),
    ...(authored.halted && !manifest.planner ? [`It halts for a person first: ${authored.halted}.`] : []),
  ];
  return { heading, lines, items: planItems(manifest, authored) };
}

/** A "no" is an error like any other, so the step's rules, or an enclosing block's, may turn it aside. */
export function insteadOfRollback(manifest: Manifest, step: Step, error: string): string | undefined {
  const followsPivot = step.pastPivot && !(step.kind === 'action' && step.pivot);
  const blocks = step.sealedBy.map((id) => stepOf(manifest, id)).sort((a, b) => b.position - a.position);
  for (const owner of [step, ...blocks]) {
    const rule = owner.onError[ruleIndex(owner.onError, { error })];
    const undone = owner === step ? '' : `What ${owner.id} has done is undone. `;
    if (rule?.then === 'skip' && owner.kind === 'action' && owner.tool)
      return 'The call does not run. The agent is told so, and goes on; nothing is undone.';
    if (rule?.then === 'skip') return `${undone}The run goes on without ${owner.id}.`;
    if (rule?.then === 'fallback') return `${undone}The run goes on with ${rule.fallback} in place of ${owner.id}.`;
    if (rule?.then === 'escalate' || followsPivot) return 'Nothing is undone yet: a person is asked what to do next.';
  }
  return undefined;
}

function refusalSections(asked: Asked, step: Step): Section[] {
  const rejected = insteadOfRollback(asked.manifest, step, Errors.rejected);
  const expired = asked.endsAtDeadline ? undefined : insteadOfRollback(asked.manifest, step, Errors.approvalExpired);
  const section = (heading: string, instead?: string): Section =>
    instead ? { heading, lines: [instead] } : rollbackSection(heading, asked);
  if (rejected === expired) return [section('If you reject, or nobody decides in time', rejected)];
  return [section('If you reject', rejected), section('If nobody decides in time', expired)];
}

function approvalQuestion(asked: Asked): Question {
  const { manifest, gate, own, hide } = asked;
  const step = stepOf<ActionStep>(manifest, parsePath(gate.path).id);
  const { effect } = step;
  const purpose = step.description ?? findAction(manifest, step.call.action)?.description;
  const warnings = [
    effect.kind === 'irreversible' && effect.reason,
    effect.kind === 'irreversible' && effect.mitigate && `A later rollback can only run ${effect.mitigate.action}.`,
    hide(own.undoPlan?.needsApproval),
    step.residue && `Its undo leaves this behind: ${step.residue}`,
    step.pivot && 'After this step the run only goes forward: no earlier step is undone any more.',
  ].filter((line) => typeof line === 'string');
  const runs = step.tool
    ? `An agent's model asked for this call of ${step.call.action}. It runs with the data below.`
    : `The step ${gate.path} runs the action ${step.call.action}, and the run goes on.`;
  return {
    topic: 'Approval needed',
    title: `Approve “${gate.path}”?`,
    sections: [
      { heading: 'If you approve', lines: purpose ? [purpose, runs] : [runs] },
      { heading: 'Why it cannot be undone', lines: warnings, isWarning: true },
      { heading: 'Details', rows: rowsOf(hide(gate.show ?? gate.input)) },
      ...refusalSections(asked, step),
    ],
  };
}

function planQuestion({ manifest, state, gate, authored, hide }: Asked): Question {
  const plan = maskedPlan(latestRound(state).plan ?? authored, hide);
  return {
    topic: 'Rollback plan to approve',
    title: 'Approve this rollback plan?',
    sections: [
      { heading: 'Why you are asked', lines: plan.needsApproval ? [plan.needsApproval] : [], isWarning: true },
      { heading: 'What went wrong', rows: gate.failure && failureRows(gate.failure, hide) },
      ...planSections(manifest, plan),
      {
        heading: 'If you reject, or nobody decides in time',
        lines: ['Nothing is undone. Every effect stays live, and the run closes as needs-attention.'],
      },
    ],
  };
}

function escalationQuestion(asked: Asked): Question {
  const { manifest, gate, own, choices, hide } = asked;
  const step = stepOf(manifest, parsePath(gate.path).id);
  const hasEffect = step.kind === 'action' && step.effect.kind !== 'read-only' && effectOf(own) !== 'not-done';
  const canUndo = step.kind === 'action' && (step.effect.kind === 'undo' || step.effect.kind === 'choose');
  const first = canUndo ? 'Its effect is undone first.' : 'Its effect stays, and is listed as a leftover.';
  const warnings = [
    hasEffect && `${gate.path} ${effectOf(own) === 'done' ? 'took' : 'may have taken'} effect before it failed.`,
    hasEffect && step.effect.kind === 'irreversible' && `It cannot be undone: ${step.effect.reason}`,
    !choices.includes('retry') && 'A retry could do it twice. Find out what happened, then use "saga resolve".',
  ].filter((line) => typeof line === 'string');
  const pastPivot = 'The run is past its pivot, so nothing is undone, and it closes as needs-attention.';
  return {
    topic: 'Decision needed',
    title: `“${gate.path}” failed. What next?`,
    sections: [
      { heading: 'What went wrong', rows: gate.failure && failureRows(gate.failure, hide) },
      { heading: 'Take care', lines: warnings, isWarning: true },
      { heading: 'What the step was given', rows: rowsOf(hide(own.attempts.at(-1)?.begin.input)) },
      { heading: 'If you retry', lines: choices.includes('retry') ? [`${gate.path} is tried again.`] : [] },
      { heading: 'If you skip', lines: [`The run goes on without ${gate.path}.${hasEffect ? ` ${first}` : ''}`] },
      choices.includes('rollback')
        ? rollbackSection('If you roll back, or nobody decides in time', asked)
        : { heading: 'If nobody decides in time', lines: [pastPivot] },
    ],
  };
}

function aboutRows(run: Run, { state, gate, own, hide }: Asked): Row[] {
  const requestedBy = state.opening?.requestedBy;
  const votes = own.gates.get(gate.gate)?.votes.map((vote) => vote.by) ?? [];
  const approvals = `${votes.length} of ${gate.quorum}${votes.length > 0 ? ` (${votes.join(', ')})` : ''}`;
  return [
    ['Saga', run.manifest.saga],
    ['Run', run.ref.id],
    ...(requestedBy ? [['Requested by', hide(requestedBy)] as const] : []),
    ...(gate.quorum > 1 ? [['Approvals', approvals] as const] : []),
    ['Decide by', formatTime(gate.expiresAtMs)],
  ];
}

export function hasContent({ lines = [], items = [], rows = [] }: Section): boolean {
  return lines.length + items.length + rows.length > 0;
}

/** What a person needs in order to answer an open gate, from the run's facts as they are now. */
export async function gateBrief(run: Run, state: RunState, gate: GateOpened): Promise<GateBrief> {
  const { manifest } = run;
  const hide = maskerFor(manifest.sensitive, state);
  const own = state.steps.get(gate.path) as StepState;
  const choices = choicesAt(manifest, state, gate, run.ports.now());
  const authored = maskedPlan(authoredPlan(manifest, deployedManifest(run), state), hide);
  const endsAtDeadline = gate.expiresAtMs === run.ref.deadlineAtMs;
  const asked: Asked = { manifest, state, gate, own, choices, authored, endsAtDeadline, hide };
  const ask = gate.kind === 'plan' ? planQuestion : gate.kind === 'escalation' ? escalationQuestion : approvalQuestion;
  const question = ask(asked);
  return {
    ...question,
    about: aboutRows(run, asked),
    sections: question.sections.filter(hasContent),
    options: choices.map((choice) => ({ choice, label: LABELS[choice] })),
  };
}

/** Why this person, or a channel that cannot name one, may not approve. Anyone who is asked may still reject. */
export function barToApproving(gate: GateOpened, approver: string | undefined): string | undefined {
  const bar = barToApproval(gate, approver === undefined ? { by: '', unverified: true } : { by: approver });
  const words = {
    excluded: 'You may not approve this one; someone else must.',
    unverified:
      'This gate must know who approves, and cannot tell from here. Approve with "saga approve" or "saga console".',
  };
  return bar && words[bar];
}
