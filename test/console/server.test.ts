import { readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startConsole } from '../../lib/console/server';
import { type Shop, serveShop, withBlocker } from './served';

const CARD = '4111111111111111';
const APPROVE = { verb: 'approve', path: 'ship', gate: 'approval-0' };

let shop: Shop;

/** Through node:http, since fetch will not send another Host. */
function send(path, { body, headers = {} } = {}) {
  return new Promise((resolve, reject) => {
    const options = { method: body ? 'POST' : 'GET', headers: { authorization: `Bearer ${shop.token}`, ...headers } };
    request(shop.origin + path, options, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      resolve({ status: response.statusCode, headers: response.headers, text, json: () => JSON.parse(text) });
    })
      .on('error', reject)
      .end(typeof body === 'object' ? JSON.stringify(body) : body);
  });
}

const outcomeOf = async (run) => (await send(`/api/run?saga=shop&run=${run}`)).json().report.outcome;
const approval = (run) => ({ saga: 'shop', run, intent: APPROVE, basis: 0 });

beforeAll(async () => {
  shop = await serveShop();
  await shop.start({ id: 'open', card: CARD, note: `paid with ${CARD}` });
});
afterAll(() => shop.stop());

describe("the console's server", () => {
  it.each([
    ['no token', { authorization: '' }, 401],
    ['a wrong token', { authorization: 'Bearer wrong' }, 401],
    ['another origin', { origin: 'https://elsewhere.example' }, 403],
    ['another port of this computer', { origin: 'http://127.0.0.1:1' }, 403],
    ['a hidden origin', { origin: 'null' }, 403],
    ['another host name', { host: 'elsewhere.example' }, 403],
    ['a host name that only begins like its own', { host: 'localhost.elsewhere.example' }, 403],
  ])('neither acts nor tells anything on a request with %s', async (_what, headers, status) => {
    expect((await send('/api/act', { body: approval('open'), headers })).status).toBe(status);
    expect((await send('/api/inbox', { headers })).status).toBe(status);
    expect(await outcomeOf('open')).toBe('waiting');
  });

  it('serves its page and script without the token in them, under a policy that allows nothing inline', async () => {
    for (const path of ['/', '/run?run=open', '/assets/main.js', '/assets/main.css']) {
      const { status, headers, text } = await send(path, { headers: { authorization: '' } });
      expect(status).toBe(200);
      expect(text).not.toContain(shop.token);
      expect(headers['content-security-policy']).toMatch(/^default-src 'none'(?!.*unsafe).*frame-ancestors 'none'/);
      expect(headers['cache-control']).toBe('no-store');
    }
  });

  it('masks a sensitive value in every answer, also where it was copied', async () => {
    const answers = await Promise.all([
      ...['/api/inbox', '/api/mail', '/api/run?saga=shop&run=open'].map((path) => send(path)),
      send('/api/preview', { body: approval('open') }),
    ]);
    for (const { text } of answers) {
      expect(text).toContain('paid with [masked]');
      expect(text).not.toContain(CARD);
    }
  });

  it.each([
    ['a body that is not JSON', '/api/act', '{', 400, 'not JSON'],
    ['an unknown verb', '/api/act', { ...approval('open'), intent: { verb: 'delete' } }, 400, 'intent.verb'],
    ['an unknown run', '/api/act', approval('nobody'), 404, 'There is no run'],
    ['an unknown saga', '/api/runs?saga=nothing', undefined, 400, 'There are: shop'],
    ['an unknown outcome', '/api/runs?outcome=fine', undefined, 400, 'outcome'],
    ['a file that was not named', '/api/review?file=package.json', undefined, 400, 'was not named'],
  ])('explains %s', async (_what, path, body, status, words) => {
    const answer = await send(path, { body });
    expect({ status: answer.status, message: answer.json().message }).toEqual({
      status,
      message: expect.stringContaining(words),
    });
  });

  it("decides through a mail's link on a POST, and not on a GET", async () => {
    await shop.start({ id: 'mailed' });
    const { linkPath, text } = (await send('/api/mail')).json().find((mail) => mail.run === 'mailed');
    expect(text).toContain(shop.origin + linkPath);
    const headers = { authorization: '', origin: 'null' };
    expect((await send(linkPath, { headers })).status).toBe(200);
    expect(await outcomeOf('mailed')).toBe('waiting');
    await send(linkPath, { headers, body: 'choice=approve' });
    expect(await outcomeOf('mailed')).toBe('committed');
  });

  it('records a decision about a finding beside the saga, unless the saga changed since it was read', async () => {
    const read = async () => (await send(`/api/review?${new URLSearchParams({ file: shop.file })}`)).json();
    const decide = (version) =>
      send('/api/review/decide', {
        body: {
          file: shop.file,
          version,
          finding: 'undo-needs-output:pay',
          decision: 'overridden',
          by: 'Kim',
          reason: 'By key',
        },
      });
    const finding = async () => (await read()).findings.find(({ id }) => id === 'undo-needs-output:pay');
    const before = await read();
    writeFileSync(shop.file, withBlocker(readFileSync(shop.file, 'utf8')));
    expect(await finding()).toMatchObject({ blocks: true, choices: ['acknowledged', 'overridden'] });

    expect((await decide(before.version)).status).toBe(409);
    expect((await decide((await read()).version)).status).toBe(200);
    expect(await finding()).toMatchObject({ blocks: false, status: 'overridden' });
    expect(JSON.parse(readFileSync(join(shop.folder, 'saga.review.json'), 'utf8')).decisions).toHaveLength(1);
  });

  it('says so when its port is taken', async () => {
    const settings = { backend: shop.backend, state: shop.state, operator: 'a', files: [] };
    await expect(startConsole(settings, Number(new URL(shop.origin).port))).rejects.toThrow('Choose another --port');
  });
});
