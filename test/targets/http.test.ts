import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { httpRequest } from '../../lib/targets/http-request';
import { scripted, serve, serveAws, statuses, trialOf } from './loopback';

/** One POST, undone by a handler. */
const posting = ({ url, ...http }, step = '') =>
  trialOf(
    `
vars: { url: "" }
actions: { post: { http: ${JSON.stringify({ url: url.startsWith('{%') ? url : '{% $vars.url %}', ...http })} } }
output: "{% $steps.a %}"
steps:
  - { id: a, do: post, undo: unmake, ${step} }`,
    { vars: { url } },
  );

test('a step posts its input with its key, and its undo deletes by that key', async () => {
  const api = await serve(({ method }) => (method === 'POST' ? [201, { id: 7 }] : [404]));
  const trial = trialOf(`
actions:
  post: { http: { url: "${api.url}/orders" } }
  remove: { http: { method: delete, url: "${api.url}/orders/{key}?n={id}" } }
steps:
  - id: a
    do: post
    undo: { do: remove, with: { key: "{% $undoing.key %}", id: "{% $output.id %}" }, tolerates: [Http.404] }
  - { id: b, do: make, undo: unmake, rejects: [No] }`);
  trial.faults['make b'] = ['No'];
  expect((await trial.run({ note: 'é' })).outcome).toBe('rolled-back');
  const [post, remove] = api.requests;
  expect(JSON.parse(post.body)).toEqual({ id: 'r1', note: 'é' });
  expect(remove.line).toBe(`DELETE /orders/${post.headers['idempotency-key']}?n=7`);
  expect(remove.headers['idempotency-key']).not.toBe(post.headers['idempotency-key']);
});

test('a listed status proves that nothing happened, and the message quotes the answer', async () => {
  const api = await serve(() => [409, 'Already  booked']);
  const report = await posting({ url: api.url }, 'rejects: [Http.409]').run();
  expect(report.failure).toMatchObject({ error: 'Http.409', message: expect.stringContaining('Already booked') });
  expect({ stepStatus: statuses(report).a, requestCount: api.requests.length }).toEqual({
    stepStatus: 'not-done',
    requestCount: 1,
  });
});

test('a refusal that follows a lost reply proves nothing, so the step is undone', async () => {
  const api = await serve(scripted('drop', [422]));
  const report = await posting({ url: api.url }, 'rejects: [Http.422]').run();
  expect(statuses(report).a).toBe('undone');
  expect(api.requests.map(({ headers }) => headers['idempotency-key'])).toEqual(Array(2).fill(expect.any(String)));
  expect(api.requests[0].headers['idempotency-key']).toBe(api.requests[1].headers['idempotency-key']);
});

test('a server that never answers is an unknown attempt', async () => {
  const api = await serve(() => {});
  const report = await posting({ url: api.url }, 'timeout: 50ms, retry: { attempts: 1 }').run();
  expect({ error: report.failure.error, stepStatus: statuses(report).a }).toEqual({
    error: 'Saga.Timeout',
    stepStatus: 'undone',
  });
});

test.each([
  ['120', 120],
  ['Fri, 01 Jan 2100 00:00:00 GMT', 900],
  ['999999999', 900],
  ['soon', 1],
])('Retry-After: %s holds the next attempt back for %i seconds', async (header, seconds) => {
  const times = [];
  const api = await serve(() => (times.push(trial.clock.now()) < 3 ? [429, '', { 'retry-after': header }] : [200]));
  const trial = posting({ url: api.url });
  expect((await trial.run()).outcome).toBe('committed');
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(seconds * 1000);
  expect(times[1] - times[0]).toBeLessThan((seconds + 100) * 1000);
});

describe('the output', () => {
  test.each([
    [[200, { a: 1 }], { a: 1 }],
    [[200, '007'], '007'],
    [[204], null],
    [[200, Buffer.from([255, 0])], { $base64: '/wA=' }],
  ])('of the answer %j is %j', async (answer, output) => {
    expect((await posting({ url: (await serve(() => answer)).url }).run()).output).toEqual(output);
  });

  test('is not read to its end if it has none, and the step is undone', async () => {
    const api = await serve((_request, response) => {
      const more = () => response.write('x'.repeat(65_536), (error) => error || setImmediate(more));
      more();
    });
    const report = await posting({ url: api.url }).run();
    expect({ error: report.failure.error, stepStatus: statuses(report).a, requestCount: api.requests.length }).toEqual({
      error: 'Saga.OutputTooLarge',
      stepStatus: 'undone',
      requestCount: 1,
    });
  });
});

