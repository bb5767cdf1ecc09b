import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, vi } from 'vitest';
import { serveLink } from '../../lib/approvals/aws/http-api';
import { deployedSettings } from '../../lib/approvals/aws/notifying-ports';
import { notify } from '../../lib/approvals/notifier';
import { destinationIn } from '../../lib/approvals/webhook';
import { ADA, BO, buttonsOf, CY, Desk, ESCALATING, gated, HOUR, OPS } from './desk';

const BASE = 'https://links.example.com/Shop/trial';
const KEY = '0123456789abcdef0123456789abcdef';
const HOOKED = ESCALATING.replace('to: ops', 'to: ops, webhook: pager');
const MINUTE = 60_000;

/** SNS, SES, Secrets Manager and a webhook, as the real clients reach them. */
const world: Record<string, unknown> = {};
let origin: string;
const server = createServer(async (request, response) => {
  const body = await readText(request);
  const json = (status, value) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
  if (request.headers['x-amz-target']) return json(200, { SecretString: world.secret });
  if (request.url === '/') {
    world.published.push(Object.fromEntries(new URLSearchParams(body)));
    return response.end('<PublishResponse><PublishResult><MessageId>1</MessageId></PublishResult></PublishResponse>');
  }
  const sent = JSON.parse(body);
  if (request.url !== '/v2/email/outbound-emails') {
    world.posted.push({ path: request.url, ...sent });
    return response.writeHead(world.hookStatus, { location: '/elsewhere' }).end();
  }
  const [to] = sent.Destination.ToAddresses;
  if (world.bouncing.includes(to)) return json(400, { __type: 'MessageRejected', message: 'Address is not verified' });
  world.mailed.push({ to, from: sent.FromEmailAddress, ...sent.Content.Simple });
  return json(200, { MessageId: '1' });
});

beforeAll(async () => {
  await new Promise((ready) => server.listen(0, '127.0.0.1', ready));
  origin = `http://127.0.0.1:${server.address().port}`;
});
afterAll(() => server.close().closeAllConnections());
beforeEach(() => {
  Object.assign(world, {
    published: [],
    mailed: [],
    posted: [],
    bouncing: [],
    hookStatus: 200,
    secret: `${origin}/services/T1/hush`,
  });
  vi.stubEnv('AWS_ENDPOINT_URL', origin);
  vi.stubEnv('SAGA_TOPIC', 'arn:aws:sns:us-east-1:123456789012:notices');
  vi.stubEnv('SAGA_LINK_BASE', BASE);
  vi.stubEnv('SAGA_DASHBOARD_URL', 'https://dashboard.example.com/');
});
afterEach(() => vi.unstubAllEnvs());

function deployed(yaml, sender?) {
  vi.stubEnv('SAGA_SENDER', sender);
  const failures = [];
  const logs = [];
  const desk = new Desk(yaml, {
    notify: (notice, ports) => notify(deployedSettings(ports.deployed), ports, notice),
    metric: (name) => name === 'NotificationFailed' && failures.push(name),
    log: (entry) => logs.push(entry),
  });
  return Object.assign(desk, { failures, logs });
}

function linkIn(text) {
  return /https:\/\/links\.example\.com(\/Shop\/trial\/[\w-]{43})/.exec(text)?.[1];
}

