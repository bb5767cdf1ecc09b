import { Duration, Stack } from 'aws-cdk-lib';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import {
  POSTER_PATIENCE_MS,
  SLACK_POSTS,
  SlackEnv,
  type SlackSettings,
  TAP_PATIENCE_MS,
} from '../../contract/slack-settings';
import { type QueueAlarms, watchQueues } from '../integrations/queues';
import { grantPartitions } from '../ledger-table';
import { FactWatch } from '../monitoring/fact-watch';
import { grantDeciding, ownFunction, type SagaParts } from '../saga-parts';
import { checkSlackOptions, type SlackOptions } from './slack-props';

const WORKING_MS = 25_000;
/** Just over the poster's timeout, and often enough for a lasting failure to raise the NotificationFailed alarm. */
const RETRY_AFTER = Duration.seconds(90);
/** Six hours of tries. */
const MAX_RECEIVES = 240;
/** The least that Lambda allows. A poster that waits out a 429 thus holds the queue back. */
const POSTERS_AT_ONCE = 2;

/** A saga's part of approving in Slack: one function keeps the messages up to date, and one decides for a tap. */
export class SlackApprovals extends Construct {
  /** Posts and updates the gates' messages. */
  readonly poster: lambda.Function;
  /** Decides a gate for a tap on a button. */
  readonly taps: lambda.Function;
  /** Has the gates that Slack could not be told of. Moving them back to their source tries again. */
  readonly deadLetterQueue: IQueue;
  /** Of the poster's queues. */
  readonly alarms: QueueAlarms;
  private readonly queue: IQueue;

  /** @internal */
  constructor(scope: Construct, id: string, saga: SagaParts, options: SlackOptions) {
    super(scope, id);
    const { table, manifest, ledgerScope, bundler } = saga;
    const { app, channels, people } = options;
    checkSlackOptions(manifest, options);
    const watch = FactWatch.required(saga, 'by which Slack learns that a gate has closed');
    const { queue, deadLetterQueue } = watch.addQueues(`Slack${scope.node.addr.slice(-8)}`, this, saga, {
      fifo: true,
      visibilityTimeout: RETRY_AFTER,
      maxReceiveCount: MAX_RECEIVES,
    });
    this.queue = queue;
    this.deadLetterQueue = deadLetterQueue;
    watch.forwardDecisions(ledgerScope, queue);

    const slackFunction = (name: string, patienceMs: number): lambda.Function => {
      const code = bundler.entry(`slack/${name.toLowerCase()}`);
      const created = ownFunction(this, name, code, patienceMs + WORKING_MS, saga, {
        what: `Slack ${name.toLowerCase()}`,
      });
      created.addEnvironment(
        SlackEnv.settings,
        Stack.of(this).toJsonString({ channels, people } satisfies SlackSettings),
      );
      app.giveSecret(created);
      return created;
    };
    this.poster = slackFunction('Poster', POSTER_PATIENCE_MS);
    this.poster.addEventSource(new SqsEventSource(queue, { batchSize: 1, maxConcurrency: POSTERS_AT_ONCE }));
    // It reads runs, and reaches neither a task token nor a link.
    const side = (name: string): string => `side#${ledgerScope}#${name}`;
    grantPartitions(
      table,
      this.poster,
      ['BatchGetItem', 'Query'],
      [`facts#${ledgerScope}#*`, side('keys'), side(SLACK_POSTS)],
    );
    grantPartitions(table, this.poster, ['PutItem'], [side(SLACK_POSTS)]);

    this.taps = slackFunction('Taps', TAP_PATIENCE_MS);
    grantDeciding(saga, this.taps);
    this.letEnqueue(this.taps);
    app.addSaga(ledgerScope, this.taps);

    const advice = {
      deadLetters:
        'a message in Slack could not be posted or updated. Search the saga\'s log for "notification-failed", mend the cause, and redrive the dead-letter queue.',
      stalled:
        'a message for Slack has waited an hour. Search the saga\'s log for "notification-failed"; without any, gates open faster than Slack takes messages.',
    };
    this.alarms = watchQueues(this, saga, { queue, deadLetterQueue, advice });
  }

  /** Lets a function have a gate's message posted or updated. It gets no credential of Slack's. @internal */
  letEnqueue(sender: lambda.Function): void {
    sender.addEnvironment(SlackEnv.queue, this.queue.queueUrl);
    this.queue.grantSendMessages(sender);
  }
}
