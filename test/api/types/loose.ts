// Programs in the style of the first release. All of this must go on compiling.
import type { Stack } from 'aws-cdk-lib';
import { compileSaga, Saga, type SagaProps, type SagaSpec, SagaStack, type SagaStackProps, tryCompile } from 'cdk-saga';
import { Errors, type Job, type RunQuery, type RunRow, SagaClient } from 'cdk-saga/runtime';
import { type TestSagaOptions, testSaga } from 'cdk-saga/testing';
import type { Construct } from 'constructs';

declare const stack: Stack;
declare const anObject: object;
declare const typedSpec: SagaSpec;
declare const job: Job;
declare const row: RunRow;

export let saga = new Saga(stack, 'FromFile', { spec: 'saga.yaml' });
saga = new Saga(stack, 'Unchecked', { spec: { sagaa: 1 }, handlerProps: { memorySize: 'big' } });
saga = new Saga(stack, 'Mixed', { spec: anObject, handlerProps: { memorySize: 256, charge: { memorySize: 1024 } } });
saga = new Saga(stack, 'Parsed', { spec: JSON.parse('{}') });
saga = new SagaStack(stack, 'Typed', { spec: typedSpec }).saga;

interface TeamProps extends SagaProps {
  readonly team: string;
}

export class TeamSaga extends Saga {
  constructor(scope: Construct, id: string, props: TeamProps) {
    super(scope, id, { ...props, vars: { team: props.team } });
  }
}

export class TeamStack extends SagaStack {
  constructor(scope: Construct, id: string, props: Omit<SagaStackProps, 'spec'>) {
    super(scope, id, { ...props, spec: 'saga.yaml' });
  }
}

export const specs: SagaProps['spec'][] = ['saga.yaml', anObject];
export const props: ConstructorParameters<typeof Saga>[2] = { spec: anObject };
export const sagas: Saga[] = stack.node.children.filter((child) => child instanceof Saga);
export const functions = saga.manifest.actions.map(({ name }) => saga.handler(name));
export const compiled = compileSaga({ saga: 'trip' });

// These are internal or deprecated, so the API reports do not hold them.
export const parsedName = tryCompile('saga.yaml').file?.spec.saga;
saga.approvals.letNotify(saga.handler('charge'));
export const store = new SagaClient().ports.store;

export const timeout: 'Saga.Timeout' = Errors.timeout;
export const key: string = job.context.undoing?.key ?? job.context.key;
export const query: RunQuery = { outcome: row.outcome, error: row.error, labels: row.labels };
export const resolved = new SagaClient().resolve('r1', 'pay', 'not-done');

const options: TestSagaOptions = { approvals: { ship: 'reject', plan: true }, faults: ['pay=CardDeclined'] };
export const tested = testSaga({ saga: 'trip' }, options);
