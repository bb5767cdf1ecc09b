import { Stack, type StackProps } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import type { SpecInput } from '../spec/load';
import type { SagaProps } from './props';
import { Saga } from './saga';

/** A stack's props and a saga's, side by side. */
export interface SagaStackProps<Spec extends SpecInput = SpecInput> extends StackProps, SagaProps<Spec> {}

/** A stack with one saga in it. */
export class SagaStack<Spec extends SpecInput = SpecInput> extends Stack {
  /** The saga, for its grants and its functions. */
  readonly saga: Saga;

  constructor(scope: Construct, id: string, props: SagaStackProps<Spec>) {
    super(scope, id, props);
    this.saga = new Saga(this, 'Saga', props);
  }
}
