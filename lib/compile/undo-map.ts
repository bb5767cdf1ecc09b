import { undoCalls } from '../contract/manifest/lookup';
import type { Call, Manifest, Step } from '../contract/manifest/manifest';
import { catchAll, expression, field, INPUT, type State, stateName } from './asl';
import { undoTask } from './tasks';

/** One named state that a Map's items can lead to. */
export interface UndoCase {
  readonly name: string;
  readonly call: Call;
  readonly settleMs: number;
  /** The step's position; absent where the action alone decides. */
  readonly step?: number;
}

export function casesOf(steps: readonly Step[], suffix: string): UndoCase[] {
  return steps.flatMap((step) =>
    undoCalls(step).map((call) => ({
      name: stateName('Undo', step.id, 'with', call.action + suffix),
      call,
      settleMs: step.kind === 'action' ? step.settleMs : 0,
      step: step.position,
    })),
  );
}

function conditionFor({ step, call }: UndoCase): string {
  // The schema allows an action's name no quote or backslash.
  const action = `$states.input.task.action = '${call.action}'`;
  return expression(step === undefined ? action : `$states.input.task.step = ${step} and ${action}`);
}

/** Runs a list of undos that the planner gave. A failure stops the Map only if the round says to halt. */
export function undoMap(
  manifest: Manifest,
  name: string,
  items: string,
  cases: readonly UndoCase[],
  concurrency: number | string,
): State {
  const [which, failed, halt, goOn] = ['which', 'failed', 'halt', 'go on'].map((word) =>
    stateName(`${name}:`, word),
  ) as [string, string, string, string];
  const States: Record<string, State> = {};
  const isPlain = cases.length === 1 && cases[0]?.step !== undefined;
  if (!isPlain)
    States[which] = {
      Type: 'Choice',
      Choices: cases.map((each) => ({ Condition: conditionFor(each), Next: each.name })),
      Default: failed,
    };
  for (const { name: own, call, settleMs } of cases) {
    const task = undoTask(manifest, call, settleMs, { op: 'undo', of: field('of'), task: field('task') });
    States[own] = { ...task, Catch: catchAll(failed, INPUT), Output: {}, End: true };
  }
  States[failed] = { Type: 'Choice', Choices: [{ Condition: field('of.halt'), Next: halt }], Default: goOn };
  States[halt] = { Type: 'Fail', Error: 'Saga.UndoFailed', Cause: field('task.path') };
  States[goOn] = { Type: 'Pass', Output: {}, End: true };
  return {
    Type: 'Map',
    Items: field(items),
    ItemSelector: { of: field('of'), task: expression('$states.context.Map.Item.Value') },
    MaxConcurrency: concurrency,
    ItemProcessor: { StartAt: isPlain ? (cases[0] as UndoCase).name : which, States },
    Output: INPUT,
  };
}
