import { Steering } from '../contract/errors';
import { undoCalls } from '../contract/manifest/lookup';
import type { Call, Manifest, Step } from '../contract/manifest/manifest';
import { catchAll, expression, field, INPUT, type State, stateName } from './asl';
import { findTask, longestQuietMs, undoTask } from './tasks';

/** One named state that a Map's items can lead to. */
export interface UndoCase {
  readonly name: string;
  readonly call: Call;
  readonly settleMs: number;
  /** The step's position; absent where the action alone decides. */
  readonly step?: number;
}

/** The states of one Map: those that undo, and those that ask a `find`, after an undo or by themselves. */
export interface Cases {
  readonly undos: readonly UndoCase[];
  readonly looks: readonly UndoCase[];
  /** A task may then be for a `find` that is no longer deployed, and is passed over. */
  readonly hasOlderRuns?: boolean;
}

/** Their names are put after their Map's, since one step's `find` is asked from several. */
export function looksOf(manifest: Manifest, steps: readonly Step[]): UndoCase[] {
  return steps.flatMap((step) =>
    step.kind === 'action' && step.find
      ? [{ name: step.id, call: step.find, settleMs: longestQuietMs(manifest, step), step: step.position }]
      : [],
  );
}

export function casesOf(manifest: Manifest, steps: readonly Step[], suffix: string): Cases {
  const undos = steps.flatMap((step) =>
    undoCalls(step).map((call) => ({
      name: stateName('Undo', step.id, 'with', call.action + suffix),
      call,
      settleMs: step.kind === 'action' ? step.settleMs : 0,
      step: step.position,
    })),
  );
  const confirmed = steps.filter((step) => step.kind === 'action' && ['undo', 'choose'].includes(step.effect.kind));
  return { undos, looks: looksOf(manifest, confirmed) };
}

function conditionFor({ step, call }: UndoCase, field: 'action' | 'find'): string {
  // The schema allows an action's name no quote or backslash.
  const action = `$states.input.task.${field} = '${call.action}'`;
  return expression(step === undefined ? action : `$states.input.task.step = ${step} and ${action}`);
}

/** Runs a list of undos that the planner gave. A failure stops the Map only if the round says to halt. */
export function undoMap(
  manifest: Manifest,
  name: string,
  items: string,
  { undos, looks, hasOlderRuns }: Cases,
  concurrency: number | string,
): State {
  const [which, then, failed, halt, goOn] = ['which', 'then', 'failed', 'halt', 'go on'].map((word) =>
    stateName(`${name}:`, word),
  ) as [string, string, string, string, string];
  const States: Record<string, State> = {};
  const payload = { of: field('of'), task: field('task') };
  const isPlain = undos.length === 1 && undos[0]?.step !== undefined && looks.length === 0;
  const onlyLook = {
    Condition: expression('$states.input.task.action = $states.input.task.find'),
    Next: looks.length > 0 ? then : goOn,
  };
  const Choices = undos.map((each) => ({ Condition: conditionFor(each, 'action'), Next: each.name }));
  if (!isPlain && undos.length > 0)
    States[which] = {
      Type: 'Choice',
      Choices: looks.length > 0 || hasOlderRuns ? [onlyLook, ...Choices] : Choices,
      Default: failed,
    };
  const afterUndo = looks.length > 0 ? { Output: INPUT, Next: then } : { Output: {}, End: true as const };
  for (const { name: own, call, settleMs } of undos) {
    const task = undoTask(manifest, call, settleMs, { op: 'undo', ...payload });
    States[own] = { ...task, Catch: catchAll(failed, INPUT), ...afterUndo };
  }
  const lookChoices = looks.map((look) => {
    const Next = stateName(`${name}:`, 'find', look.name);
    // Only an effect that is still there fails the undo. A find that cannot be asked proves nothing.
    const Catch = [{ ErrorEquals: [Steering.stepFailed], Next: failed, Output: INPUT }, ...catchAll(goOn, INPUT)];
    const task = findTask(manifest, look.call, look.settleMs, { op: 'look', ...payload });
    States[Next] = { ...task, Catch, Output: {}, End: true };
    return { Condition: conditionFor(look, 'find'), Next };
  });
  if (looks.length > 0) States[then] = { Type: 'Choice', Choices: lookChoices, Default: goOn };
  States[failed] = { Type: 'Choice', Choices: [{ Condition: field('of.halt'), Next: halt }], Default: goOn };
  States[halt] = { Type: 'Fail', Error: 'Saga.UndoFailed', Cause: field('task.path') };
  States[goOn] = { Type: 'Pass', Output: {}, End: true };
  return {
    Type: 'Map',
    Items: field(items),
    ItemSelector: { of: field('of'), task: expression('$states.context.Map.Item.Value') },
    MaxConcurrency: concurrency,
    ItemProcessor: { StartAt: isPlain ? (undos[0] as UndoCase).name : undos.length > 0 ? which : then, States },
    Output: INPUT,
  };
}
