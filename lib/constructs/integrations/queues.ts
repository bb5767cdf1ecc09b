import { Duration, Names } from 'aws-cdk-lib';
import type { Alarm, IMetric } from 'aws-cdk-lib/aws-cloudwatch';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { type IQueue, Queue, QueueEncryption, type QueueProps } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { addAlarm, whenAbove } from '../monitoring/alarms';
import type { SagaParts } from '../saga-parts';

const STALLED = Duration.hours(1);

/** It keeps a message for as long as SQS allows. */
export function lastingQueue(scope: Construct, id: string, key: IKey | undefined, props: QueueProps): Queue {
  return new Queue(scope, id, {
    retentionPeriod: Duration.days(14),
    enforceSSL: true,
    ...(key ? { encryptionMasterKey: key } : { encryption: QueueEncryption.SQS_MANAGED }),
    ...props,
  });
}

export interface QueueAlarms {
  /** The dead-letter queue has a message. */
  readonly deadLetters: Alarm;
  /** A message has waited for an hour. */
  readonly stalled: Alarm;
}

export interface WatchedQueues {
  readonly queue: IQueue;
  readonly deadLetterQueue: IQueue;
  /** What each alarm's mail says. */
  readonly advice: Record<keyof QueueAlarms, string>;
}

/** SQS drops an old message without a word, from either queue. */
export function watchQueues(
  scope: Construct,
  saga: SagaParts,
  { queue, deadLetterQueue, advice }: WatchedQueues,
): QueueAlarms {
  function above(id: string, threshold: number, metric: IMetric, text: string): Alarm {
    // A saga may have several queues of one kind.
    const name = `${id} ${Names.uniqueId(scope).slice(-48)}`;
    return addAlarm(scope, id, saga, name, whenAbove(saga.manifest, threshold, metric, text));
  }
  return {
    deadLetters: above(
      'HasDeadLetters',
      0,
      deadLetterQueue.metricApproximateNumberOfMessagesVisible(),
      advice.deadLetters,
    ),
    stalled: above('Stalled', STALLED.toSeconds(), queue.metricApproximateAgeOfOldestMessage(), advice.stalled),
  };
}
