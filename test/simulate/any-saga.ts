import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { SUPPORT } from './sagas';

const sometimes = (arbitrary, oneIn = 4) =>
  fc.oneof({ weight: oneIn - 1, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary });
const maybe = (...values) => sometimes(fc.constantFrom(...values));
const rarely = (...values) => sometimes(fc.constantFrom(...values), 8);

const effect = fc.oneof(
  { weight: 4, arbitrary: fc.constant({ do: 'make', undo: 'unmake' }) },
  fc.constantFrom(
    {
      do: 'make',
      undo: { do: 'unmake', with: { ref: '{% $output.ref %}' }, tolerates: ['Gone'], retry: { attempts: 1 } },
    },
    { do: 'make', undo: 'unmake', idempotent: false },
    { do: 'make', undo: 'unmake', approval: { quorum: 2, remind: '1h', timeout: '3h' } },
    { do: 'make', undo: { choose: ['unmake', 'refund'], default: 'unmake' } },
    { do: 'make', undo: { choose: ['unmake', 'refund'] } },
    { do: 'job', undo: 'dropJob' },
    { do: 'post', undo: 'unmake' },
    { do: 'make', undo: { do: 'unmake', with: { nonce: '{% $uuid() %}' } } },
    { do: 'make', undo: 'make', idempotent: false },
  ),
  fc.constantFrom(
    { do: 'post', undo: { do: 'drop', with: { ref: '{% $undoing.key %}' }, tolerates: ['Http.404'] } },
    { do: 'post', undo: { do: 'drop', with: { ref: '{% $output.id %}' }, tolerates: ['Http.404'] } },
    { do: 'post', undo: { do: 'drop', with: { ref: 'all', key: '{% $undoing.key %}' } } },
    { do: 'post', undo: { do: 'void', with: { order: '{% $output.id %}' }, tolerates: ['Http.400'] } },
  ),
  fc.constantFrom(
    { do: 'look', readOnly: true },
    { do: 'look', readOnly: true, until: '{% $output.ready %}', every: '1m', maxPolls: 3 },
  ),
  fc.constantFrom(
    { do: 'send', irreversible: 'It was read' },
    { do: 'send', irreversible: 'It was read', mitigate: 'send', approval: { waived: 'Routine' } },
    { do: 'send', irreversible: 'It was read', mitigate: 'apologise', approval: { waived: 'Routine' } },
    {
      do: 'send',
      irreversible: 'It was read',
      mitigate: 'apologise',
      approval: { when: '{% $input.amount > $vars.limit %}' },
    },
  ),
);

const settings = fc.record({
  rejects: sometimes(fc.constantFrom(['Declined'], ['Declined', 'Http.409']), 3),
  residue: maybe('A fee stays'),
  settle: maybe('2m'),
  timeout: rarely('2s', '5m'),
  retry: maybe({ attempts: 1 }, { attempts: 2, interval: '30s', jitter: true }),
  check: maybe('{% $output.amount <= 100 %}'),
  find: sometimes(
    fc.constantFrom(
      'look',
      { do: 'look', retry: { attempts: 1 } },
      { do: 'search', with: { ref: '{% $key %}' }, output: '{% $output.data[0] %}', tolerates: ['Http.404'] },
    ),
    2,
  ),
});

const action = fc.tuple(effect, settings).map(([own, more]) => ({
  ...own,
  ...more,
  residue: own.undo && more.residue,
  find: own.readOnly ? undefined : more.find,
}));

const tool = fc
  .tuple(action, rarely('always'))
  .map(([{ until: _until, every: _every, maxPolls: _maxPolls, ...own }, planBefore]) => ({
    ...own,
    maxCalls: 2,
    planBefore: own.undo && planBefore,
  }));

const { step: anyStep } = fc.letrec((tie) => {
  const some = fc.array(tie('step'), { minLength: 1, maxLength: 3 });
  const rule = fc.record({
    errors: sometimes(fc.constantFrom(['Declined'], ['Busy'], ['Saga.Rejected', 'Saga.Timeout']), 3),
    notify: rarely(true),
    then: fc.oneof(fc.constantFrom('skip', 'escalate', 'rollback'), fc.record({ fallback: action })),
  });
  const body = fc.oneof(
    { maxDepth: 2, depthIdentifier: 'block' },
    { weight: 6, arbitrary: action },
    fc.constantFrom({ wait: '10m' }, { signal: 'paid', timeout: '1h' }),
    fc.record({ steps: some, critical: fc.constantFrom(false, undefined) }),
    fc.record({ parallel: fc.array(tie('step'), { minLength: 2, maxLength: 3 }) }),
    fc.record({
      forEach: fc.constant('{% $input.items %}'),
      concurrency: fc.constantFrom(1, 2),
      maxItems: fc.constant(2),
      steps: some,
    }),
    fc.record({ child: some, limit: fc.constantFrom(100, 10_000) }),
    fc.record({
      agent: fc.record({ tools: fc.uniqueArray(tool, { minLength: 1, maxLength: 3, selector: (each) => each.do }) }),
    }),
  );
  const options = fc.record({
    onError: sometimes(fc.array(rule, { minLength: 1, maxLength: 1 }), 3),
    readsEarlier: rarely(true),
    usesEarlier: maybe(true),
    supersedesEarlier: sometimes(fc.constant(true), 2),
  });
  return { step: fc.tuple(body, options).map(([own, more]) => ({ ...own, ...more })) };
});

