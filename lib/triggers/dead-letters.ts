import { type MessageAttributeValue, SendMessageCommand, type SQSClient } from '@aws-sdk/client-sqs';
import type { SQSRecord } from 'aws-lambda';
import { isObject, type JsonObject } from '../contract/data/json';
import { digest } from '../contract/data/keys';

const REASON_ATTRIBUTE = 'SagaRefusal';
const MAX_ATTRIBUTES = 10;

export interface Reason {
  readonly error: string;
  readonly message: string;
}

type Attributes = Record<string, MessageAttributeValue>;

function sendable(attributes: SQSRecord['messageAttributes']): Attributes {
  return Object.fromEntries(
    Object.entries(attributes).map(([name, { dataType: DataType, stringValue, binaryValue }]) => [
      name,
      binaryValue
        ? { DataType, BinaryValue: Buffer.from(binaryValue, 'base64') }
        : { DataType, StringValue: stringValue },
    ]),
  );
}

/** The reason that a dead letter brings back with it. Any sender can write the attribute, so it may be anything. */
function earlierReason({ messageAttributes }: SQSRecord): JsonObject {
  try {
    const reason = JSON.parse(messageAttributes[REASON_ATTRIBUTE]?.stringValue ?? '{}');
    return isObject(reason) ? reason : {};
  } catch {
    return {};
  }
}

/** SQS gives a message a new id each time that it is moved. */
export function firstMessageId(record: SQSRecord): string {
  const { messageId } = earlierReason(record);
  return typeof messageId === 'string' && messageId !== '' ? messageId : record.messageId;
}

/** Where the message has no room for one more attribute, its last moves into the reason. */
function withReason(record: SQSRecord, reason: Reason): Attributes {
  const own = Object.entries(record.messageAttributes).filter(([name]) => name !== REASON_ATTRIBUTE);
  const { attributes: movedBefore } = earlierReason(record);
  const moved = [...Object.entries(isObject(movedBefore) ? movedBefore : {}), ...own.splice(MAX_ATTRIBUTES - 1)];
  const text = JSON.stringify({
    ...reason,
    messageId: firstMessageId(record),
    attributes: moved.length > 0 ? Object.fromEntries(moved) : undefined,
  });
  // SQS takes all that JSON leaves unescaped but these two.
  const StringValue = text.replace(/[\uFFFE\uFFFF]/g, '\uFFFD');
  return { ...sendable(Object.fromEntries(own)), [REASON_ATTRIBUTE]: { DataType: 'String', StringValue } };
}

/** Copies a message, with its body untouched, so that it can be sent back once the cause is mended. */
export async function deadLetter(sqs: SQSClient, QueueUrl: string, record: SQSRecord, reason: Reason): Promise<void> {
  const order = QueueUrl.endsWith('.fifo') && {
    MessageGroupId: record.attributes.MessageGroupId ?? record.messageId,
    // A message that is sent back and refused again within five minutes must not pass for a copy.
    MessageDeduplicationId: digest(record.messageId, record.attributes.SequenceNumber ?? ''),
  };
  const send = (MessageAttributes: Attributes): Promise<unknown> =>
    sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: record.body, MessageAttributes, ...order }));
  await send(withReason(record, reason)).catch((error: Error) => {
    // The message is at the queue's limit on size. The log has the reason.
    if (!error.name.startsWith('InvalidParameterValue')) throw error;
    return send(sendable(record.messageAttributes));
  });
}
