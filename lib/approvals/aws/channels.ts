import type { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import type { SESv2Client } from '@aws-sdk/client-sesv2';
import type { SNSClient } from '@aws-sdk/client-sns';
import { EVERYONE } from '../../contract/deployment';
import { mailOf, personalMail } from '../mail';
import type { Channel, Message } from '../notifier';

// Most invocations tell nobody anything, so each client is loaded when it is first needed.

/** A channel that hangs must not take the function's time from the run. */
function bounded(): { abortSignal: AbortSignal } {
  return { abortSignal: AbortSignal.timeout(10_000) };
}

/** One message for all who subscribe. With `carriesLink`, they share its link. */
export function snsTopic(topicArn: string, carriesLink: boolean): Channel {
  let client: SNSClient | undefined;
  async function send(message: Message): Promise<void> {
    const sdk = await import('@aws-sdk/client-sns');
    client ??= new sdk.SNSClient({});
    const { subject, text } = mailOf(message);
    const { group = EVERYONE, kind, saga } = message.notice;
    const attributes = Object.entries({ group, kind, saga }).map(([name, StringValue]) => [
      name,
      { DataType: 'String', StringValue },
    ]);
    const publish = new sdk.PublishCommand({
      TopicArn: topicArn,
      // SNS refuses a subject that is not plain ASCII.
      Subject: subject.replace(/[^\x20-\x7e]/g, '.'),
      Message: text,
      MessageAttributes: Object.fromEntries(attributes),
    });
    await client.send(publish, bounded());
  }
  return ({ gate }) => [
    { name: 'the topic', decidesAs: carriesLink && gate?.group !== undefined ? {} : undefined, isPaced: true, send },
  ];
}

export function sesMail(sender: string, configurationSet?: string): Channel {
  let client: SESv2Client | undefined;
  return personalMail(async (to, { subject, text, html }) => {
    const sdk = await import('@aws-sdk/client-sesv2');
    client ??= new sdk.SESv2Client({});
    const part = (Data: string): { Data: string; Charset: string } => ({ Data, Charset: 'UTF-8' });
    const email = new sdk.SendEmailCommand({
      FromEmailAddress: sender,
      ConfigurationSetName: configurationSet,
      Destination: { ToAddresses: [to] },
      Content: { Simple: { Subject: part(subject), Body: { Text: part(text), Html: part(html) } } },
    });
    await client.send(email, bounded());
  });
}

/** Reads a secret anew each time, so that a mended or rotated one works at the next retry. */
export function secretReader(): (name: string) => Promise<string> {
  let client: SecretsManagerClient | undefined;
  return async (SecretId) => {
    const sdk = await import('@aws-sdk/client-secrets-manager');
    client ??= new sdk.SecretsManagerClient({});
    return (await client.send(new sdk.GetSecretValueCommand({ SecretId }), bounded())).SecretString ?? '';
  };
}