/** Few steps with many settings, so that those which bear on each other meet. */
const tangledStep = fc
  .record({
    own: action,
    check: maybe('{% $output.amount <= 100 %}'),
    supersedesEarlier: fc.boolean(),
    usesEarlier: fc.boolean(),
    then: fc.oneof(fc.constantFrom(undefined, 'escalate', 'escalate', 'skip'), fc.record({ fallback: action })),
  })
  .map(({ own, then, ...more }) => ({ ...own, ...more, onError: then && [{ then }] }));
const tangled = fc.array(tangledStep, { minLength: 2, maxLength: 3 });
const tangledSteps = fc.oneof(
  tangled,
  fc.tuple(fc.record({ steps: tangled, critical: fc.constant(false) }), tangledStep),
  fc.tuple(
    fc.record({ child: tangled, limit: fc.constant(10_000) }),
    fc.record({ child: tangled, limit: fc.constant(100) }),
  ),
);

/** Sagas over the whole language, before their steps have ids. Some do not pass `check`. */
export const anySaga = fc.record({
  steps: fc.oneof(fc.array(anyStep, { minLength: 1, maxLength: 4 }), tangledSteps),
  pivot: sometimes(fc.record({ at: fc.nat(2), fallback: maybe({ do: 'make' }), last: maybe({ do: 'make' }) }), 3),
  deadline: maybe('90s', '2h'),
  rto: maybe('2h'),
  risk: fc.constantFrom('low', 'high'),
  sensitive: rarely(['secret']),
  planner: maybe({ model: 'm' }, { model: 'm', when: 'needed', onFailure: 'halt' }),
  rollback: fc.record({
    order: maybe('parallel'),
    onUndoFailure: maybe('continue'),
    approval: rarely('always'),
    verify: rarely('look'),
  }),
});

const HEADER = {
  handlers: join(SUPPORT, 'handlers.mjs'),
  actions: {
    unmake: { input: { type: 'object' } },
    refund: { input: { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] } },
    make: { input: { type: 'object' } },
    send: { input: { type: 'object' } },
    look: { input: { type: 'object' } },
    job: { queue: 'jobs', heartbeat: '1s', input: { type: 'object' } },
    dropJob: { queue: 'jobs' },
    post: { http: { url: 'https://example.com/orders' }, input: { type: 'object' } },
    drop: { http: { method: 'DELETE', url: 'https://example.com/orders/{ref}' } },
    search: { http: { method: 'GET', url: 'https://example.com/orders' } },
    void: { http: { url: 'https://example.com/voids' } },
  },
};

/** Every file has a var and a group of the same names. The root declares them only if it needs them, as it overrides. */
const namesOf = (file, limit) => ({
  vars: { limit },
  approvers: { [file === 'root' ? 'leads' : 'ops']: [`a@${file}.example.com`, `b@${file}.example.com`] },
  escalation: { to: file === 'root' ? 'leads' : 'ops' },
});

/** Gives a generated saga its ids and references, and writes its child sagas into `directory`. */
export function written({ steps, pivot, ...top }, directory) {
  let count = 0;
  const hasPlanner = top.planner !== undefined;
  function named({ readsEarlier, usesEarlier, supersedesEarlier, child, limit, ...step }, earlier) {
    const id = `s${++count}`;
    if (readsEarlier && earlier) step.when = `{% $exists($steps.${earlier.id}) %}`;
    const inner = earlier?.forEach ? earlier : (earlier?.steps?.[0] ?? earlier);
    if (usesEarlier && step.do && inner?.undo) step.with = { ref: `{% $steps.${inner.id}.ref %}` };
    if (supersedesEarlier && step.undo && earlier?.undo) step.supersedes = earlier.id;
    if (step.undo?.choose && !hasPlanner) step.undo = 'refund';
    if (step.agent) step.agent = { ...step.agent, goal: 'Settle it', model: 'm', maxTurns: 3 };
    if (child) {
      writeFileSync(
        join(directory, `${id}.yaml`),
        stringify({
          saga: id,
          ...HEADER,
          ...namesOf(id, limit),
          risk: top.risk,
          planner: top.planner,
          steps: inTurn(child),
        }),
      );
      step.saga = `./${id}.yaml`;
      step.with = '{% $input %}';
    }
    step.steps &&= inTurn(step.steps);
    step.parallel &&= step.parallel.map((branch) => named(branch));
    step.onError &&= (step.wait ? undefined : step.onError)?.map((rule) => ({
      ...rule,
      then: thenOf(rule.then, step),
    }));
    return { id, ...step };
  }
  function thenOf(then, step) {
    if (then.fallback) return { fallback: named(then.fallback) };
    return then === 'escalate' && !step.do ? 'skip' : then;
  }
  function inTurn(list) {
    const done = [];
    for (const step of list) done.push(named(step, done.at(-1)));
    return done;
  }
  const root = inTurn(steps);
  const turn = root[pivot?.at];
  if (turn?.do && !turn.readOnly) {
    Object.assign(turn, { pivot: true, rejects: ['Declined'] });
    if (pivot.fallback) turn.onError = [{ errors: ['Declined'], then: { fallback: named(pivot.fallback) } }];
    if (pivot.last) root.push(named(pivot.last));
  }
  const { vars, ...people } = namesOf('root', 100);
  const own = JSON.stringify(root).includes('$vars') ? { vars, ...people } : people;
  return JSON.parse(
    JSON.stringify({ saga: 'generated', key: '{% $input.id %}', ...HEADER, ...own, ...top, steps: root }),
  );
}
