import { Stack } from 'aws-cdk-lib';
import { Rule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import { ApprovalEndpoint } from './approvals/approval-endpoint';
import type { Targets } from './functions/targets';
import { grantAttempts } from './ledger-table';
import { HTTP_TIMEOUT_MS, ownFunction, type SagaParts } from './saga-parts';

const STACK_ENDPOINT = 'SagaCallbackEndpoint';

/** What ends the attempts that outlast their functions: callbacks, and the executions of `stateMachine` targets. */
export class Jobs extends Construct {
  /** Absent where no action has a callback. */
  readonly endpoint?: ApprovalEndpoint;
  /** What the callbacks' URLs start with. */
  readonly callbacks?: string;

  constructor(
    scope: Construct,
    id: string,
    private readonly saga: SagaParts,
    private readonly targets: Targets,
    endpoint: ApprovalEndpoint | undefined,
  ) {
    super(scope, id);
    if (saga.manifest.actions.some(({ callback }) => callback)) {
      this.endpoint = endpoint ?? this.stackEndpoint();
      this.callbacks = this.endpoint.addSaga(
        this,
        `${saga.ledgerScope}/callback`,
        this.answering('Callbacks', 'callbacks'),
      );
    }
    const stateMachineArn = targets.awaitedMachines();
    if (stateMachineArn.length === 0) return;
    const collector = this.answering('Executions', 'executions');
    targets.grantFollow(collector, ['states:DescribeExecution']);
    new Rule(this, 'Ended', {
      description: 'An execution that a step may be waiting for has ended',
      eventPattern: {
        source: ['aws.states'],
        detailType: ['Step Functions Execution Status Change'],
        detail: { stateMachineArn, status: ['SUCCEEDED', 'FAILED', 'TIMED_OUT', 'ABORTED'] },
      },
      targets: [new LambdaFunction(collector)],
    });
  }

  /** Apart from the links' own, so that a busy provider cannot use up the approvers' rate. */
  private stackEndpoint(): ApprovalEndpoint {
    const stack = Stack.of(this);
    const props = { ...this.saga.logs, description: 'Callbacks of sagas', rateLimit: 200, burstLimit: 400 };
    const existing = stack.node.tryFindChild(STACK_ENDPOINT) as ApprovalEndpoint | undefined;
    return existing ?? new ApprovalEndpoint(stack, STACK_ENDPOINT, props);
  }

  /** It has a worker's rights, and so cannot read a gate's token or a link. */
  private answering(id: string, entry: string): lambda.Function {
    const { saga } = this;
    const created = ownFunction(this, id, saga.bundler.entry(entry), HTTP_TIMEOUT_MS, saga);
    this.targets.grantWake(created);
    saga.encryptionKey?.grantDecrypt(created);
    grantAttempts(saga.table, saga.ledgerScope, created, true);
    return created;
  }
}
