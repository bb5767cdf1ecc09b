import { Stack, type StackProps } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import type { SagaProps } from './props';
import { Saga } from './saga';

export interface SagaStackProps extends StackProps, SagaProps {}

/** A stack with one saga in it. */
export class SagaStack extends Stack {
  readonly saga: Saga;

  constructor(scope: Construct, id: string, props: SagaStackProps) {
    super(scope, id, props);
    this.saga = new Saga(this, 'Saga', props);
  }
}
