import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonValuesIn } from '../../lib/model/replies';
import { parseOutsideJson } from '../../lib/runtime/core/outside-json';
import { callAws } from '../../lib/targets/aws';
import { project } from '../support/cli';
import { serve, serveAws, trialOf } from './loopback';

const ID = '7300000000000000123';
const JSON_TYPE = { 'content-type': 'application/json' };

test.each([
  ['an HTTP answer', ID, 'http: { url: "URL/bookings" }', '$output.id'],
  ["a function's answer", ID, 'lambda: "arn:aws:lambda:us-east-1:111111111111:function:book"', '$output.id'],
  ['text that is parsed', ID, 'http: { url: "URL/bookings" }', '$parse($output.text).id'],
  ['an answer, joined to text', '1234567890123456', 'http: { url: "URL/bookings" }', "'' & $output.id"],
  ['an answer, written as JSON', '1234567890123456', 'http: { url: "URL/bookings" }', '$parse($string($output)).id'],
])('the undo deletes the booking whose long id came in %s', async (_where, id, book, ref) => {
  const live = new Set();
  const api = await serveAws(({ method, url }) => {
    if (method === 'DELETE') return [live.delete(url.split('/').at(-1)) ? 204 : 404];
    live.add(id);
    return [200, `{"id":${id},"text":"{\\"id\\":${id}}"}`, JSON_TYPE];
  });
  const trial = trialOf(`
actions:
  book: { ${book.replace('URL', api.url)} }
  cancel: { http: { method: DELETE, url: "${api.url}/bookings/{ref}" } }
steps:
  - { id: a, do: book, undo: { do: cancel, with: { ref: "{% ${ref} %}" }, tolerates: [Http.404] } }
  - { id: b, do: make, undo: unmake, rejects: [No] }`);
  trial.faults['make b'] = ['No'];
  const { outcome } = await trial.run();
  expect({ outcome, calls: api.requests.length, live: [...live] }).toEqual({
    outcome: 'rolled-back',
    calls: 2,
    live: [],
  });
});

test("a long id in the command line's input and in a signal's data reaches the service", async () => {
  const api = await serve();
  const { file, ledger } = project(`
actions: { get: { http: { method: GET, url: "${api.url}/{a}/{b}" } } }
steps:
  - { id: go, signal: go }
  - { id: a, do: get, readOnly: true, with: { a: "{% $input.id %}", b: "{% $steps.go %}" } }`);
  await ledger('run', file, '--input', `{"id":${ID}}`);
  await ledger('signal', ID, 'go', '--data', `-${ID}`);
  expect(api.lines()).toEqual([`GET /${ID}/-${ID}`]);
});

test("a model's answer and the SDK's BigInts keep their digits", async () => {
  const sdk = { command: () => ({}), send: async () => ({ Ids: [BigInt(ID), 7n] }) };
  const output = await callAws(
    sdk,
    { service: 'x', operation: 'y' },
    { input: {}, timeoutMs: 1000, ref: { phase: 'find' } },
  );
  expect({ output, answer: jsonValuesIn(`It is {"id": ${ID}}`)[0] }).toEqual({
    output: { Ids: [ID, 7] },
    answer: { id: ID },
  });
});

test('every integer keeps its digits, and all else is read as JSON.parse reads it', () => {
  const keepsDigits = (id, other) => {
    const text = JSON.stringify(other);
    const read = parseOutsideJson(`{"id":0,"__proto__":"${ID}","other":${text},"id":${id}}`);
    expect({ id: String(read.id), keys: Object.keys(read) }).toEqual({
      id: String(id),
      keys: ['id', '__proto__', 'other'],
    });
    expect(JSON.stringify(read.other)).toBe(text);
  };
  fc.assert(fc.property(fc.bigInt({ min: -(2n ** 80n), max: 2n ** 80n }), fc.jsonValue(), keepsDigits), { seed: 1 });
});