describe('values in a request', () => {
  const BASE = 'https://api.example.com';
  const build = (url, input, headers = {}) =>
    httpRequest(
      { method: 'POST', url, headers },
      {
        input,
        context: { run: 'r 1', key: 'k', correlationId: 'c', traceparent: 't' },
        vars: async () => ({ base: `${BASE}/v1` }),
        sagaInput: async () => input,
      },
    );

  test.each([
    `${BASE}/v1/orders/{id}/pay?to={id}`,
    "{% $vars.base & '/orders/{id}/pay?to={id}' %}",
    "{% $vars.base & '/orders/' & $input.id & '/pay?to=' & $input.id %}",
    "{% $vars.base&'/orders/'&$encodeUrlComponent($input.id)&'/pay?to='&('' & $input.id) %}",
  ])('stay in their place in %s', async (url) => {
    const text = fc.string({ unit: fc.constantFrom(...'./\\?#&=%2e@: {}é\n', '{id}', 'id'), minLength: 1 });
    const staysInPlace = async (id) => {
      if (id === '.' || id === '..') {
        await expect(build(url, { id })).rejects.toThrow('another resource');
        return;
      }
      const built = (await build(url, { id })).url;
      expect(built.origin).toBe(BASE);
      expect(built.pathname.split('/').map(decodeURIComponent)).toEqual(['', 'v1', 'orders', id, 'pay']);
      expect([...built.searchParams]).toEqual([['to', id]]);
    };
    await fc.assert(fc.asyncProperty(text, staysInPlace), { seed: 1, examples: [['..'], ['.'], ['%2e%2e']] });
  });

  test.each([
    ['https://{id}/orders', 'x', 'would choose the host'],
    [`${BASE}{id}`, '.example.org', 'would choose the host'],
    ['{% $input.id %}', BASE, 'would choose the host'],
    [`${BASE}/orders/{id}`, '', 'is empty'],
    [`${BASE}/orders/{id}`, undefined, '{id} in the URL has no value'],
    [`${BASE}/orders/{constructor}`, 'x', 'has no value'],
    [`${BASE}/orders/{id}`, { a: 1 }, 'must be text'],
    [`${BASE}/orders/{id}`, '\ud800', 'not valid Unicode'],
    ['api.example.com/orders', 'x', 'starts with https://'],
  ])('%s with %j is refused', async (url, id, message) => {
    await expect(build(url, { id })).rejects.toThrow(message);
  });

  test('fill headers, where an expression with no value leaves its header out', async () => {
    const written = { 'X-A': 'id={a.0}', 'X-Run': '{% $run %}', 'X-None': '{% $input.none %}' };
    const { headers } = await build(BASE, { a: [5] }, written);
    expect(headers.get('x-a')).toBe('id=5');
    expect(headers.get('x-run')).toBe('r 1');
    expect(headers.get('x-none')).toBeNull();
  });

  test('are sent as a form where the content type says so', async () => {
    const { body } = await build(
      BASE,
      { a: 'x&y', b: { c: 1 } },
      { 'Content-Type': 'application/x-www-form-urlencoded' },
    );
    expect([...new URLSearchParams(body)]).toEqual([
      ['a', 'x&y'],
      ['b[c]', '1'],
    ]);
  });

  test("$input is the saga's input and a place is the call's", async () => {
    const api = await serve();
    await posting({ url: `{% '${api.url}/' & $input.id & '/{id}' %}` }, 'with: { id: own }').run();
    expect(api.lines()).toEqual(['POST /r1/own']);
  });

  test('a line break in a header sends nothing, so the step is not done', async () => {
    const api = await serve();
    const report = await posting({ url: api.url, headers: { 'X-Note': '{note}' } }).run({ note: 'a\r\nX-Admin: 1' });
    expect({ error: report.failure.error, stepStatus: statuses(report).a, requests: api.requests }).toEqual({
      error: 'Saga.InvalidRequest',
      stepStatus: 'not-done',
      requests: [],
    });
  });
});

