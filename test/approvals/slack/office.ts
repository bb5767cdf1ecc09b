import { createHash } from 'node:crypto';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { onTestFinished, vi } from 'vitest';
import { keepMail } from '../../../lib/approvals';
import { deployedSettings } from '../../../lib/approvals/aws/notifying-ports';
import { receiverPorts, serveSlack, withSlack } from '../../../lib/approvals/aws/slack';
import { notify } from '../../../lib/approvals/notifier';
import { answerTap } from '../../../lib/approvals/slack/answer-tap';
import { forwardDecisions, slackQueue } from '../../../lib/approvals/slack/jobs';
import { postToSlack } from '../../../lib/approvals/slack/poster';
import { MemoryStore } from '../../../lib/ledger/memory-store';
import { ADA, BO, CY, Desk, OPS } from '../desk';
import { FINANCE, ON_CALL, Workspace, wordsOf } from './workspace';

const QUEUE = 'https://sqs.example.com/1/slack.fifo';
const TAPS = 'arn:aws:sns:us-east-1:123456789012:taps';

let office: Office;
const server = createServer(async (request, response) => {
  const { status = 200, headers, json, xml } = office.answer(request, await readText(request));
  response.writeHead(status, headers).end(xml ?? JSON.stringify(json));
});

// It serves every file of tests in this process, and does not keep that alive.
await new Promise((ready) => server.unref().listen(0, '127.0.0.1', ready));
const origin = `http://127.0.0.1:${server.address().port}`;

export const onlySlack = (ports) => ({ channels: deployedSettings(ports.deployed).channels.slice(-1) });

class StreamedStore extends MemoryStore {
  stream = [];

  async putIfAbsent(partition, key, value) {
    const isNew = await super.putIfAbsent(partition, key, value);
    if (isNew) this.stream.push({ eventName: 'INSERT', dynamodb: { Keys: { pk: { S: partition }, sk: { S: key } } } });
    return isNew;
  }
}

/** A desk whose saga also asks in Slack. The real clients reach Slack, SQS, SNS and the secret on one loopback server. */
export class Office extends Desk {
  slack = new Workspace(origin, () => this.clock.now());
  secret;
  jobs = [];
  taps = [];
  isTopicDown = false;
  logs = [];
  failures = 0;

  constructor(yaml, settings = {}, options = {}) {
    super(yaml, {
      store: new StreamedStore(),
      notify: async (notice, ports) => {
        await notify(onlySlack(ports), ports, notice);
        await keepMail(notice, ports);
      },
      log: (entry) => office.logs.push(entry),
      metric: (name) => name === 'NotificationFailed' && office.failures++,
      ...options,
    });
    office = this;
    const { botToken, signingSecret } = this.slack;
    this.secret = { botToken, signingSecret, apiUrl: `${origin}/slack/api/` };
    for (const [id, email] of Object.entries({ UADA: ADA, UBO: BO, UCY: CY, UOPS: OPS })) this.slack.join(id, email);
    for (const [name, value] of Object.entries({
      AWS_ENDPOINT_URL: origin,
      SAGA_TOPIC: 'unused',
      SAGA_SLACK_SECRET: 'sagas/slack',
      SAGA_SLACK_TAPS: TAPS,
      SAGA_SLACK_QUEUE: QUEUE,
      SAGA_SLACK: JSON.stringify({ channels: { finance: FINANCE, ops: ON_CALL }, ...settings }),
    }))
      vi.stubEnv(name, value);
    onTestFinished(() => void vi.unstubAllEnvs());
  }

  /** The only one that is no reply. */
  get message() {
    const [first, ...more] = this.slack.messages.filter((each) => !each.thread_ts);
    if (!first || more.length > 0) throw new Error(`Slack has ${this.slack.messages.length} messages.`);
    return first;
  }

  get slackPorts() {
    const pause = async (ms) => this.clock.skipTo(this.clock.now() + ms);
    return { ...withSlack(this.ports), pause, enqueue: slackQueue(QUEUE) };
  }

  answer({ url, headers }, body) {
    if (url.startsWith('/slack/')) return this.slack.answer(url, headers, body);
    const target = headers['x-amz-target'];
    if (target === 'secretsmanager.GetSecretValue') return { json: { SecretString: JSON.stringify(this.secret) } };
    if (target === 'AmazonSQS.SendMessage') {
      const { MessageBody, MessageGroupId: group } = JSON.parse(body);
      this.jobs.push({ body: MessageBody, group });
      return { json: { MD5OfMessageBody: createHash('md5').update(MessageBody).digest('hex') } };
    }
    if (target === 'AWSStepFunctions.SendTaskSuccess') {
      this.ports.machines.answer(JSON.parse(body).taskToken, { output: {} });
      return { json: {} };
    }
    if (this.isTopicDown) return { status: 403, xml: '<ErrorResponse><Error><Code>No</Code></Error></ErrorResponse>' };
    const published = new URLSearchParams(body);
    const scope = published.get('MessageAttributes.entry.1.Value.StringValue');
    if (scope === this.ports.scope) this.taps.push(JSON.parse(published.get('Message')));
    return { xml: '<PublishResponse><PublishResult><MessageId>1</MessageId></PublishResult></PublishResponse>' };
  }

  /** Slack's request reaches the endpoint. Returns the status that Slack gets. */
  async receive({ body, headers }) {
    const ports = { ...receiverPorts(() => this.clock.now()), log: (entry) => this.logs.push(entry) };
    const event = { headers, body: Buffer.from(body).toString('base64'), isBase64Encoded: true };
    return (await serveSlack(ports, event)).statusCode;
  }

  /** Each job has one try. One that fails stays, and holds back the later ones of its group. */
  async deliver() {
    await forwardDecisions({ [this.ports.scope]: QUEUE }, this.ports.store.stream.splice(0));
    for (const job of this.jobs.splice(0)) {
      if (this.jobs.some(({ group }) => group === job.group)) this.jobs.push(job);
      else await postToSlack(this.slackPorts, job).catch(() => this.jobs.push(job));
    }
  }

  async settle(answers?) {
    await Promise.all(this.taps.splice(0).map((request) => answerTap(this.slackPorts, request)));
    const report = await super.settle(answers);
    await this.deliver();
    return report;
  }

  /** Presses a button, lets everything follow, and returns what the person was told. */
  async tap(user, label, message = this.message) {
    const told = this.slack.whispers.length;
    await this.receive(this.slack.press(user, message, label));
    await this.settle();
    return this.slack.whispers.slice(told).map(wordsOf).join();
  }
}
