import { isObject, type JsonObject } from '../contract/data/json';
import { HANDED_OVER, Steering } from '../contract/errors';
import { isSliced } from '../contract/manifest/lookup';
import type { Manifest, Step } from '../contract/manifest/manifest';
import {
  type Catcher,
  catchAll,
  ERROR_OUTPUT,
  expression,
  type Flow,
  field,
  INPUT,
  PAYLOAD,
  RESULT,
  type State,
  TOKEN_SUFFIX,
} from './asl';
import { controlTask } from './tasks';

const [TAKE_OVER, GO_ON] = ['Take over', 'Go on where'];

/** A run that changes hands must not wait twice, so each wait records its end, as a computed one does. */
export function withRecordedWait(step: Step): Step {
  if (step.kind !== 'wait' || step.until) return step;
  return { ...step, until: { value: `${step.waitMs}ms`, uses: [], steps: [] } };
}

function stateWithoutToken(state: State): State {
  const { Resource, Branches, ItemProcessor } = state;
  if (Branches) return { ...state, Branches: Branches.map(withoutTokens) };
  if (ItemProcessor) return { ...state, ItemProcessor: withoutTokens(ItemProcessor) };
  if (!Resource?.endsWith(TOKEN_SUFFIX) || !isObject(state.Arguments)) return state;
  const { token: _token, ...Payload } = state.Arguments.Payload as JsonObject;
  const { HeartbeatSeconds: _heartbeat, ...rest } = state;
  return {
    ...rest,
    Resource: Resource.slice(0, -TOKEN_SUFFIX.length),
    Arguments: { ...state.Arguments, Payload },
    ...(state.Output === RESULT && { Output: PAYLOAD }),
  };
}

/** The same states, but that none waits for a token. Its function passes a gate that is waived, or hands the run over. */
export function withoutTokens<T extends Flow>(flow: T): T {
  const States = Object.entries(flow.States).map(([name, state]) => [name, stateWithoutToken(state)]);
  return { ...flow, States: Object.fromEntries(States) };
}

/** How an execution ends that has left its run to another. A Standard one succeeds only by committing. */
export function handoverState({ steps }: Manifest, isExpress: boolean): State | undefined {
  if (isExpress) return { Type: 'Succeed', Output: field('result') };
  const Cause = 'The loop has more items than one history holds. A fresh execution goes on with the run.';
  return steps.some(isSliced) ? { Type: 'Fail', Error: HANDED_OVER, Cause } : undefined;
}

/** Open throws this for an execution that is to take a run over, so that a plain start pays for no further state. */
export const TO_TAKEOVER: Catcher = { ErrorEquals: [Steering.takeover], Next: TAKE_OVER, Output: INPUT };

/** `entries` are the first states of the top-level steps. */
export function takeoverStates(payload: JsonObject, entries: readonly string[], failed: string): Record<string, State> {
  const Choices = entries.map((Next, index) => ({ Condition: expression(`$states.input.from = ${index}`), Next }));
  return {
    [TAKE_OVER]: {
      ...controlTask({ ...payload, op: 'take-over' }),
      Catch: catchAll(failed, ERROR_OUTPUT),
      Next: GO_ON,
    },
    [GO_ON]: { Type: 'Choice', Choices, Default: entries[0] },
  };
}
