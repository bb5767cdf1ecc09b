import { Duration } from 'aws-cdk-lib';
import type { IEventBus } from 'aws-cdk-lib/aws-events';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { IntegrationEnv } from '../../contract/integrations';
import { grantLedger } from '../ledger-table';
import { FactWatch } from '../monitoring/fact-watch';
import { ownFunction, type SagaParts } from '../saga-parts';
import { type QueueAlarms, watchQueues } from './queues';

const TIMEOUT_MS = 30_000;
const RETRY_AFTER = Duration.minutes(1);
const MAX_RECEIVES = 30;

/** Sends a saga's closings and gates to a bus. The table's fact watch feeds its queue, so it is no reader of the stream. */
export class Announcer extends Construct {
  /** Puts the events on the bus. */
  readonly sender: lambda.Function;
  /** Has the facts that could not be announced. Moving them back to their source sends their events. */
  readonly deadLetterQueue: IQueue;
  /** Of the sender's queues. */
  readonly alarms: QueueAlarms;
  /** The scope of the rules that the saga's `on` methods make. */
  readonly rules = new Construct(this, 'Rules');

  /** @internal */
  constructor(
    scope: Construct,
    id: string,
    saga: SagaParts,
    readonly bus: IEventBus,
  ) {
    super(scope, id);
    const watch = FactWatch.required(saga, 'from which events are made');
    const { queue, deadLetterQueue } = watch.addQueues(`Events${scope.node.addr.slice(-8)}`, this, saga, {
      visibilityTimeout: RETRY_AFTER,
      maxReceiveCount: MAX_RECEIVES,
    });
    watch.forward(saga.ledgerScope, queue);

    this.deadLetterQueue = deadLetterQueue;
    this.sender = ownFunction(this, 'Sender', saga.bundler.entry('announcer'), TIMEOUT_MS, saga);
    this.sender.addEnvironment(IntegrationEnv.eventBus, bus.eventBusArn);
    this.sender.addEventSource(new SqsEventSource(queue, { reportBatchItemFailures: true }));
    grantLedger(saga.table, saga.ledgerScope, this.sender, 'read');
    bus.grantPutEventsTo(this.sender);
    const advice = {
      deadLetters:
        'an event could not be sent. Search the saga\'s log for "announcement-failed", mend the cause, and redrive the dead-letter queue.',
      stalled:
        'an event has waited an hour to be sent. Check the concurrency and the log of the function Events/Sender.',
    };
    this.alarms = watchQueues(this, saga, { queue, deadLetterQueue, advice });
  }
}
