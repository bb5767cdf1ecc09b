import { setTimeout } from 'node:timers/promises';
import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { BOUNDED_REQUESTS, type RequestSettings, SLACK_RECEIVER_REQUESTS } from '../../contract/aws-requests';
import { SlackEnv, TAP_SCOPE } from '../../contract/slack-settings';
import { requiredEnv, writeLine } from '../../runtime/aws/ports';
import type { Ports } from '../../runtime/core/ports';
import { bodyOf, type HttpEvent, type HttpResult } from '../../triggers/http-api';
import type { SlackPorts } from '../slack/api';
import { type ReceiverPorts, receive } from '../slack/receiver';
import { keptSecret, type ReadSlackSecret } from '../slack/secret';

function appSecret(requests: RequestSettings, now: () => number): ReadSlackSecret {
  const client = new SecretsManagerClient(requests);
  const SecretId = requiredEnv(SlackEnv.secret);
  return keptSecret(async () => (await client.send(new GetSecretValueCommand({ SecretId }))).SecretString ?? '', now);
}

export function withSlack<P extends Ports>(ports: P): P & SlackPorts {
  return {
    ...ports,
    slack: JSON.parse(requiredEnv(SlackEnv.settings)),
    readSecret: appSecret(BOUNDED_REQUESTS, () => ports.now()),
    pause: setTimeout,
  };
}

export function receiverPorts(now: () => number = Date.now): ReceiverPorts {
  const sns = new SNSClient(SLACK_RECEIVER_REQUESTS);
  const TopicArn = requiredEnv(SlackEnv.taps);
  return {
    now,
    log: writeLine,
    readSecret: appSecret(SLACK_RECEIVER_REQUESTS, now),
    async handOn(scope, request) {
      const MessageAttributes = { [TAP_SCOPE]: { DataType: 'String', StringValue: scope } };
      await sns.send(new PublishCommand({ TopicArn, Message: JSON.stringify(request), MessageAttributes }));
    },
  };
}

export async function serveSlack(ports: ReceiverPorts, event: HttpEvent): Promise<HttpResult> {
  const { 'x-slack-request-timestamp': timestamp = '', 'x-slack-signature': signature = '' } = event.headers ?? {};
  const statusCode = await receive(ports, { body: bodyOf(event).toString(), timestamp, signature });
  return { statusCode, headers: {}, body: '' };
}
