import { Aws, Duration, Stack, Token } from 'aws-cdk-lib';
import type { IRuleTarget, RuleTargetConfig } from 'aws-cdk-lib/aws-events';
import { Grant, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { CfnQueue, type IQueue, Queue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import {
  IntegrationEnv,
  type QueueTriggerSettings,
  TRIGGER_TIMEOUT_MS,
  type TriggerSettings,
} from '../../contract/integrations';
import { acknowledge } from '../acknowledgements';
import { grantLedger } from '../ledger-table';
import type { MachineIdentity } from '../machine';
import { ownFunction, type SagaParts } from '../saga-parts';
import { type QueueStartOptions, type TargetStartOptions, triggerSettings } from './options';
import { lastingQueue, type QueueAlarms, watchQueues } from './queues';

export interface StartedSaga extends SagaParts {
  readonly main: MachineIdentity;
}

const DEFAULT_RECEIVES = 20;
const MAX_BATCH = 10;

/** A function that may start runs and read them. It writes nothing to the ledger. */
export function triggerFunction(
  scope: Construct,
  id: string,
  entry: string,
  saga: StartedSaga,
  settings: TriggerSettings,
): lambda.Function {
  const grantee = ownFunction(scope, id, saga.bundler.entry(entry), TRIGGER_TIMEOUT_MS, saga);
  grantee.addEnvironment(IntegrationEnv.trigger, Stack.of(scope).toJsonString(settings));
  Grant.addToPrincipal({
    grantee,
    actions: ['states:StartExecution'],
    resourceArns: [(saga.express ?? saga.main).arn],
  });
  Grant.addToPrincipal({ grantee, actions: ['states:DescribeExecution'], resourceArns: [saga.main.executionsArn] });
  saga.encryptionKey?.grantDecrypt(grantee);
  grantLedger(saga.table, saga.ledgerScope, grantee, 'read');
  return grantee;
}

/** Lambda would refuse the mapping only in the middle of a deploy. */
function checkQueue(queue: IQueue, { batchSize = MAX_BATCH, deadLetterQueue }: QueueStartOptions): void {
  const { defaultChild } = queue.node;
  const seconds = defaultChild instanceof CfnQueue ? defaultChild.visibilityTimeout : undefined;
  if (seconds !== undefined && !Token.isUnresolved(seconds) && seconds * 1000 < TRIGGER_TIMEOUT_MS)
    throw new Error(
      `${queue.node.path} has a visibility timeout of ${seconds} seconds, and starting a batch may take ${TRIGGER_TIMEOUT_MS / 1000}. Give it at least that.`,
    );
  if (!Number.isInteger(batchSize) || batchSize < 1 || batchSize > MAX_BATCH)
    throw new Error(`batchSize is ${batchSize}. Use 1 to ${MAX_BATCH}.`);
  if (deadLetterQueue === queue)
    throw new Error(`${queue.node.path} cannot be its own dead-letter queue. Name another, or leave it out.`);
}

function newDeadLetterQueue(scope: Construct, saga: SagaParts, fifo: boolean): IQueue {
  const { removalPolicy } = saga.logs;
  const queue = lastingQueue(scope, 'DeadLetters', saga.encryptionKey, { removalPolicy, fifo: fifo || undefined });
  acknowledge(queue, 'SQS3', 'This is a dead-letter queue.');
  return queue;
}

/** Starts a run for each message of a queue. */
export class QueueTrigger extends Construct {
  /** Reads the queue, and starts the runs. */
  readonly starter: lambda.Function;
  /** Has the messages that could not start a run. */
  readonly deadLetterQueue: IQueue;
  /** Of the queue and its dead letters. */
  readonly alarms: QueueAlarms;

  /** @internal */
  constructor(
    scope: Construct,
    id: string,
    saga: StartedSaga,
    readonly queue: IQueue,
    options: QueueStartOptions,
  ) {
    super(scope, id);
    checkQueue(queue, options);
    const { unwrap, batchSize, maxConcurrency, enabled } = options;
    const redrive = queue instanceof Queue ? queue.deadLetterQueue : undefined;
    const deadLetterQueue = options.deadLetterQueue ?? redrive?.queue ?? newDeadLetterQueue(this, saga, queue.fifo);
    const settings: QueueTriggerSettings = {
      ...triggerSettings(options),
      unwrap,
      deadLetterUrl: deadLetterQueue.queueUrl,
      maxReceiveCount: redrive?.maxReceiveCount ?? DEFAULT_RECEIVES,
    };
    this.deadLetterQueue = deadLetterQueue;
    this.starter = triggerFunction(this, 'Starter', 'queue-trigger', saga, settings);
    deadLetterQueue.grantSendMessages(this.starter);
    this.starter.addEventSource(
      new SqsEventSource(queue, { batchSize, maxConcurrency, enabled, reportBatchItemFailures: true }),
    );
    const advice = {
      deadLetters:
        'a message started no run. Its attribute SagaRefusal in the dead-letter queue says why. It is kept for days, not for ever.',
      stalled:
        'a message has waited an hour to start its run. Search the saga\'s log for "start-failed" and "dead-letter-failed".',
    };
    this.alarms = watchQueues(this, saga, { queue, deadLetterQueue, advice });
  }
}

/**
 * Starts a run for each event of a rule. Events come through a queue, which keeps them while starts fail, and as text:
 * a function that EventBridge called itself would get their large integers rounded.
 */
export class RuleTrigger extends Construct implements IRuleTarget {
  /** Has the events that could not start a run. */
  readonly deadLetterQueue: IQueue;
  /** Reads the queue that the events come through. */
  readonly source: QueueTrigger;
  private readonly role: Role;

  /** @internal */
  constructor(scope: Construct, id: string, saga: StartedSaga, options: TargetStartOptions) {
    super(scope, id);
    if (options.deadLetterQueue?.fifo)
      throw new Error(
        `${options.deadLetterQueue.node.path} is a FIFO queue, which a rule cannot have for dead letters. Use a standard one.`,
      );
    this.deadLetterQueue = options.deadLetterQueue ?? newDeadLetterQueue(this, saga, false);
    const queue = lastingQueue(this, 'Queue', saga.encryptionKey, {
      removalPolicy: saga.logs.removalPolicy,
      visibilityTimeout: Duration.minutes(1),
      deadLetterQueue: { queue: this.deadLetterQueue, maxReceiveCount: DEFAULT_RECEIVES },
    });
    this.source = new QueueTrigger(this, 'Source', saga, queue, { ...options, unwrap: 'eventbridge' });
    const events = new ServicePrincipal('events.amazonaws.com');
    // A policy on the queue would have to name each rule, which a rule in another stack makes a cycle, or let in all.
    this.role = new Role(this, 'Role', { assumedBy: events });
    queue.grantSendMessages(this.role);
    // EventBridge writes what it could not deliver under its own name.
    this.deadLetterQueue.grantSendMessages(
      events.withConditions({ StringEquals: { 'aws:SourceAccount': Aws.ACCOUNT_ID } }),
    );
  }

  bind(): RuleTargetConfig {
    const { queue } = this.source;
    return {
      arn: queue.queueArn,
      role: this.role,
      deadLetterConfig: { arn: this.deadLetterQueue.queueArn },
      targetResource: queue,
    };
  }
}