describe('SNS, with no set-up', () => {
  it('gives the group one link, whose decision is recorded as unverified', async () => {
    const desk = deployed(gated());
    await desk.run();
    expect(world.published).toHaveLength(1);
    expect(Object.values(world.published[0])).toContain('finance');
    const rawPath = linkIn(world.published[0].Message);
    const post = (form) =>
      serveLink(desk.ports, {
        rawPath,
        requestContext: { http: { method: 'POST' } },
        body: btoa(form),
        isBase64Encoded: true,
      });
    expect((await post('choice=approve')).statusCode).toBe(400);
    expect((await post('choice=approve&name=Zo%C3%AB')).body).toContain('Zoë (unverified)');
    expect(await desk.facts('decision')).toMatchObject([{ by: 'Zoë', via: 'link', unverified: true }]);
    expect((await desk.settle()).outcome).toBe('committed');
  });

  it.each(['quorum: 2', `exclude: ${ADA}`])('cannot approve a gate with %s, under any name', async (approval) => {
    const desk = deployed(gated(approval));
    await desk.run();
    const link = linkIn(world.published[0].Message);
    expect(buttonsOf(await desk.request('GET', link))).toEqual(['reject']);
    for (const name of [BO, CY]) expect((await desk.post(link, { choice: 'approve', name })).status).toBe(403);
    expect({ votes: await desk.facts('vote'), decisions: await desk.facts('decision') }).toEqual({
      votes: [],
      decisions: [],
    });
  });

  it('keeps the subject to what SNS accepts, whatever the business key', async () => {
    const desk = deployed(gated());
    desk.start({ id: `注文\n${'🙂'.repeat(60)}` });
    await desk.deployment.settle();
    expect(world.published[0].Subject).toMatch(/^[\x21-\x7e][\x20-\x7e]{1,98}$/);
  });
});

describe('SES, with a sender', () => {
  it('sends each approver HTML and text with a link of their own, and the topic none', async () => {
    const desk = deployed(gated(), 'Sagas <sagas@example.com>');
    await desk.run();
    expect(world.mailed.map(({ to }) => to).sort()).toEqual([ADA, BO, CY]);
    const { from, Body } = world.mailed.find(({ to }) => to === CY);
    expect({ from, htmlLink: linkIn(Body.Html.Data) }).toEqual({
      from: 'Sagas <sagas@example.com>',
      htmlLink: linkIn(Body.Text.Data),
    });
    expect(world.published.map(({ Message }) => linkIn(Message))).toEqual([undefined]);
    await desk.post(linkIn(Body.Text.Data), { choice: 'approve' });
    expect(await desk.facts('decision')).toMatchObject([{ by: CY }]);
  });

  it('retries one failing address each minute, and mails nobody twice', async () => {
    world.bouncing = [BO];
    const desk = deployed(gated(), 'sagas@example.com');
    await desk.run();
    const before = desk.failures.length;
    for (let minute = 0; minute < 3; minute++) await desk.after(MINUTE);
    expect(desk.failures.length - before).toBe(3);
    expect(desk.logs.at(-1).message).toBe(`mail to ${BO}: Address is not verified`);
    expect(await desk.facts('notified')).toEqual([]);
    world.bouncing = [];
    await desk.after(MINUTE);
    await desk.after(MINUTE);
    expect(world.mailed.map(({ to }) => to).sort()).toEqual([ADA, BO, CY]);
    expect({ published: world.published.length, notifiedFacts: (await desk.facts('notified')).length }).toEqual({
      published: 1,
      notifiedFacts: 1,
    });
  });

  it('sends someone who was out of reach only the latest reminder', async () => {
    world.bouncing = [BO];
    const desk = deployed(gated('remind: 1h'), 'sagas@example.com');
    await desk.run();
    for (let hour = 0; hour < 3; hour++) await desk.after(HOUR);
    world.bouncing = [];
    await desk.after(MINUTE);
    expect(world.mailed.filter(({ to }) => to === BO)).toHaveLength(1);
  });

  it('gives up on a request whose gate has been decided, and does not record it as delivered', async () => {
    world.bouncing = [BO];
    const desk = deployed(gated(), 'sagas@example.com');
    await desk.run();
    await desk.post(linkIn(world.mailed[0].Body.Text.Data), { choice: 'approve' });
    expect((await desk.settle()).outcome).toBe('committed');
    expect({ openWork: await (await desk.find()).work.list(), notifiedFacts: await desk.facts('notified') }).toEqual({
      openWork: [],
      notifiedFacts: [],
    });
  });
});