describe('a secret', () => {
  const holding = (...secrets) => serveAws(scripted(...secrets.map((SecretString) => [200, { SecretString }])));

  test.each([
    ['s3cret-token\n', { authorization: 'Bearer s3cret-token' }],
    ['Token abc', { authorization: 'Token abc' }],
    ['{"username":"a","password":"b"}', { authorization: 'Basic YTpi' }],
    ['{"X-Api-Key":"abc"}', { 'x-api-key': 'abc' }],
  ])('%j travels as %j', async (secret, headers) => {
    const [api, manager] = [await serve(), await holding(secret)];
    await posting({ url: api.url, secret: 'billing/key' }).run();
    expect(JSON.parse(manager.requests[0].body)).toEqual({ SecretId: 'billing/key' });
    expect(api.requests[0].headers).toMatchObject(headers);
  });

  test('is read again after a 401, and stays out of the ledger when the server quotes it', async () => {
    const manager = await holding('old-token', 'new-token');
    const api = await serve(({ headers }, _response, count) => [
      count === 1 ? 401 : 500,
      `bad ${headers.authorization}`,
    ]);
    const trial = posting({ url: api.url, secret: 'key' });
    await trial.run();
    expect(api.requests.map(({ headers }) => headers.authorization.slice(7, 10))).toEqual(['old', 'new', 'new']);
    expect(manager.requests).toHaveLength(2);
    expect(JSON.stringify((await (await trial.find()).ledger.read()).facts)).not.toContain('-token');
  });

  test('that is missing does not pass for an error of the target', async () => {
    await serveAws(() => [400, { __type: 'ResourceNotFoundException' }]);
    const api = await serve();
    const report = await posting({ url: api.url, secret: 'key' }, 'rejects: [ResourceNotFoundException]').run();
    expect({ error: report.failure.error, requests: api.requests }).toEqual({
      error: 'Saga.SecretUnavailable',
      requests: [],
    });
  });

  test('follows a redirect within its origin, and no header follows one out of it', async () => {
    await holding('{"X-Api-Key":"abcdef"}');
    const other = await serve(() => [200, { ok: true }]);
    const api = await serve(scripted([302, '', { location: '/next' }], [302, '', { location: other.url }]));
    const http = { method: 'GET', url: api.url, secret: 'key', headers: { 'X-Tenant': 'abcdef' } };
    expect((await posting(http).run()).output).toEqual({ ok: true });
    expect(api.requests[1].headers['x-api-key']).toBe('abcdef');
    expect(JSON.stringify(other.requests[0].headers)).not.toMatch(/abcdef|idempotency/);
  });
});

describe('a write that is redirected', () => {
  const once = 'retry: { attempts: 1 }';

  test('is repeated within its origin after a 307', async () => {
    const api = await serve(scripted([307, '', { location: '/v2' }], [200]));
    expect((await posting({ url: api.url }).run()).outcome).toBe('committed');
    expect(api.requests[1]).toMatchObject({ line: 'POST /v2', body: '{"id":"r1"}' });
  });

  test('does not go to another origin', async () => {
    const other = await serve();
    const api = await serve(() => [307, '', { location: other.url }]);
    expect({
      error: (await posting({ url: api.url }, once).run()).failure.error,
      requestsElsewhere: other.requests,
    }).toEqual({ error: 'Http.307', requestsElsewhere: [] });
  });

  test.each([302, 303])('is not taken for done because the page behind a %i loads', async (status) => {
    const api = await serve(scripted([status, '', { location: '/login' }], [200]));
    expect((await posting({ url: api.url }, once).run()).failure.error).toBe(`Http.${status}`);
  });

  test('in a circle comes to an end', async () => {
    const api = await serve(() => [308, '', { location: '/' }]);
    expect((await posting({ url: api.url }, once).run()).failure.error).toBe('Http.308');
  });
});
