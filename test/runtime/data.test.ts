import { describe, expect, it } from 'vitest';
import { THREE } from '../support/sagas';
import { Trial } from '../support/trial';

const bytes = (count) => (land) => ({ ...land(), text: 'x'.repeat(count) });

describe('a business key', () => {
  it('started twice, together and after the end, has one set of effects', async () => {
    const trial = new Trial(THREE);
    const together = [trial.start(), trial.start()];
    await trial.settle();
    const after = trial.start();
    expect({ outcome: (await trial.settle()).outcome, callCount: trial.log.length }).toEqual({
      outcome: 'committed',
      callCount: 3,
    });
    expect([...together, after].map(({ data }) => data.error)).toEqual([undefined, 'Saga.Duplicate', 'Saga.Duplicate']);
  });

  it('with another input is a conflict, but not with its fields in another order', async () => {
    const trial = new Trial(THREE);
    await trial.run({ x: 1, y: 2 });
    const others = [trial.start({ y: 2, x: 1 }), trial.start({ x: 2 })];
    await trial.settle();
    expect(others.map(({ data }) => data.error)).toEqual(['Saga.Duplicate', 'Saga.KeyConflict']);
  });

  it.each([[null], [''], ['x'.repeat(257)], [{}]])('that is %j starts nothing', async (id) => {
    const trial = new Trial(THREE);
    const { data } = trial.start({ id });
    await trial.clock.run();
    expect({ error: data.error, calls: trial.calls }).toEqual({ error: 'Saga.InvalidInput', calls: [] });
  });
});

describe('large outputs', () => {
  it('near the limit, and together far past it, reach the step that reads them', async () => {
    const trial = new Trial(`output: "{% $length($steps.a.text & $steps.b.text & $steps.c.text) %}"${THREE}`);
    trial.faults = { 'make a': [bytes(250_000)], 'make b': [bytes(250_000)], 'make c': [bytes(250_000)] };
    expect(await trial.run({ big: 'y'.repeat(5000) })).toMatchObject({ outcome: 'committed', output: 750_000 });
  });

  it.each([
    ['too large', bytes(300_000), 'Saga.OutputTooLarge'],
    ['not JSON', (land) => [land(), 1n], 'Saga.InvalidOutput'],
  ])('that are %s fail their step, which is done and so is undone', async (_, fault, error) => {
    const trial = new Trial(THREE);
    trial.faults = { 'make b': [fault] };
    expect({
      error: (await trial.run()).failure.error,
      undos: trial.calls.slice(2),
      undoingStatus: trial.log[2].undoing.status,
    }).toEqual({ error, undos: ['unmake b', 'unmake a'], undoingStatus: 'done' });
  });

  it('in a loop never reach its join', async () => {
    const trial = new Trial(
      '{ output: "{% $count($steps.l.a.text) %}", steps: [{ id: l, forEach: "{% $input.items %}", steps: [{ id: a, do: make, undo: unmake }] }] }',
    );
    trial.faults = new Proxy({}, { get: () => [bytes(15_000)] });
    expect(await trial.run({ items: Array(40).fill('z'.repeat(5000)) })).toMatchObject({
      outcome: 'committed',
      output: 40,
    });
  });
});

describe("users' text", () => {
  it('stays text: in an input, an output, an error and the spec', async () => {
    const text = `{% $states.input %} ' " \\ %} \u0024{x}`;
    const trial = new Trial(
      `steps: [{ id: l, forEach: "{% $input.text %}", steps: [{ id: a, do: make, undo: unmake, description: ${JSON.stringify(text)} }] }]`,
    );
    trial.faults = { 'make l[0].a': [() => Promise.reject(new Error(text))] };
    expect({ message: (await trial.run({ text })).failure.message, input: trial.log[0].input }).toEqual({
      message: text,
      input: text,
    });
    expect(JSON.stringify(trial.saga.definition)).not.toContain('{x}');
  });

  it.each(['constructor', '__proto__', 'Open', 'Close', '007'])('may name a step %s', async (id) => {
    const trial = new Trial(
      `{ output: "{% $steps.\`${id}\`.ref %}", steps: [{ id: "${id}", do: make, undo: unmake }] }`,
    );
    expect(await trial.run()).toMatchObject({ outcome: 'committed', output: `ref-${id}` });
  });
});

describe('logs', () => {
  it('carry the run, the step and the correlation id', async () => {
    const entries = [];
    const trial = new Trial(THREE, { log: (entry) => entries.push(entry) });
    trial.deployment.start({ $saga: { correlationId: 'trace-9' }, input: { id: 'r1' } });
    await trial.settle();
    expect(entries.map(({ run, step, correlationId }) => ({ run, step, correlationId }))).toEqual(
      [undefined, 'a', 'b', 'c', undefined].map((step) => ({ run: 'r1', step, correlationId: 'trace-9' })),
    );
  });
});
