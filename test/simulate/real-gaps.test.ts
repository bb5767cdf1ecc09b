import { describe, expect, test } from 'vitest';
import { formatSimulation } from '../../lib/cli/review/print-simulation';
import { linesOf, simulated } from './sagas';

/** Sound handlers over a table of rows, and a list of other things that a variant may add to. */
async function explored(step, variant, { hasEffects = true, ...options } = {}) {
  const [rows, extras] = [new Map(), []];
  let ids = 0;
  const sound = {
    make: (_input, { key }) => rows.get(key) ?? rows.set(key, { id: `b${++ids}`, ok: true }).get(key),
    unmake: (_input, { undoing }) => rows.delete(undoing.key),
    seek: (_input, { key }) => rows.get(key) ?? null,
    look: () => ({}),
  };
  const actions = { ...sound, ...variant({ ...sound, extras }) };
  if (!step.includes('seek')) delete actions.seek;
  if (!step.includes('unmake')) delete actions.unmake;
  const effects = hasEffects ? () => [...rows.values(), ...extras] : undefined;
  const saga = `steps: [{ id: a, do: make, ${step} }, { id: z, do: look, readOnly: true }]`;
  return simulated(saga, { actions, effects, budget: 40, ...options });
}

const asItIs = () => ({});
const chargesEachTime = ({ unmake, extras }) => ({ unmake: (...call) => unmake(...call) + extras.push('fee') });
const chargesOnce = ({ unmake, extras }) => ({ unmake: (...call) => unmake(...call) && extras.push('fee') });
const mailsEachTime = ({ extras }) => ({ unmake: (_input, { key }) => extras.push(key) });
const mailsOnce = ({ extras }) => ({ unmake: (_input, { key }) => extras.includes(key) || extras.push(key) });
const paysForNothing = ({ unmake, extras }) => ({
  unmake: (input, context) =>
    unmake(input, context) ||
    context.undoing.status !== 'unknown' ||
    extras.includes(context.key) ||
    extras.push(context.key),
});
const writing = (name) => (world) => ({ [name]: (...call) => world.extras.push('log') && world[name](...call) });
const FOUND = 'undo: unmake, find: seek';
const CHECKED = `${FOUND}, check: "{% $output.ok %}"`;

test('a step that debits a balance at each call is found to ignore its key', async () => {
  let balance = 0;
  const { violations } = await simulated('steps: [{ id: a, do: make, irreversible: Paid, idempotent: true }]', {
    actions: { make: () => --balance },
    effects: () => [{ balance }],
    budget: 40,
  });
  expect(violations).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining('make ignores its key') }),
  );
});

describe.each([
  [
    'an undo that adds its residue at each call',
    'undo: unmake, residue: a fee',
    chargesEachTime,
    chargesOnce,
    /^G4 unmake ignores its key/,
  ],
  [
    'a mitigation that acts at each call',
    'irreversible: sent, mitigate: unmake',
    mailsEachTime,
    mailsOnce,
    /^G4 unmake ignores its key/,
  ],
  [
    'an undo that pays for a step that never happened',
    'undo: unmake',
    paysForNothing,
    asItIs,
    /^undo unmake added something for a, which never happened/,
  ],
  ['a read-only step that writes', 'undo: unmake', writing('look'), asItIs, /^real look should only read/],
  ['a find that writes', FOUND, writing('seek'), asItIs, /^real seek should only read/],
  [
    'a find that throws',
    FOUND,
    () => ({ seek: () => Promise.reject(new TypeError('No table')) }),
    asItIs,
    /^real seek failed as the find of a.*TypeError: No table/,
  ],
  [
    'a find whose answer is neither a hit nor a miss',
    FOUND,
    () => ({ seek: () => [] }),
    asItIs,
    /^real seek failed as the find of a.*The answer was \[\]/,
  ],
  [
    'a find that misses a step that passed its check',
    CHECKED,
    () => ({ seek: () => null }),
    asItIs,
    /^real seek does not find a just after make succeeded/,
  ],
])('%s', (_title, step, buggy, sound, message) => {
  test('is caught', async () => {
    expect(linesOf(await explored(step, buggy, { bail: true }))).toContainEqual(expect.stringMatching(message));
  });

  test('has a sound twin that passes', async () => {
    expect(linesOf(await explored(step, sound))).toEqual([]);
  });
});

describe('a step that only its find sees', () => {
  const plain = new Proxy({}, { get: () => (text) => text });
  const options = { hasEffects: false, budget: 20 };
  const answering =
    (answer) =>
    ({ make, seek }) => ({
      make: (...call) => make(...call) && answer(...call),
      seek: (...call) => seek(...call) && answer(...call),
    });

  test('is missed without blame if it declined', async () => {
    expect(linesOf(await explored(CHECKED, () => ({ make: () => ({ ok: false }) }), options))).toEqual([]);
  });

  test('is not called absent because its find always misses', async () => {
    const { violations } = await explored(CHECKED, () => ({ seek: () => null }), { ...options, budget: 1 });
    expect(violations.map(({ invariant }) => invariant)).toEqual(['real']);
  });

  test.each([
    ['no id', () => ({ sent: true })],
    ['an id from its input', ({ id }) => ({ id })],
    ['its key as an id', (_input, { key }) => ({ id: key })],
  ])('is only assumed to honour keys if it answers with %s', async (_title, answer) => {
    const simulation = await explored(FOUND, answering(answer), options);
    expect(simulation.real.assumedKeys).toEqual(['a']);
    expect(formatSimulation(simulation, plain)).toMatch(
      /no violation seen, with 1 step only assumed to honour keys\n.*note It is only assumed that a repeat of a /s,
    );
  });

  test('needs no note if it answers with an id of its own, or once `effects` lists it', async () => {
    const clean = { violations: [], warnings: [], real: { observed: 1, assumedKeys: [] } };
    expect(await explored(FOUND, asItIs, options)).toMatchObject(clean);
    expect(
      await explored(
        FOUND,
        answering(() => ({ sent: true })),
        { budget: 20 },
      ),
    ).toMatchObject(clean);
  });
});
