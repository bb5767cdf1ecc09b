import { undoCalls } from '../contract/manifest/lookup';
import type { PlanEntry } from '../ledger/facts';
import type { Validation } from '../model/ask';
import { clip } from '../runtime/core/failures';
import { settledUndo } from '../runtime/protocol/authored-plan';
import { lastCalled, recordedOutput } from '../runtime/protocol/effects';
import type { StepStanding } from '../runtime/protocol/step-standing';
import { triedUndo } from '../runtime/protocol/undos';
import type { Briefing } from './briefing';
import { checkActions, undeclaredIn } from './check-actions';
import type { PayloadFacts } from './check-payload';
import { cannotBeUndone, obstaclesOf, usableUndos } from './open-steps';
import type { ModelStep } from './plan-schema';

interface Subject {
  readonly given: ModelStep;
  readonly begun: StepStanding;
  readonly authored: PlanEntry;
  readonly briefing: Briefing;
}

function unless(problems: readonly string[], entry: PlanEntry): Validation<PlanEntry> {
  return problems.length > 0 ? { problems } : { value: entry };
}

function handedOver({ given, begun }: Subject): PlanEntry {
  return { path: begun.path, kind: 'manual', note: clip(given.compensation_action) };
}

function payloadFacts({ begun: { state }, briefing }: Subject): PayloadFacts {
  const originals = [lastCalled(state)?.begin.input, recordedOutput(state), briefing.state.opening?.input];
  return { manifest: briefing.manifest, evidence: briefing.evidence, originals };
}

function irreversibleEntry(subject: Subject): Validation<PlanEntry> {
  const { given, begun, authored } = subject;
  const isManual = given.compensation_type === 'manual';
  if (authored.kind === 'mitigate') {
    const checked = checkActions(begun.step, given.compensation_actions, payloadFacts(subject));
    return 'problems' in checked
      ? checked
      : { value: isManual ? { ...authored, note: handedOver(subject).note } : authored };
  }
  const problems = undeclaredIn(begun.step, given.compensation_actions);
  if (given.compensation_type === 'automatic' && undoCalls(begun.step).length === 0) {
    problems.push('compensation_type is "automatic", and nothing can undo the step');
  }
  return unless(problems, isManual && authored.kind === 'remains' ? handedOver(subject) : authored);
}

function undoneEntry(subject: Subject): Validation<PlanEntry> {
  const { given, begun, authored, briefing } = subject;
  const { path, step, state } = begun;
  const obstacles = obstaclesOf(briefing, begun);
  const tried = triedUndo(step, state)?.begin.action;
  // Nothing can run for the step, whatever a plan says.
  if (usableUndos(briefing, begun).length === 0) {
    const note = [...obstacles.values()][0];
    return unless(
      undeclaredIn(step, given.compensation_actions),
      authored.action ? authored : { path, kind: 'blocked', note },
    );
  }
  if (given.compensation_type !== 'automatic') {
    const settled = settledUndo(begun)?.action;
    const why = settled ? `the step's undo, "${settled}", must run` : 'it lists an action to run';
    const isFree = !settled && given.compensation_actions.length === 0;
    const problems = isFree ? [] : [`it is left to a person (${given.compensation_type}), and ${why}`];
    return unless([...problems, ...undeclaredIn(step, given.compensation_actions)], handedOver(subject));
  }
  if (tried) {
    const isKept = given.compensation_actions.map(({ tool_name }) => tool_name).join() === tried;
    const names = JSON.stringify(given.compensation_actions.map(({ tool_name }) => tool_name));
    return unless(
      isKept ? [] : [`it has ${names}, but "${tried}" was tried before and may have worked, so it must be that alone`],
      authored,
    );
  }
  const checked = checkActions(step, given.compensation_actions, payloadFacts(subject));
  if ('problems' in checked) return checked;
  const obstacle = obstacles.get(checked.value.action);
  if (obstacle) return { problems: [`"${checked.value.action}" cannot run: ${obstacle}`] };
  return { value: step.effect.kind === 'choose' ? { path, kind: 'undo', ...checked.value } : authored };
}

/** What will be done for a step under the model's plan. Whatever the spec decides is taken from the authored entry. */
export function checkStep(subject: Subject): Validation<PlanEntry> {
  const { given, begun, authored } = subject;
  const isFinal = cannotBeUndone(begun.step);
  let result: Validation<PlanEntry>;
  // A later step's undo covers this one, so its own never runs, even if the plan lists it.
  if (begun.coveredBy) result = unless(undeclaredIn(begun.step, given.compensation_actions), authored);
  else result = isFinal ? irreversibleEntry(subject) : undoneEntry(subject);
  const problems = [
    ...(isFinal && given.is_reversible ? ['is_reversible is true, and the step is irreversible'] : []),
    ...('problems' in result ? result.problems : []),
  ];
  return problems.length > 0 ? { problems: problems.map((problem) => `Step "${begun.path}": ${problem}.`) } : result;
}
