import { simulate, testSaga } from 'cdk-saga/testing';
import { describe, expect, test } from 'vitest';
import { service, UNSOUND_SAGAS } from './hard-sagas';
import { linesOf, SUPPORT, simulated, specOf } from './sagas';

const LAST = '{ id: last, do: look, readOnly: true, rejects: [Declined] }';
const AWS = 'actions: { book: { aws: "s3:putObject" }, cancel: { aws: "s3:deleteObject" } }';
const deleting = (path) => service(`method: DELETE, url: "https://example.com/${path}"`);

async function ending(saga, replay, options) {
  const simulation = await simulated(saga, { replay, ...options });
  const { outcome, effects } = simulation.results[0];
  const { assumedSteps } = simulation.undos;
  const world = simulation.timeline.filter(({ source }) => source === 'world').map(({ text }) => text);
  return { outcome, effects, assumedSteps, world, violations: linesOf(simulation) };
}

describe('an undo that gets no context', () => {
  const undone = (actions, own, undo) =>
    ending(
      `{ ${actions}, steps: [{ id: a, do: book, with: ${own}, undo: { do: cancel, ${undo} } }, ${LAST}] }`,
      'reject@last',
    );

  test.each([
    ["the step's key", deleting('bookings/{ref}'), '{}', 'with: { ref: "{% $undoing.key %}" }'],
    ['an id from the answer', deleting('bookings/{ref}'), '{}', 'with: { ref: "{% $output.booking.id %}" }'],
    ["the step's URL", deleting('bookings'), '{}', 'timeout: 5s'],
    ['a value of the run', AWS, '{ Key: "{% $input.card %}", Body: b }', 'with: { Key: "{% $input.card %}" }'],
    ['a part of the key', AWS, '{}', 'with: { Key: "{% $substring($undoing.key, 0, 12) %}" }'],
  ])('is seen to remove the effect by %s', async (_title, actions, own, undo) => {
    expect(await undone(actions, own, undo)).toMatchObject({ effects: [], assumedSteps: [], violations: [] });
  });

  test.each([
    ['only constants', AWS, '{ Key: a, Body: b }', 'with: { Key: a }'],
    ['its own key as a token', AWS, '{ Key: a }', 'with: { Name: b, ClientToken: "{% $key %}" }'],
    ['a URL that needs a made-up value', deleting('bookings/{ref}'), '{}', 'with: { ref: "{% $output.slot %}" }'],
  ])('is assumed to work if it has %s', async (_title, actions, own, undo) => {
    expect(await undone(actions, own, undo)).toMatchObject({ effects: [], assumedSteps: ['a'], violations: [] });
  });

  test('removes nothing by its own key', async () => {
    expect(await undone(AWS, '{ Key: "{% $key %}", Body: b }', 'with: { Key: "{% $key %}" }')).toMatchObject({
      effects: ['a'],
      violations: expect.arrayContaining([expect.stringMatching(/^undo The undo of a could not run: .*\$undoing.key/)]),
    });
  });

  test('is named in a note where it is assumed to work', async () => {
    const saga = `{ ${AWS}, steps: [{ id: a, do: book, undo: { do: cancel, with: { Key: a } } }, { id: b, do: make, undo: unmake }] }`;
    expect(await simulated(saga, { budget: 60 })).toMatchObject({
      undos: { observed: 1, assumed: 1 },
      warnings: [expect.stringContaining('The undos of a are assumed to work')],
    });
  });

  test.each([
    ['an undo by its own key', /^undo The undo of a could not run: .*\$undoing.key/],
    ['an undo that repeats its step', /^G4 a took effect 2 times/],
  ])('%s is found by exploring, and is among the effects of a test', async (name, message) => {
    expect(linesOf(await simulated(UNSOUND_SAGAS[name], { budget: 40 }))).toContainEqual(
      expect.stringMatching(message),
    );
    const options = { directory: SUPPORT, input: { id: 'r1' }, faults: 'last=Declined' };
    expect((await testSaga(specOf(UNSOUND_SAGAS[name]), options)).effects).toEqual(['a']);
  });
});

describe('a request whose call has failed', () => {
  const ONE = `steps: [{ id: a, do: make, undo: unmake }, ${LAST}]`;

  test.each(['outage-late@a', 'outage@a + lands@request:a#2'])('lands and is undone in %s', async (replay) => {
    expect(await ending(ONE, replay)).toMatchObject({
      outcome: 'rolled-back',
      world: ['a late request for a arrives', 'a takes effect', 'a is gone'],
      violations: [],
    });
  });

  test('makes no second effect beside a later attempt that succeeded', async () => {
    expect(await ending(ONE, 'error-late@a')).toMatchObject({
      outcome: 'committed',
      effects: ['a'],
      world: ['a takes effect', 'a late request for a arrives'],
    });
  });

  test('can arrive after its function has died and its lease has ended', async () => {
    const saga = 'steps: [{ id: a, do: make, undo: unmake, settle: 10m, retry: { attempts: 1 } }]';
    const { timeline } = await simulated(saga, { replay: 'dies@a' });
    expect(timeline.find(({ text }) => text === 'a takes effect').atMs).toBe(629_999);
  });
});

describe('an operator', () => {
  const TWO = `steps: [{ id: a, do: make, undo: unmake }, ${LAST}]`;

  test('removes what is left by hand, and the run is rolled back', async () => {
    expect(await ending(TWO, 'reject@last + outage@a:undo + by-hand@end:needs-attention')).toMatchObject({
      outcome: 'rolled-back',
      effects: [],
      violations: [],
    });
  });

  test('finishes a run that halted past its pivot', async () => {
    const saga = `steps: [{ id: a, do: make, pivot: true }, ${LAST}]`;
    expect(await ending(saga, 'stop@last + finish@end:needs-attention')).toMatchObject({
      outcome: 'committed',
      effects: ['a'],
      violations: [],
    });
  });

  test('may approve a plan that leaves a step to a person, and the undos before it then run', async () => {
    const input = { ticketId: 't1', customerId: 'c1', email: 'a@example.com', message: 'Late' };
    const replay = 'absent@model:help[2].changePlan + throttled@task:Commit';
    const { results, violations } = await simulate(`${SUPPORT}/../../sagas/support-agent/saga.yaml`, { input, replay });
    expect({ ...results[0], violations }).toMatchObject({
      outcome: 'needs-attention',
      effects: ['help[2].changePlan', 'help[3].sendEmail'],
      violations: [],
    });
  });
});
