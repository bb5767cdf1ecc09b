import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { tryCompile } from '../../lib/compile/compile';
import { Explorer } from '../../lib/simulate/explore';
import { formatScenario } from '../../lib/simulate/faults/scenario';
import { Play } from '../../lib/simulate/play';
import { Prefixes } from '../../lib/simulate/prefixes';
import { seededRandom, shuffled } from '../../lib/simulate/random';
import { runScenario } from '../../lib/simulate/run-scenario';
import { openSetup } from '../../lib/simulate/setup';
import { anySaga, written } from './any-saga';
import { SUPPORT, specOf } from './sagas';

// For a longer search: SAGA_SEED=7 SAGA_SAGAS=200 npx vitest run test/simulate/prefixes
const [seed, numRuns] = [process.env.SAGA_SEED ?? 1, process.env.SAGA_SAGAS ?? 6].map(Number);
const input = { id: 'r1', items: ['x', 'y'], amount: 5000, secret: 'not for logs' };
const PLAIN = `
  steps:
    - { id: a, do: make, undo: unmake, rejects: [Declined] }
    - { id: b, do: make, undo: unmake }`;

/** All that a scenario leaves, with every event at its time. Only encryption and `$uuid()` are by chance. */
function recordOf({ observed, breaches, opportunities }) {
  const { events, effects, executions, report, unfired } = observed;
  return JSON.stringify({ events, effects, executions, report, unfired, breaches, opportunities }, (key, value) =>
    ['definition', 'endpoint', 'sealed'].includes(key) ? undefined : value,
  ).replace(/[\da-f]{8}-[\da-f-]{27}/g, 'a uuid');
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));

/** The plain fields and the sizes of the collections, of a play and of its parts. */
function shapeOf(play) {
  const sizeOf = (value) => (value instanceof Object ? (Array.isArray(value) ? value.length : value.size) : value);
  const { world, trace, store, deployment, targets, invocations } = play;
  return mapValues({ play, world, trace, store, deployment, targets, invocations }, (part) => mapValues(part, sizeOf));
}

/** Plays a random tree of scenarios both ways, and returns how many went on from a checkpoint with how many faults in it. */
async function compared(spec, directory, order, widths) {
  const setup = await openSetup(spec, { directory, input });
  const random = seededRandom(seed);
  const prefixes = new Prefixes();
  const keep = prefixes.keep.bind(prefixes);
  // A field that a copy forgets shows here, whether or not a later fault of this sample depends on it.
  prefixes.keep = (play) => {
    const copy = new Play(setup, play.scenario, play.deployment.ports.scope, false).copyFrom(play);
    expect(shapeOf(copy), formatScenario(play.scenario)).toEqual(shapeOf(play));
    keep(play);
  };
  const resumed = widths.map(() => 0);
  async function visit(faults) {
    const scenario = { faults, order };
    const checkpoint = prefixes.turnTo(scenario);
    if (checkpoint) resumed[checkpoint.injector.firedPrefix]++;
    const whole = await runScenario(setup, scenario, true);
    const [shared, expected] = [await runScenario(setup, scenario, true, prefixes), whole].map(recordOf);
    if (shared !== expected) expect(JSON.parse(shared), formatScenario(scenario)).toEqual(JSON.parse(expected));
    const next = whole.opportunities.flatMap(({ at, visit, kinds }) => kinds.map((kind) => ({ kind, at, visit })));
    for (const fault of shuffled(next, random).slice(0, widths[faults.length] ?? 0)) await visit([...faults, fault]);
  }
  await visit([]).finally(() => setup.close());
  return resumed;
}

test.each([0, 1])(
  'a scenario that goes on from a checkpoint is the same as from the start, in order %i',
  async (order) => {
    const [afterNoFault, afterOne, afterTwo] = await compared(specOf(PLAIN), SUPPORT, order, [12, 4, 3]);
    expect(Math.min(afterNoFault, afterOne, afterTwo)).toBeGreaterThan(5);
  },
  60_000,
);

test('so it is in sagas generated over the whole language', { timeout: numRuns * 20_000 }, async () => {
  const directory = mkdtempSync(join(tmpdir(), 'prefixes-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  let afterAFault = 0;
  const property = fc.asyncProperty(anySaga, fc.nat(1), async (generated, order) => {
    const spec = written(generated, directory);
    fc.pre(tryCompile(spec, { directory }).saga !== undefined);
    afterAFault += (await compared(spec, directory, order, [6, 5]))[1];
  });
  await fc.assert(property, { seed, numRuns, maxSkipsPerRun: 2, endOnFailure: true, includeErrorInReport: true });
  expect(afterAFault).toBeGreaterThan(numRuns);
});

test.each([30, Number.POSITIVE_INFINITY])(
  'a budget of %d has the same pairs stem by stem as in turns',
  async (budget) => {
    const places = [...'abcdefgh'].map((at) => ({ at, visit: 1, kinds: ['error' as const] }));
    async function playedIf(mayEndEarly) {
      const played = [];
      async function play(scenario) {
        played.push(formatScenario(scenario));
        return places.filter(({ at }) => at > scenario.faults.at(-1).at);
      }
      const msLeft = () => Number.POSITIVE_INFINITY;
      await new Explorer({ budget, orders: 0, seed, play, msLeft, mayEndEarly }).explore(places);
      return played;
    }
    const [byStem, inTurns] = [await playedIf(false), await playedIf(true)];
    expect(byStem).not.toEqual(inTurns);
    expect(byStem.toSorted()).toEqual(inTurns.toSorted());
  },
);
