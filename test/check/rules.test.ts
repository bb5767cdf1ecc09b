import { existsSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { checkSaga } from '../../lib/check/check';
import { RULES } from '../../lib/check/rules';
import { invalidSilence, LOADING_RULES, unusedSilence } from '../../lib/check/silences';
import { limitsOf, worstRollback } from '../../lib/check/worst-case';
import { compileSaga } from '../../lib/compile/compile';
import { Trial } from '../support/trial';

const ROOT = join(__dirname, '../..');
const header = { saga: 'trial', handlers: join(ROOT, 'test/support/handlers.mjs'), key: '{% $input.id %}' };
const specOf = (yaml) => ({ ...header, ...parse(`{ ${yaml} }`) });
const check = (yaml) => checkSaga(specOf(yaml)).diagnostics;
const found = (yaml, rule) => check(yaml).filter((each) => each.rule === rule);

const A = '{ id: a, do: make, undo: unmake }';
const a = (more) => `{ id: a, do: make, undo: unmake, ${more} }`;
const mail = (more = '') => `{ id: mail, do: send, irreversible: It was read, ${more} }`;
const OPS = 'approvers: { ops: [ops@example.com] }, escalation: { to: ops }';
const PIVOT = mail('pivot: true');
const undoWith = (fields) => `steps: [{ id: a, do: make, undo: { do: unmake, with: { ${fields} } } }]`;
const loop = (more, body = A) => `{ id: each, forEach: "{% $input.items %}", steps: [${body}], ${more} }`;
const searching = (method, more) =>
  `actions: { search: { http: { ${method} url: "https://example.com/search" } } }, steps: [${a(`find: { do: search, ${more} }`)}]`;
const SNS = 'actions: { post: { aws: "sns:publish", resources: ["*"] } }';
/** A step that books over HTTP, and an action `cancel` for its undo. */
const booking = (cancel, effect) =>
  `actions: { book: { http: { method: PUT, url: "https://example.com/bookings/{id}" } }, cancel: { http: { ${cancel} } } },
   steps: [{ id: a, do: book, ${effect} }]`;
const POST = 'url: "https://example.com/refunds"';
const keyInUrl = (method, path) => `method: ${method}, url: "{% 'https://example.com/${path}' & $key %}"`;
const cancelWith = (fields, more = '') => `undo: { do: cancel, with: { ${fields} }, ${more} }`;
const tool = (undo) =>
  `risk: low, steps: [{ id: g, agent: { model: m, goal: Help, tools: [{ do: make, undo: ${undo} }] } }]`;
const capture = (more = '') => `{ id: b, do: make, undo: refund, supersedes: a, rejects: [Expired], ${more} }`;
const pivotWith = (fallback) => mail(`pivot: true, onError: [{ then: { fallback: ${fallback} } }]`);
const [BY_KEY, BY_OUTPUT, BY_OWN_KEY] = ['$undoing.key', '$output.id', '$key'].map((read) => `ref: "{% ${read} %}"`);

const TAKES = `actions: { make: {
  input: { type: object, required: [cents], additionalProperties: false, properties: { cents: { type: integer }, plan: { enum: [pro] } } },
  output: { type: object, properties: { lines: { type: array, items: { properties: { sku: {} } } } } } } },
  input: { properties: { id: { type: string }, total: { type: number } } }`;
const sending = (fields, more = '') => `${TAKES}, steps: [${a(`with: { ${fields} }, ${more}`)}]`;
const listing = (target, names) => `actions: { make: { ${target} } }, steps: [${a(`rejects: [${names}]`)}]`;
const WEB = 'http: { url: "https://example.com/"';

/** By rule: what is wrong, a saga that trips it, and a near miss. */
const CASES = {
  'schema-mismatch': [
    ['a required field', sending('plan: pro'), sending('cents: 1')],
    ['a stray field', sending('cents: 1, plam: pro'), sending('cents: 1, plan: pro')],
    ['a literal of another type', sending('cents: "1"'), sending('cents: "{% 1 + 1 %}"')],
    ['a value that is not listed', sending('cents: 1, plan: free'), sending('cents: 1, plan: "{% $input.id %}"')],
    ['a reference of another type', sending('cents: "{% $input.id %}"'), sending('cents: "{% $input.total %}"')],
    [
      "a field that the saga's input lacks",
      sending('cents: "{% $input.totl %}"'),
      sending('cents: "{% $input.total-1 %}"'),
    ],
    [
      'a field that an output lacks',
      sending('cents: 1', 'check: "{% $count($output.lines.skew) > 0 %}"'),
      sending('cents: 1', 'check: "{% $count($output.lines.sku) > 0 %}"'),
    ],
  ],
  'callback-not-sent': [
    [
      'a step',
      listing(`${WEB} }, callback: {}`, ''),
      listing(`${WEB}, headers: { x-notify: "{% $callback %}" } }, callback: {}`, ''),
    ],
    [
      'an undo',
      `actions: { unmake: { ${WEB} }, callback: {} } }, steps: [${A}]`,
      `actions: { unmake: { callback: {} } }, steps: [${A}]`,
    ],
  ],
  'impossible-error': [
    [
      "a body's code with nothing to read it",
      listing(`${WEB} }`, 'card_declined'),
      listing(`${WEB}, error: "{% $body.code %}" }`, 'card_declined'),
    ],
    ['a bare status', listing(`${WEB} }`, '"402"'), listing(`${WEB} }`, 'Http.402, ECONNREFUSED')],
    ['a wildcard', listing('', 'States.ALL'), listing('', 'Http.402')],
    ['a status from AWS', listing('aws: "s3:putObject"', 'Http.404'), listing('aws: "s3:putObject"', 'NoSuchBucket')],
    [
      "Step Functions' prefix",
      listing('aws: "s3:putObject"', 'S3.NoSuchBucket'),
      listing(`${WEB} }, callback: {}`, 'BadFile'),
    ],
  ],
  'irreversible-too-early': [
    ['a later step', `steps: [${mail()}, ${A}]`, `steps: [${A}, ${mail()}]`],
    ['no mitigation', `steps: [${mail()}, ${A}]`, `steps: [${mail('mitigate: apologise')}, ${A}]`],
    ['no pivot', `steps: [${mail()}, ${A}]`, `steps: [${PIVOT}, ${A}]`],
    [
      'a rule for only some errors',
      `steps: [${mail()}, ${a('onError: [{ errors: [X], then: skip }]')}]`,
      `steps: [${mail()}, ${a('critical: false')}]`,
    ],
    [
      'a gate that can be refused',
      `steps: [${mail()}, ${a('critical: false, approval: {}')}]`,
      `steps: [${mail()}, { id: w, wait: 1m }]`,
    ],
    [
      'a sibling branch',
      `steps: [{ id: p, parallel: [${A}, ${mail()}] }]`,
      `steps: [{ id: p, steps: [${A}, ${mail()}] }]`,
    ],
    ['a later item', `steps: [${loop('', mail())}]`, `steps: [${loop('maxItems: 1', mail())}]`],
    [
      "an agent's tool",
      `risk: low, steps: [{ id: g, agent: { model: m, goal: Help, tools: [{ do: send, irreversible: Read }] } }, ${A}]`,
      `risk: low, steps: [${A}, { id: g, agent: { model: m, goal: Help, tools: [{ do: send, irreversible: Read }] } }]`,
    ],
  ],
  'no-find': [
    [
      'an undo that needs the output',
      undoWith('ref: "{% $output.ref %}"'),
      `steps: [{ id: a, do: make, find: seek, undo: { do: unmake, with: "{% $output %}" } }]`,
    ],
    ['a step that ignores keys', `steps: [${a('idempotent: false')}]`, `steps: [${A}]`],
    ['an irreversible step', `steps: [${mail()}]`, `steps: [${mail('find: seek')}]`],
  ],
  'unfit-find': [
    [
      'one that has an effect elsewhere',
      `steps: [${a('find: send')}, ${mail()}]`,
      `steps: [${a('find: look')}, { id: b, do: look, readOnly: true }]`,
    ],
    ['the default method', searching('', 'tolerates: [Http.404]'), searching('method: POST,', 'tolerates: [Http.404]')],
    [
      'one that can never miss',
      searching('method: GET,', ''),
      searching('method: GET,', 'output: "{% $output.data[0] %}"'),
    ],
    [
      'an output that ignores the answer',
      searching('method: GET,', 'output: { id: 1 }'),
      searching('method: GET,', 'tolerates: [Http.404]'),
    ],
  ],
  'undo-needs-output': [
    [
      'a step with no find',
      undoWith('ref: "{% $output.ref %}"'),
      `steps: [{ id: a, do: make, find: seek, undo: { do: unmake, with: "{% $output %}" } }]`,
    ],
    ['$output', undoWith('ref: "{% $output.ref %}"'), undoWith('ref: "{% $output.ref %}", key: "{% $undoing.key %}"')],
    ['its own step', undoWith('ref: "{% $steps.a.ref %}"'), undoWith('ref: "{% $input.output %}"')],
    ['$undoing.output', undoWith('ref: "{% $undoing.output.ref %}"'), undoWith('all: "{% $undoing %}"')],
    [
      'a tolerated error, even with the key beside it',
      booking(POST, cancelWith(`${BY_OUTPUT}, note: "{% $undoing.key %}"`, 'tolerates: [Http.400]')),
      booking(POST, cancelWith('ref: "{% $output ? $output.id : $undoing.key %}"', 'tolerates: [Http.400]')),
    ],
    [
      'a part of the URL',
      booking('url: "https://example.com/{ref}"', cancelWith(`${BY_OUTPUT}, key: "{% $undoing.key %}"`)),
      booking('url: "https://example.com/{key}"', cancelWith(`${BY_OUTPUT}, key: "{% $undoing.key %}"`)),
    ],
    [
      'a mitigation',
      `steps: [${mail(`mitigate: { do: apologise, with: { ${BY_OUTPUT} } }`)}]`,
      `steps: [${mail(`mitigate: { do: apologise, with: { ${BY_KEY} } }`)}]`,
    ],
    ['a tool', tool(`{ do: unmake, with: { ${BY_OUTPUT} } }`), tool(`{ do: unmake, with: { ${BY_KEY} } }`)],
  ],
  'undo-own-key': [
    ['a with', undoWith(`${BY_OWN_KEY}, who: "{% $input.who %}"`), undoWith(`id: "{% $key %}", ${BY_KEY}`)],
    [
      'a URL',
      booking(keyInUrl('DELETE', 'bookings/'), 'undo: cancel'),
      booking(keyInUrl('DELETE', 'bookings/{id}?requestId='), 'undo: cancel'),
    ],
    [
      'a URL that is acted on, whatever the body says',
      booking(keyInUrl('PATCH', 'bookings/'), cancelWith(BY_KEY)),
      booking(keyInUrl('PUT', 'refunds/'), cancelWith('order: "{% $input.id %}"')),
    ],
    [
      'a header',
      booking(`${POST}, headers: { Booking: "{% $key %}" }`, 'undo: cancel'),
      booking(`${POST}, headers: { X-Request-Id: "{% $key %}" }`, 'undo: cancel'),
    ],
    [
      'a token with nothing beside it',
      booking(POST, cancelWith('idempotencyKey: "{% $key %}"')),
      booking(POST, cancelWith('idempotencyKey: "{% $key %}", order: "{% $input.id %}"')),
    ],
    [
      'a mitigation',
      `steps: [${mail(`mitigate: { do: apologise, with: { ${BY_OWN_KEY} } }`)}]`,
      `steps: [${mail(`with: { ${BY_OWN_KEY} }, mitigate: apologise`)}]`,
    ],
    ['a tool', tool(`{ do: unmake, with: { ${BY_OWN_KEY} } }`), tool(`{ do: unmake, with: { ${BY_KEY} } }`)],
  ],
  'supersedes-rolls-back': [
    [
      'a skip after an unknown attempt',
      `steps: [${A}, ${capture('critical: false')}]`,
      `steps: [${A}, ${capture('onError: [{ errors: [Expired], then: skip }]')}]`,
    ],
    [
      'a fallback after a check',
      `steps: [${A}, ${capture('check: false, onError: [{ errors: [Saga.CheckFailed], then: { fallback: { id: w, wait: 1s } } }]')}]`,
      `steps: [${A}, ${capture('check: false')}]`,
    ],
    [
      'a block that can be skipped',
      `steps: [${A}, { id: g, critical: false, steps: [${capture()}] }]`,
      `steps: [{ id: g, critical: false, steps: [${A}, ${capture()}] }]`,
    ],
  ],
  'unfit-undo': [
    ['an irreversible action', `steps: [{ id: a, do: make, undo: send }, ${mail()}]`, `steps: [${A}, ${mail()}]`],
    [
      'a read-only action',
      'steps: [{ id: a, do: make, undo: look }, { id: b, do: look, readOnly: true }]',
      `steps: [${A}, { id: b, do: look, readOnly: true }]`,
    ],
    [
      'a GET',
      `actions: { unmake: { http: { method: GET, url: "https://example.com" } } }, steps: [${A}]`,
      `actions: { unmake: { http: { method: DELETE, url: "https://example.com" } } }, steps: [${A}]`,
    ],
    [
      'the step again',
      'steps: [{ id: a, do: make, undo: make }]',
      'steps: [{ id: a, do: make, undo: { do: make, with: { by: -1 } } }]',
    ],
    [
      "the step's request under another name",
      booking('method: PATCH, url: "https://example.com/bookings/{id}"', 'undo: cancel'),
      booking('method: DELETE, url: "https://example.com/bookings/{id}"', 'undo: cancel'),
    ],
    [
      "a mitigation that repeats the step's request",
      booking(POST, 'irreversible: Gone, mitigate: book'),
      booking(POST, 'irreversible: Gone, mitigate: cancel'),
    ],
    [
      "a copy of the step's with",
      booking(POST, 'with: { id: 1 }, undo: { do: book, with: { id: 1 } }'),
      booking(POST, 'with: { id: 1 }, undo: { do: book, with: { id: 1, seats: 0 } }'),
    ],
    ['a default choice', tool('{ choose: [make, unmake], default: make }'), tool('{ choose: [make, unmake] }')],
  ],
  'critical-without-retry': [
    ['a critical step', `steps: [${a('critical: true, retry: { attempts: 1 }')}]`, `steps: [${a('critical: true')}]`],
    [
      'a risky saga',
      `risk: high, defaults: { retry: { attempts: 1 } }, steps: [${A}]`,
      `defaults: { retry: { attempts: 1 } }, steps: [${A}]`,
    ],
  ],
  'critical-without-escalation': [
    ['a critical step', `steps: [${a('critical: true')}]`, `${OPS}, steps: [${a('critical: true')}]`],
    ['a risky saga', `risk: critical, steps: [${A}]`, `risk: medium, steps: [${A}]`],
  ],
  'unsafe-retry': [
    [
      'an undo that ignores keys',
      'steps: [{ id: a, do: make, undo: { do: unmake, idempotent: false, retry: { attempts: 5 } } }]',
      'steps: [{ id: a, do: make, undo: { do: unmake, idempotent: false } }]',
    ],
    [
      'a mitigation that repeats',
      `${SNS}, steps: [${mail('mitigate: post')}]`,
      `${SNS}, steps: [${mail('mitigate: { do: post, idempotent: false }')}]`,
    ],
    [
      'a stated retry',
      `steps: [${a('idempotent: false, retry: { attempts: 5 }')}]`,
      `steps: [${a('idempotent: false')}]`,
    ],
    [
      'a rule',
      `steps: [${mail('onError: [{ errors: [Busy], retry: { attempts: 5 } }]')}]`,
      `steps: [${mail('rejects: [Busy], onError: [{ errors: [Busy], retry: { attempts: 5 } }]')}]`,
    ],
    [
      'a call that repeats',
      `${SNS}, steps: [{ id: a, do: post, undo: unmake }]`,
      `${SNS}, steps: [{ id: a, do: post, undo: unmake, with: { MessageDeduplicationId: "{% $key %}" } }]`,
    ],
  ],
  'no-rejects': [
    ['a step', `steps: [${A}]`, `steps: [${a('rejects: []')}]`],
    ['an action', `actions: { make: {} }, steps: [${A}]`, `actions: { make: { rejects: [Full] } }, steps: [${A}]`],
  ],
  'no-business-key': [
    ['a random key', `key: "{% $uuid() %}", steps: [${A}]`, `key: "{% $input.uuid %}", steps: [${A}]`],
  ],
  'nobody-to-ask': [
    ['a gate', `steps: [${mail()}]`, `${OPS}, steps: [${mail()}]`],
    [
      'a quorum',
      `${OPS}, steps: [${mail('approval: { quorum: 2 }')}]`,
      `${OPS}, steps: [${mail('approval: { quorum: 1 }')}]`,
    ],
    [
      'an escalation',
      `steps: [${a('onError: [{ then: escalate }]')}]`,
      `${OPS}, steps: [${a('onError: [{ then: escalate }]')}]`,
    ],
  ],
  'waived-gate': [
    ['a waiver', `steps: [${mail('approval: { waived: Routine }')}]`, `steps: [${mail()}]`],
    [
      'a condition that is never true',
      `steps: [${mail('approval: { when: false }')}]`,
      `steps: [${mail('approval: { when: "{% $input.sum > 9 %}" }')}]`,
    ],
  ],
  'outlasts-deadline': [
    ['a gate', `deadline: 1h, steps: [${mail()}]`, `deadline: 1h, steps: [${mail('approval: { timeout: 1h }')}]`],
    ['retries', `deadline: 92s, steps: [${A}]`, `deadline: 93s, steps: [${A}]`],
    ['a wait', 'deadline: 1h, steps: [{ id: w, wait: 2h }]', `deadline: 2d, steps: [${PIVOT}, { id: w, wait: 3d }]`],
    [
      'a signal',
      'deadline: 1h, steps: [{ id: s, signal: paid }]',
      'deadline: 1h, steps: [{ id: s, signal: paid, timeout: 5m }]',
    ],
  ],
  'rollback-exceeds-rto': [
    ['one undo', `rto: 132s, steps: [${A}]`, `rto: 133s, steps: [${A}]`],
    ['a loop', `rto: 10m, steps: [${loop('maxItems: 7')}]`, `rto: 10m, steps: [${loop('maxItems: 6')}]`],
    [
      'undos in turn',
      `rto: 3m, steps: [${loop('maxItems: 2')}]`,
      `rto: 3m, rollback: { order: parallel }, steps: [${loop('maxItems: 2')}]`,
    ],
  ],
  'unbounded-loop': [
    ['a forEach', `steps: [${loop('')}]`, `steps: [${loop('maxItems: 9')}]`],
    [
      'an open schema',
      `input: { properties: { items: {} } }, steps: [${loop('')}]`,
      `input: { properties: { items: { maxItems: 9 } } }, steps: [${loop('')}]`,
    ],
    [
      'a poll',
      'steps: [{ id: p, do: look, readOnly: true, until: "{% $output.ok %}" }]',
      'deadline: 1h, steps: [{ id: p, do: look, readOnly: true, until: "{% $output.ok %}" }]',
    ],
  ],
  'no-way-forward': [
    [
      "a refusal after the pivot, unlike one of the pivot's fallback",
      `${OPS}, steps: [${pivotWith(`{ id: g, steps: [${A}, { id: b, do: make, rejects: [Full] }] }`)}]`,
      `${OPS}, steps: [${pivotWith('{ id: b, do: make, rejects: [Full] }')}]`,
    ],
    ['nobody to tell', `steps: [${PIVOT}, { id: b, do: make }]`, `${OPS}, steps: [${PIVOT}, { id: b, do: make }]`],
    [
      'one attempt',
      `${OPS}, steps: [${PIVOT}, { id: b, do: make, retry: { attempts: 1 } }]`,
      `${OPS}, steps: [${PIVOT}, { id: b, do: make, retry: { attempts: 1 }, critical: false }]`,
    ],
    [
      'a refusal',
      `${OPS}, steps: [${PIVOT}, { id: b, do: make, rejects: [Full] }]`,
      `${OPS}, steps: [${PIVOT}, { id: b, do: make, rejects: [Full], onError: [{ errors: [Full], then: skip }] }]`,
    ],
  ],
  'shadowed-rule': [
    [
      'a catch-all',
      `steps: [${a('onError: [{ then: skip }, { errors: [X] }]')}]`,
      `steps: [${a('onError: [{ then: skip }, { errors: [Saga.Rejected] }]')}]`,
    ],
    [
      'a repeated name',
      `steps: [${a('onError: [{ errors: [X] }, { errors: [Y, X] }]')}]`,
      `steps: [${a('onError: [{ errors: [X] }, { errors: [Y] }, {}]')}]`,
    ],
    [
      'critical: false',
      `steps: [${a('critical: false, onError: [{ retry: { attempts: 5 } }]')}]`,
      `steps: [${a('critical: false, onError: [{ errors: [X] }]')}]`,
    ],
  ],
  'unmasked-secret': [
    [
      'a schema',
      `input: { properties: { cardNumber: {} } }, steps: [${A}]`,
      `sensitive: [cardnumber], input: { properties: { cardNumber: {} } }, steps: [${A}]`,
    ],
    [
      'a payload',
      `steps: [${a('with: { api_key: x }')}]`,
      `steps: [${a('with: { secretName: x, ClientToken: y, shipping: z }')}]`,
    ],
    [
      'an expression',
      `steps: [${a('with: { x: "{% $input.card.cvv %}" }')}]`,
      `sensitive: [card], steps: [${a('with: { x: "{% $input.card.cvv %}" }')}]`,
    ],
  ],
  'aws-without-resources': [
    [
      'an AWS call',
      `actions: { make: { aws: "s3:putObject" } }, steps: [${A}]`,
      `actions: { make: { aws: "s3:putObject", resources: ["*"] } }, steps: [${A}]`,
    ],
  ],
  'unused-action': [
    [
      'a declaration',
      `actions: { look: {} }, steps: [${A}]`,
      `actions: { look: {} }, rollback: { verify: look }, steps: [${A}]`,
    ],
  ],
};

describe.each(Object.entries(CASES))('%s', (rule, cases) => {
  it.each(cases)('reports %s, and lets the near miss pass', (_what, trips, passes) => {
    expect(found(trips, rule)).toHaveLength(1);
    expect(found(passes, rule)).toEqual([]);
    expect([...check(trips), ...check(passes)].filter(({ severity }) => severity === 'error')).toEqual([]);
  });
});

it.each([
  ['of a read-only step', '{ id: a, do: look, readOnly: true, find: seek }', 'no effect to find'],
  ["that is the step's own undo", a('find: unmake'), 'also does or undoes this step'],
])('refuses a find %s', (_, step, words) => {
  expect(found(`steps: [${step}]`, 'option-conflict')).toMatchObject([
    { severity: 'error', message: expect.stringContaining(words) },
  ]);
});

it("counts a find's inquiries in the longest rollback", () => {
  const worstMs = (step) => worstRollback(checkSaga(specOf(`steps: [${step}]`)).file).worstMs;
  // One when the step is quiet, and one after its undo.
  expect(worstMs(a('find: { do: seek, timeout: 2s, retry: { attempts: 1 } }')) - worstMs(A)).toBe(4000);
});

it('notes a missing business key, and warns of it in a risky saga', () => {
  const severityAt = (risk) =>
    checkSaga({ ...specOf(`steps: [${A}]`), risk, key: undefined }).diagnostics.find(
      ({ rule }) => rule === 'no-business-key',
    )?.severity;
  expect({ low: severityAt('low'), high: severityAt('high') }).toEqual({ low: 'info', high: 'warning' });
});

it("finds an irreversible step of an included saga ahead of the parent's steps, in its own file", () => {
  const child = join(mkdtempSync(join(tmpdir(), 'saga-rules-')), 'child.yaml');
  writeFileSync(child, stringify(specOf(`steps: [${mail()}]`)));
  const include = `{ id: c, saga: ${JSON.stringify(child)} }`;
  expect(found(`steps: [${include}, ${A}]`, 'irreversible-too-early')).toMatchObject([{ file: child }]);
  expect(found(`steps: [${A}, ${include}]`, 'irreversible-too-early')).toEqual([]);
});

it.each([
  ['url: "{% $input.url %}"', 1],
  ['url: "https://{host}/orders"', 1],
  [`url: "{% 'https://example.com' & $input.path %}"`, 1],
  ['url: "example.com/orders"', 1],
  ['url: "https://example.com", secret: "{% $input.name %}"', 1],
  ['url: "https://example.com/orders/{id}"', 0],
  [`url: "{% $vars.base & '/orders/' & $input.id %}", secret: "{% $vars.base %}"`, 0],
])("lets no run's data choose a request's host or secret: %s", (http, count) => {
  expect(
    found(`vars: { base: x }, actions: { make: { http: { ${http} } } }, steps: [${A}]`, 'invalid-http'),
  ).toHaveLength(count);
});

it.each([
  ['then: escalate', 0],
  ['retry: { attempts: 2 }', 1],
])("lets a person retry an agent, and no rule's own policy: %s", (rule, count) => {
  const agent = `{ id: g, agent: { model: m, goal: Help, tools: [{ do: make, undo: unmake }] }, onError: [{ ${rule} }] }`;
  expect(found(`risk: low, steps: [${agent}]`, 'option-conflict')).toHaveLength(count);
});

it.each([
  ['a step', `steps: [${a('timeout: 1h')}]`],
  ['a choice of undos', 'steps: [{ id: a, do: make, undo: { choose: [unmake], default: unmake, timeout: 1h } }]'],
  ['a find', `steps: [${a('find: { do: seek, timeout: 1h }')}]`],
  ['a verification', `rollback: { verify: [{ do: seek, timeout: 1h }] }, steps: [${A}]`],
])('refuses %s whose timeout no function allows', (_what, yaml) => {
  expect(found(yaml, 'timeout-too-long').map(({ sourceLine }) => sourceLine.trim())).toEqual(['timeout: 1h']);
});

describe('worst cases', () => {
  // An attempt takes 30s, three with their waits 93s, and a step is quiet 40s after it began.
  it.each([
    ['an undo', A, 40 + 93],
    ['an undo before and after settle', a('settle: 1m'), 40 + 60 + 2 * 93],
    ['items that settle side by side', loop('maxItems: 2', a('settle: 1m')), 40 + 60 + 4 * 93],
    [
      'an undo that ignores keys',
      '{ id: a, do: make, settle: 1m, undo: { do: unmake, idempotent: false } }',
      40 + 60 + 30,
    ],
    ['a mitigation', mail('settle: 1m, mitigate: apologise'), 40 + 60 + 93],
    ["a mitigation by the step's own action", mail('mitigate: send'), 40 + 30],
    ['a step with nothing to undo it', mail('settle: 1m'), 40 + 60],
    ["a pivot's slow fallback", `${A}, ${pivotWith('{ id: b, do: make, timeout: 100s }')}`, 110 + 93],
  ])('count %s', (_what, steps, seconds) => {
    expect(worstRollback(checkSaga(specOf(`steps: [${steps}]`)).file).worstMs).toBe(seconds * 1000);
  });

  it('use the same defaults as the compiler', () => {
    const spec = specOf(`steps: [${A}]`);
    const { file } = checkSaga(spec);
    const { call } = compileSaga(spec).manifest.steps[0];
    expect(limitsOf(file, file.steps[0].spec)).toMatchObject({
      attempts: call.retry.attempts,
      timeoutMs: call.timeoutMs,
    });
  });

  it('bound the waits of a rollback whose undos use every attempt', async () => {
    const yaml = `defaults: { timeout: 1s, retry: { attempts: 4, interval: 1m } }, steps: [${A}, { id: b, do: make, undo: unmake, rejects: [No] }]`;
    const trial = new Trial(`{ ${yaml} }`);
    trial.faults = { 'make b': ['No'], 'unmake a': ['Down', 'Down', 'Down', 'ok'] };
    await trial.run();
    const tookMs = trial.log.at(-1).atMs - trial.log[1].atMs;
    expect(tookMs).toBeGreaterThanOrEqual(7 * 60_000);
    expect(tookMs).toBeLessThan(worstRollback(checkSaga(specOf(yaml)).file).worstMs);
  });
});

describe('silence', () => {
  const B = '{ id: b, do: make, undo: unmake }';
  const WHY = 'silence: { no-rejects: It never refuses }';

  it('covers the step, the block or the saga that holds it', () => {
    expect(found(`steps: [${a(WHY)}, ${B}]`, 'no-rejects').map(({ message }) => message[1])).toEqual(['b']);
    expect(check(`steps: [{ id: g, ${WHY}, steps: [${A}, ${B}] }]`)).toEqual([]);
    expect(check(`${WHY}, steps: [${A}, ${B}]`)).toEqual([]);
  });

  it.each(['""', '" "', 'true', 'null'])('needs a reason, which %s is not', (reason) => {
    expect(check(`steps: [${a(`silence: { no-rejects: ${reason} }`)}]`)).toContainEqual(
      expect.objectContaining({ severity: 'error' }),
    );
  });

  it('does not hide an error', () => {
    const rules = check('silence: { missing-undo: Later }, steps: [{ id: a, do: make }]').map(({ rule }) => rule);
    expect(rules).toEqual(['invalid-silence', 'missing-undo']);
  });

  it('is reported when it names no rule, or silences nothing', () => {
    expect(found(`silence: { no-reject: Why }, steps: [${A}]`, 'invalid-silence')[0].message).toContain(
      'Did you mean "no-rejects"?',
    );
    expect(check(`steps: [${a(`rejects: [], ${WHY}`)}]`)).toMatchObject([{ rule: 'unused-silence' }]);
  });
});

it('documents every rule with its severity', () => {
  const docs = readFileSync(join(ROOT, 'docs/rules.md'), 'utf8').replace(/ +/g, ' ');
  const all = [...RULES, invalidSilence, unusedSilence, ...LOADING_RULES.map((id) => ({ id, severity: '' }))];
  expect(all.filter(({ id, severity }) => !docs.includes(`| \`${id}\` | ${severity}`)).map(({ id }) => id)).toEqual([]);
});

it.each(readdirSync(join(ROOT, 'sagas')).filter((name) => existsSync(join(ROOT, 'sagas', name, 'saga.yaml'))))(
  'finds nothing in the example %s',
  (name) => {
    expect(checkSaga(join(ROOT, 'sagas', name, 'saga.yaml')).diagnostics.map(({ message }) => message)).toEqual([]);
  },
);
