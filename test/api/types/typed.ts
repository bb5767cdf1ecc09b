// What the typed ways accept, and, under each expected error, what they refuse.
import { Duration, type Stack } from 'aws-cdk-lib';
import {
  type ActionName,
  compileSaga,
  defineSaga,
  Saga,
  type SagaProps,
  type SagaSpec,
  SagaStack,
  type StepDefinition,
  type StepSpec,
  tryCompile,
} from 'cdk-saga';
import { Errors, type SagaClient } from 'cdk-saga/runtime';
import { simulate, testSaga } from 'cdk-saga/testing';

declare const stack: Stack;
declare const client: SagaClient;

const DECLINES = ['CardDeclined'] as const;
const audit = { id: 'audit', do: 'audit', readOnly: true } as const satisfies StepDefinition;

export const trip = defineSaga({
  saga: 'trip',
  actions: { declared: { retired: true }, bare: null },
  rollback: { verify: ['verified', { do: 'verifiedAtLength' }] },
  steps: [
    { id: 'a', do: 'done', undo: 'undone', find: 'found', rejects: DECLINES, with: { do: 'payload', list: [1, null] } },
    { id: 'b', do: 'done', undo: { choose: ['chosen'], default: 'preferred' }, find: { do: 'foundAtLength' } },
    { id: 'c', do: 'done', irreversible: 'It is sent', mitigate: 'mitigated' },
    { id: 'd', parallel: [{ id: 'e', forEach: [1, 2], steps: [{ id: 'f', do: 'nested' }] }] },
    { id: 'g', do: 'done', onError: [{ then: 'skip' }, { then: { fallback: { id: 'h', do: 'fallback' } } }] },
    { id: 'i', agent: { goal: 'Help', tools: [{ do: 'tool', undo: { do: 'toolUndone' } }] } },
    audit,
  ],
});

// A record must have each name, and may have no other.
export const everyAction: Record<ActionName<typeof trip>, true> = {
  audit: true,
  bare: true,
  chosen: true,
  declared: true,
  done: true,
  fallback: true,
  found: true,
  foundAtLength: true,
  mitigated: true,
  nested: true,
  preferred: true,
  tool: true,
  toolUndone: true,
  undone: true,
  verified: true,
  verifiedAtLength: true,
};
// @ts-expect-error A payload names no action.
export const fromPayload: ActionName<typeof trip> = 'payload';
// @ts-expect-error Nor does a rule's `then`.
export const fromRule: ActionName<typeof trip> = 'skip';

export const asSpec: SagaSpec = trip;
export const asProps: SagaProps = { spec: trip };
export const uses = [compileSaga(trip), tryCompile(trip), testSaga(trip), simulate(trip)];

// @ts-expect-error A key at the top is misspelt.
defineSaga({ saga: 'trip', handler: './handlers.ts', steps: [] });
// @ts-expect-error There are no steps.
defineSaga({ saga: 'trip' });
// @ts-expect-error A step's key is misspelt.
defineSaga({ saga: 'trip', steps: [{ id: 'a', do: 'make', unddo: 'unmake' }] });
// @ts-expect-error A key is misspelt where a name could stand too.
defineSaga({ saga: 'trip', steps: [{ id: 'a', undo: { do: 'unmake', retry: { atempts: 2 } } }] });
// @ts-expect-error A key is misspelt in a block's block.
defineSaga({ saga: 'trip', steps: [{ id: 'a', parallel: [{ id: 'b', steps: [{ id: 'c', doo: 'make' }] }] }] });
// @ts-expect-error A fallback's key is misspelt.
defineSaga({ saga: 'trip', steps: [{ id: 'a', onError: [{ then: { fallback: { id: 'b', doo: 'make' } } }] }] });
// @ts-expect-error An action's key is misspelt.
defineSaga({ saga: 'trip', actions: { make: { http: { url: '/', header: {} } } }, steps: [] });
// @ts-expect-error A duration is a text.
defineSaga({ saga: 'trip', steps: [{ id: 'a', do: 'make', timeout: 30 }] });
// @ts-expect-error There is no such risk.
defineSaga({ saga: 'trip', risk: 'huge', steps: [] });
// @ts-expect-error A payload is JSON.
defineSaga({ saga: 'trip', steps: [{ id: 'a', do: 'make', with: { at: () => 1 } }] });
// @ts-expect-error A step that is made elsewhere has a misspelt key.
['a'].map((id) => ({ id, doo: 'make' }) satisfies StepDefinition);

export const saga: Saga = new Saga(stack, 'Trip', {
  spec: trip,
  actionDefaults: { memorySize: 256, environment: { STAGE: 'test' } },
  actionProps: { done: { memorySize: 1024, functionName: 'done' } },
});
// @ts-expect-error The action is misspelt.
new Saga(stack, 'Trip', { spec: trip, actionProps: { donne: { memorySize: 1024 } } });
// @ts-expect-error It is for a stack too.
new SagaStack(stack, 'Trip', { spec: trip, actionProps: { donne: { memorySize: 1024 } } });
// @ts-expect-error And for a saga that is defined in place.
new Saga(stack, 'Trip', { spec: defineSaga({ saga: 'a', steps: [{ id: 'a', do: 'make' }] }), actionProps: { b: {} } });
// @ts-expect-error Memory is a number.
new Saga(stack, 'Trip', { spec: 'saga.yaml', actionDefaults: { memorySize: 'big' } });
// @ts-expect-error It is for one action too.
new Saga(stack, 'Trip', { spec: 'saga.yaml', actionProps: { charge: { memorySize: 'big' } } });
// @ts-expect-error A setting is no action.
new Saga(stack, 'Trip', { spec: 'saga.yaml', actionProps: { memorySize: 1024 } });
// @ts-expect-error The timeout comes from the spec.
new Saga(stack, 'Trip', { spec: 'saga.yaml', actionProps: { charge: { timeout: Duration.minutes(1) } } });
// @ts-expect-error Lambda has this setting, and a saga's function does not.
new Saga(stack, 'Trip', { spec: 'saga.yaml', actionDefaults: { retryAttempts: 1 } });
// @ts-expect-error No two functions can share a name.
new Saga(stack, 'Trip', { spec: 'saga.yaml', actionDefaults: { functionName: 'all' } });

// Where the compiler cannot know every action, any name passes, and the synth judges it.
declare const steps: StepSpec[];
declare const action: string;
const actionProps = { anything: { memorySize: 1024 } };
const including = defineSaga({ saga: 'a', steps: [audit, { id: 'b', saga: './b.yaml' }] });
new Saga(stack, 'File', { spec: 'saga.yaml', actionProps });
new Saga(stack, 'Object', { spec: { saga: 'a' }, actionProps });
new Saga(stack, 'Parsed', { spec: JSON.parse('{}'), actionProps });
new Saga(stack, 'Including', { spec: including, actionProps });
new Saga(stack, 'Built', { spec: defineSaga({ saga: 'a', steps: [audit, ...steps] }), actionProps });
new Saga(stack, 'Named', { spec: defineSaga({ saga: 'a', steps: [audit, { id: 'b', do: action }] }), actionProps });

export const refused: 'Saga.Refused' = Errors.refused;
// @ts-expect-error There is no such answer.
client.decide('r1', 'ship', 'maybe');
