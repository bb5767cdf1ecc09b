// Small sagas, each with a way to end wrongly that only a world with its own books can show.

const A = '{ id: a, do: make, undo: unmake }';
const LAST = '{ id: last, do: look, readOnly: true, rejects: [Declined] }';
const OPS = 'approvers: { ops: [a@example.com, b@example.com] }, escalation: { to: ops }';

const saga = (steps, ...more) => `{ ${[...more, `steps: [${steps.join(', ')}]`].join(', ')} }`;
export const service = (cancel, book = 'url: "https://example.com/bookings"') =>
  `actions: { book: { http: { ${book} } }, cancel: { http: { ${cancel} } } }`;
const BY_REF = service('method: DELETE, url: "https://example.com/bookings/{ref}"');
const PIVOT = 'id: pay, do: make, pivot: true, rejects: [Declined]';

export const HARD_SAGAS = {
  'a late request': saga([A, LAST]),
  'a silent worker': saga(
    ['{ id: a, do: job, undo: unmake, timeout: 5m, retry: { attempts: 1 } }'],
    'actions: { job: { queue: jobs, heartbeat: 5s } }',
  ),
  'a key in use': saga(
    ['{ id: a, do: book, rejects: [Http.409], undo: { do: cancel, with: { ref: "{% $undoing.key %}" } } }'],
    BY_REF,
  ),
  'included files': saga([
    '{ id: first, saga: ../simulate/included/search.yaml }',
    '{ id: second, saga: ../simulate/included/wire.yaml, with: { amount: 5000 } }',
  ]),
  'a deploy that is reverted': saga([A]),
  'a superseder with a check': saga([
    A,
    '{ id: b, do: make, undo: refund, supersedes: a, check: "{% $output.isTaken %}" }',
  ]),
  'a superseder that can be skipped': saga([A, '{ id: b, do: make, undo: refund, supersedes: a, critical: false }']),
  'a covered residue': saga([
    '{ id: a, do: make, undo: unmake, residue: A fee stays }',
    '{ id: b, do: make, undo: refund, supersedes: a }',
    LAST,
  ]),
  'a covered output': saga([
    `{ id: block, critical: false, steps: [${A}, { id: b, do: make, undo: refund, supersedes: a }, ${LAST}] }`,
    '{ id: use, do: make, undo: unmake, with: { ref: "{% $steps.a.ref %}" } }',
  ]),
  'a random value in an undo': saga([
    '{ id: a, do: make, undo: { do: unmake, with: { nonce: "{% $uuid() %}" } } }',
    LAST,
  ]),
  'an undo that reads its step': saga([
    `{ id: block, critical: false, steps: [{ id: a, do: make, undo: { do: unmake, with: { ref: "{% $steps.a.ref %}" } } }, ${LAST}] }`,
  ]),
  'an undo by an id alone': saga(
    [
      `{ id: a, do: book, undo: { do: cancel, tolerates: [Http.400],
         with: { charge: "{% $output.id %}", note: "{% $undoing.key %}" } } }`,
    ],
    service('url: "https://example.com/refunds"'),
  ),
  'a 64-bit id': saga(
    ['{ id: a, do: book, undo: { do: cancel, with: { ref: "{% $output.id %}" }, tolerates: [Http.404] } }', LAST],
    BY_REF,
  ),
  'a DELETE with fields': saga(
    ['{ id: a, do: book, with: { user: bob }, undo: { do: cancel, with: { users: [bob] } } }', LAST],
    service('method: DELETE, url: "https://example.com/bookings"'),
  ),
  'a mitigation without keys': saga(
    ['{ id: mail, do: send, irreversible: It was read, mitigate: send, approval: { waived: Routine } }', LAST],
    OPS,
  ),
  'a pivot that is refused': saga([A, `{ ${PIVOT}, onError: [{ then: escalate }] }`], OPS, 'deadline: 1h'),
  "a pivot's fallback": saga(
    [A, `{ ${PIVOT}, onError: [{ errors: [Declined], then: { fallback: { id: other, do: make } } }] }`, LAST],
    OPS,
  ),
  'a long Retry-After': saga(['{ id: a, do: make, undo: unmake, critical: false }']),
  'an escalation in a block that can be skipped': saga(
    ['{ id: block, critical: false, steps: [{ id: a, do: make, undo: unmake, onError: [{ then: escalate }] }] }'],
    OPS,
  ),
  'a sensitive key': saga([A], 'sensitive: [card]', 'output: "{% { $input.card: true } %}"'),
  'a quorum': saga(['{ id: ship, do: send, irreversible: It has left, approval: { quorum: 2 } }'], OPS),
};

/** The spec is at fault in these, so no runtime can end them well. */
export const UNSOUND_SAGAS = {
  'an undo by its own key': saga(
    ['{ id: a, do: book, undo: { do: cancel, tolerates: [Http.404] } }', LAST],
    service(
      `method: DELETE, url: "{% 'https://example.com/bookings/' & $key %}"`,
      `method: PUT, url: "{% 'https://example.com/bookings/' & $key %}"`,
    ),
  ),
  'an undo that repeats its step': saga(
    ['{ id: a, do: book, with: { add: 5 }, undo: book }', LAST],
    'actions: { book: { http: { url: "https://example.com/balance" } } }',
  ),
};