describe('the escalation webhook', () => {
  async function escalated(sender?) {
    const desk = deployed(HOOKED, sender);
    desk.faults['send book'] = [() => Promise.reject(new Error('<!channel> *no* DE893704')), 'ok'];
    await desk.run({ iban: 'DE893704', note: '<http://127.0.0.1/else|Review and decide>' });
    return desk;
  }

  it("gives Slack the step, the error, masked data and a link that decides, with users' data as plain text", async () => {
    const desk = await escalated();
    const [{ path, blocks, text }] = world.posted;
    expect({ path, text }).toEqual({ path: '/services/T1/hush', text: 'trial: book failed and needs a decision' });
    const textsOf = (type) =>
      blocks
        .filter((block) => block.text?.type === type)
        .map((block) => block.text.text)
        .join('\n');
    expect(textsOf('plain_text')).toMatch(/Step: book.*Message: <!channel> \*no\* \[masked\].*iban: \[masked\]/s);
    expect(textsOf('mrkdwn')).not.toMatch(/channel|else/);
    await desk.post(linkIn(textsOf('mrkdwn')), { choice: 'retry', name: 'On call' });
    expect((await desk.settle()).outcome).toBe('committed');
  });

  it('opens one PagerDuty incident, however often it is retried', async () => {
    Object.assign(world, { secret: `${origin}/integration/${KEY}/enqueue\n`, hookStatus: 429 });
    const desk = await escalated();
    world.hookStatus = 202;
    await desk.after(MINUTE);
    expect(world.posted.length).toBeGreaterThan(1);
    expect(new Set(world.posted.map((event) => event.dedup_key)).size).toBe(1);
    expect(world.posted.at(-1)).toMatchObject({
      path: '/v2/enqueue',
      routing_key: KEY,
      event_action: 'trigger',
      payload: { source: 'local/trial', severity: 'critical', custom_details: { Run: 'r1' } },
      links: [{ href: expect.stringContaining(BASE) }, { text: 'Dashboard' }],
    });
    expect(JSON.stringify(world.posted)).not.toContain('DE893704');
  });

  it.each([500, 307])(
    'neither mails the group again, follows a redirect nor logs its address when it answers %i',
    async (status) => {
      world.hookStatus = status;
      const desk = await escalated('sagas@example.com');
      for (let minute = 0; minute < 3; minute++) await desk.after(MINUTE);
      expect(world.mailed.map(({ to }) => to)).toEqual([OPS]);
      expect(new Set(world.posted.map(({ path }) => path))).toEqual(new Set(['/services/T1/hush']));
      expect(desk.logs.at(-1).message).toBe(`the webhook in pager: The answer was ${status}.`);
    },
  );

  it('changes no outcome by failing, and tells of a run that needs attention once it is mended', async () => {
    const address = world.secret;
    world.secret = 'not an address';
    const desk = deployed(HOOKED.replace(', onError: [{ then: escalate }]', ''));
    Object.assign(desk.faults, { 'send book': ['Down'], 'unmake hold': ['Stuck'] });
    expect((await desk.run()).outcome).toBe('needs-attention');
    expect(desk.logs.at(-1).message).toContain('The secret must hold');
    world.secret = address;
    await desk.after(MINUTE);
    expect(JSON.stringify(world.posted)).toMatch(
      /It failed at book with Down.*hold: unmake failed with Stuck.*Dashboard/,
    );
  });

  it("is never given a step's approval, even one that the escalation group decides", async () => {
    await deployed(gated().replace('to: ops', 'to: finance, webhook: pager')).run();
    expect({ published: world.published.length, posted: world.posted }).toEqual({ published: 1, posted: [] });
  });

  it('reads a bare PagerDuty key, and refuses an address in the clear or without its key', () => {
    expect(destinationIn(KEY)).toEqual({ url: 'https://events.pagerduty.com/v2/enqueue', routingKey: KEY });
    for (const secret of ['http://hooks.example.com/x', 'https://events.pagerduty.com/v2/enqueue', '{"url":1}', '']) {
      expect(() => destinationIn(secret)).toThrow('The secret must hold');
    }
  });
});
