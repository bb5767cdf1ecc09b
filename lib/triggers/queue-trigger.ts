import type { SQSClient } from '@aws-sdk/client-sqs';
import type { SQSBatchResponse, SQSRecord } from 'aws-lambda';
import { groupedBy } from '../contract/data/grouped';
import { Errors, messageOf } from '../contract/errors';
import type { QueueTriggerSettings } from '../contract/integrations';
import { clip } from '../runtime/core/failures';
import { deadLetter } from './dead-letters';
import { requestIn } from './envelopes';
import { isStartRefusal, startFor, type TriggerPorts } from './start-request';

export interface QueuePorts extends TriggerPorts {
  readonly sqs: SQSClient;
}

/** With less time than this, a message is handed back untried. */
const LEAST_START_MS = 2000;

/** Whether the message may be deleted: it has its run, or is in the dead-letter queue. */
async function settle(
  ports: QueuePorts,
  settings: QueueTriggerSettings,
  record: SQSRecord,
  deadlineAtMs: number,
): Promise<boolean> {
  const { messageId, attributes } = record;
  try {
    await startFor(ports, settings, requestIn(record, settings.unwrap), deadlineAtMs);
    return true;
  } catch (error) {
    const reason = { error: (error as Error).name, message: clip(messageOf(error)) };
    const isHopeless = isStartRefusal(error) && error.name !== Errors.tooSoon;
    const isFinal = isHopeless || Number(attributes.ApproximateReceiveCount) >= settings.maxReceiveCount;
    ports.log({ event: isFinal ? 'start-refused' : 'start-failed', messageId, ...reason });
    if (!isFinal) return false;
    return deadLetter(ports.sqs, settings.deadLetterUrl, record, reason).then(
      () => true,
      (failure) => {
        ports.log({ event: 'dead-letter-failed', messageId, message: messageOf(failure) });
        return false;
      },
    );
  }
}

/** A FIFO queue's messages by their group, in order. Any other message is a line of its own. */
function linesOf(records: readonly SQSRecord[]): SQSRecord[][] {
  const lines = groupedBy(records, ({ eventSourceARN, attributes, messageId }) =>
    eventSourceARN.endsWith('.fifo') ? attributes.MessageGroupId : messageId,
  );
  return [...lines.values()];
}

/** Starts a run for each message, and names those that must be delivered again. None overtakes one of its group. */
export async function startFromQueue(
  ports: QueuePorts,
  settings: QueueTriggerSettings,
  records: readonly SQSRecord[],
  deadlineAtMs: number,
): Promise<SQSBatchResponse> {
  async function unsettled(line: readonly SQSRecord[]): Promise<readonly SQSRecord[]> {
    for (const [at, record] of line.entries()) {
      const hasTime = deadlineAtMs - Date.now() >= LEAST_START_MS;
      if (!hasTime || !(await settle(ports, settings, record, deadlineAtMs))) return line.slice(at);
    }
    return [];
  }
  const left = (await Promise.all(linesOf(records).map(unsettled))).flat();
  return { batchItemFailures: left.map(({ messageId }) => ({ itemIdentifier: messageId })) };
}
