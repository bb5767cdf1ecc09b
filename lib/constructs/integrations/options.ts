import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { ENVELOPES, type Envelope, type TriggerSettings } from '../../contract/integrations';

export interface TriggerOptions {
  /** Where the run's input is, such as `$.detail.order`. @default `$.detail` of an event, and else all of it */
  readonly inputPath?: string;
  /** A new request for a key whose run is rolled back runs it anew. A repeated delivery never does. @default false */
  readonly again?: boolean;
}

export interface QueuedOptions extends TriggerOptions {
  /** Gets what cannot start a run, with the reason. @default the queue's own, or else a new one */
  readonly deadLetterQueue?: IQueue;
  /** How many batches are worked on at once, from 2 to 1,000. @default as many as Lambda scales to */
  readonly maxConcurrency?: number;
  /** @default true */
  readonly enabled?: boolean;
}

export interface QueueStartOptions extends QueuedOptions {
  /** What the messages come in. `sns+eventbridge` is an event in a notification. @default nothing */
  readonly unwrap?: Envelope;
  /** From 1 to 10. @default 10 */
  readonly batchSize?: number;
}

export interface TargetStartOptions extends QueuedOptions {
  /** Tells apart a saga's targets whose options differ. @default none */
  readonly id?: string;
}

export interface HttpStartOptions extends TriggerOptions {
  /** Tells apart a saga's integrations whose options differ. @default none */
  readonly id?: string;
}

export function triggerSettings({ inputPath, again, unwrap }: QueueStartOptions): TriggerSettings {
  if (unwrap !== undefined && !ENVELOPES.includes(unwrap))
    throw new Error(`unwrap is ${JSON.stringify(unwrap)}. Use one of ${ENVELOPES.join(', ')}.`);
  const path = inputPath ?? (unwrap?.includes('eventbridge') ? '$.detail' : '$');
  if (!/^\$(\.[^.[\]*\s]+)*$/.test(path))
    throw new Error(
      `inputPath is ${JSON.stringify(path)}. Write "$" and then fields after dots, as in "$.detail.order".`,
    );
  return { inputAt: path.split('.').slice(1), again };
}
