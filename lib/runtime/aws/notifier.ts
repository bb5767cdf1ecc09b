import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { Env, EVERYONE } from '../../contract/deployment';
import type { Notice } from '../../ledger/worklist';
import type { Runtime } from '../ports';
import { lambdaPorts, requiredEnv } from './ports';

/** SNS refuses a subject of 100 characters, or with a line break. */
function subjectOf({ subject }: Notice): string {
  return subject.replace(/[^\x20-\x7e]/g, ' ').slice(0, 99);
}

export function snsNotifier(
  topicArn: string,
  client: SNSClient = new SNSClient({}),
): (notice: Notice) => Promise<void> {
  return async (notice) => {
    await client.send(
      new PublishCommand({
        TopicArn: topicArn,
        Subject: subjectOf(notice),
        Message: `Saga: ${notice.saga}\nRun: ${JSON.stringify(notice.run)}\n\n${notice.text}`,
        MessageAttributes: {
          group: { DataType: 'String', StringValue: notice.group ?? EVERYONE },
          kind: { DataType: 'String', StringValue: notice.kind },
        },
      }),
    );
  };
}

/** For the functions that may have to tell a person. */
export function notifyingPorts(directory: string): Runtime {
  return { ...lambdaPorts(directory), notify: snsNotifier(requiredEnv(Env.topic)) };
}
