import { Stack } from 'aws-cdk-lib';
import {
  CfnEventSourceMapping,
  FilterCriteria,
  FilterRule,
  type Function as LambdaFunction,
  StartingPosition,
} from 'aws-cdk-lib/aws-lambda';
import { DynamoEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import type { IQueue, QueueProps } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { Env } from '../../contract/deployment';
import { ANNOUNCED_KEY_ENDINGS, IntegrationEnv } from '../../contract/integrations';
import { SlackEnv } from '../../contract/slack-settings';
import { sagaFunction } from '../functions/saga-function';
import { lastingQueue } from '../integrations/queues';
import { grantPartitions } from '../ledger-table';
import type { SagaParts } from '../saga-parts';
import { warnOfThirdReader } from './stream-readers';

const ID = 'FactWatch';
const TIMEOUT_MS = 30_000;

const FACTS = { S: FilterRule.beginsWith('facts#') };

interface FedQueueProps extends Pick<QueueProps, 'fifo' | 'visibilityTimeout'> {
  readonly maxReceiveCount: number;
}

/**
 * Reports any fact that is overwritten or removed, and hands on those that a saga announces or shows in Slack.
 * A stream bears two readers and the archive may be one, so a table's sagas share this one for both jobs.
 */
export class FactWatch extends Construct {
  /** Nothing, for a table without a stream. */
  static of(saga: SagaParts): FactWatch | undefined {
    if (!saga.table.tableStreamArn) return undefined;
    return (saga.table.node.tryFindChild(ID) as FactWatch | undefined) ?? new FactWatch(saga);
  }

  /** For a part that cannot do without it. `use` ends the sentence that says what the stream is for. */
  static required(saga: SagaParts, use: string): FactWatch {
    const watch = FactWatch.of(saga);
    if (watch) return watch;
    throw new Error(
      `The table of the saga ${saga.manifest.saga} has no stream, ${use}. Use a LedgerTable, or import the table with its "tableStreamArn".`,
    );
  }

  readonly reader: LambdaFunction;
  /** By the variable that names them to the reader, and then by scope. */
  private readonly queues = new Map<string, Record<string, string>>();

  private constructor({ table, bundler, logs, functionProps }: SagaParts) {
    super(table, ID);
    this.reader = sagaFunction(this, 'Reader', {
      memorySize: 128,
      ...functionProps,
      code: bundler.entry('fact-watch'),
      timeoutMs: TIMEOUT_MS,
      // The table may be in another stack than the saga and its logs.
      logGroup: new LogGroup(this, 'Logs', logs),
      description: 'Reports facts that are changed or removed in a ledger of sagas',
    });
    // Any saga of the table may have retention, also one in another app, and its removals are known by their mark.
    this.reader.addEnvironment(Env.table, table.tableName);
    grantPartitions(table, this.reader, ['BatchGetItem'], ['facts#*#run#*']);
    warnOfThirdReader(this, table);
    const changes = FilterCriteria.filter({
      eventName: FilterRule.or('MODIFY', 'REMOVE'),
      dynamodb: { Keys: { pk: FACTS } },
    });
    this.reader.addEventSource(
      new DynamoEventSource(table, { startingPosition: StartingPosition.TRIM_HORIZON, filters: [changes] }),
    );
  }

  /** The table's stack must name nothing in a saga's, so a queue that this feeds is with the table, under a key that is. */
  addQueues(
    id: string,
    user: Construct,
    { encryptionKey, table, logs }: SagaParts,
    { maxReceiveCount, fifo, visibilityTimeout }: FedQueueProps,
  ): { queue: IQueue; deadLetterQueue: IQueue } {
    const key = (Stack.of(this) === Stack.of(user) ? encryptionKey : undefined) ?? table.encryptionKey;
    const place = new Construct(this, id);
    const deadLetterQueue = lastingQueue(place, 'DeadLetters', key, { fifo, removalPolicy: logs.removalPolicy });
    const redrive = { queue: deadLetterQueue, maxReceiveCount };
    const queue = lastingQueue(place, 'Queue', key, { fifo, visibilityTimeout, deadLetterQueue: redrive });
    return { queue, deadLetterQueue };
  }

  /** Sends the keys of a saga's closings and gates to a queue. */
  forward(ledgerScope: string, queue: IQueue): void {
    this.feed(IntegrationEnv.eventQueues, ANNOUNCED_KEY_ENDINGS, ledgerScope, queue);
  }

  /** Tells a saga's Slack poster of each gate that closes. */
  forwardDecisions(ledgerScope: string, queue: IQueue): void {
    this.feed(SlackEnv.queues, ['/decision'], ledgerScope, queue);
  }

  private feed(variable: string, keyEndings: readonly string[], ledgerScope: string, queue: IQueue): void {
    const queues = { ...this.queues.get(variable), [ledgerScope]: queue.queueUrl };
    this.queues.set(variable, queues);
    queue.grantSendMessages(this.reader);
    this.reader.addEnvironment(variable, Stack.of(this).toJsonString(queues));
    if (Object.keys(queues).length > 1) return;
    const sk = { S: keyEndings.map((suffix) => ({ suffix })) };
    const inserted = FilterCriteria.filter({
      eventName: FilterRule.isEqual('INSERT'),
      dynamodb: { Keys: { pk: FACTS, sk } },
    });
    const mapping = this.node.findAll().find((each) => each instanceof CfnEventSourceMapping) as CfnEventSourceMapping;
    const { filters } = mapping.filterCriteria as { filters: CfnEventSourceMapping.FilterProperty[] };
    mapping.filterCriteria = { filters: [...filters, inserted] };
  }
}
