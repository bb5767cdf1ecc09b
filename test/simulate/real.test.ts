import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { formatSimulation } from '../../lib/cli/review/print-simulation';
import { linesOf, simulated } from './sagas';

const notFound = () => Object.assign(new Error('No such booking'), { name: 'NotFound' });

/** A service with books of its own, and at most one bug. */
function hotel(bug) {
  let [rows, ids] = [[{ id: 'older', key: 'of another guest' }], 0];
  const seek = (key) => rows.find((row) => row.key === key) ?? null;
  return {
    list: () => rows.map(({ id }) => id),
    seek,
    book(key) {
      const known = bug !== 'ignores its key' && seek(key);
      if (!known) rows.push({ id: `b${++ids}`, key: bug === 'keeps no key' ? 'none' : key });
      return { ...(known || rows.at(-1)), requestId: `r${++ids}` };
    },
    cancel(key) {
      if (bug === 'fails on nothing' && !seek(key)) throw notFound();
      if (bug === 'removes everything') rows = [];
      else if (bug === 'removes the latest') rows.pop();
      else if (bug !== 'removes nothing') rows = rows.filter((row) => row.key !== key);
    },
  };
}

async function serve(answer) {
  const server = createServer(answer).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

const HTTP = `
vars: { api: "https://hotel.example.com" }
actions:
  make: { http: { url: "{% $vars.api & '/book' %}" } }
  unmake: { http: { url: "{% $vars.api & '/cancel' %}" } }`;
const SEARCH = `
  look: { http: { method: POST, url: "{% $vars.api & '/seek' %}" } }`;

const sagaOf = (find, undo = 'unmake') => `
steps:
  - { id: a, do: make, undo: ${undo}${find} }
  - { id: b, do: make, undo: ${undo}${find} }`;

const WAYS = {
  handlers(service, hasFind) {
    const actions = {
      make: (_input, { key }) => service.book(key),
      unmake: (_input, { undoing }) => service.cancel(undoing.key),
      ...(hasFind && { look: (_input, { key }) => service.seek(key) }),
    };
    return [sagaOf(hasFind ? ', find: look' : ''), { actions }];
  },
  async 'a loopback service'(service, hasFind) {
    const api = await serve(async (request, response) => {
      const { ref = request.headers['idempotency-key'] } = await json(request);
      try {
        response.end(JSON.stringify({ data: service[request.url.slice(1)](ref) }));
      } catch {
        response.writeHead(404).end();
      }
    });
    const find = ', find: { do: look, with: { ref: "{% $key %}" }, output: "{% $output.data ? $output %}" }';
    const steps = sagaOf(hasFind ? find : '', '{ do: unmake, with: { ref: "{% $undoing.key %}" } }');
    return [HTTP + (hasFind ? SEARCH : '') + steps, { realHandlers: true, vars: { api } }];
  },
};

describe.each(Object.keys(WAYS).flatMap((way) => ['find', 'effects'].map((sight) => [way, sight])))(
  '%s, seen through %s',
  (way, sight) => {
    async function explored(bug, options) {
      const service = hotel(bug);
      const [saga, real] = await WAYS[way](service, sight === 'find');
      const effects = sight === 'effects' ? service.list : undefined;
      return { ...(await simulated(saga, { ...real, effects, budget: 30, ...options })), left: service.list() };
    }

    test('sound code passes with every step observed, and leaves nothing', async () => {
      const simulation = await explored(undefined, { budget: Number(process.env.SAGA_BUDGET ?? 50) });
      expect(linesOf(simulation)).toEqual([]);
      expect(simulation).toMatchObject({ real: { observed: 2, assumed: 0 }, warnings: [], left: ['older'] });
    });

    test.each([
      ['ignores its key', /^G4 make ignores its key/],
      ['removes nothing', /^undo unmake succeeded for \w, and the effect of \w is still there/],
      ['removes everything', /^undo unmake removed the wrong thing: called for b, it removed the effect of a/],
      ['removes the latest', /^undo unmake removed the wrong thing/],
      ['fails on nothing', /^undo unmake failed for \w when it was called a second time: (NotFound|Http.404)/],
      ...(sight === 'find' ? [['keeps no key', /^real look does not find a just after make succeeded/]] : []),
    ])('code that %s is caught', async (bug, message) => {
      expect(linesOf(await explored(bug, { bail: true }))).toContainEqual(expect.stringMatching(message));
    });
  },
);

describe('what cannot be seen', () => {
  const plain = new Proxy({}, { get: () => (text) => text });

  test('handlers that leave every effect behind are reported as assumed, and never as clean', async () => {
    const service = hotel('removes nothing');
    const [saga, real] = WAYS.handlers(service, false);
    const simulation = await simulated(saga, { ...real, budget: 20 });
    expect(service.list().length).toBeGreaterThan(20);
    expect(simulation).toMatchObject({ real: { observed: 0, assumedSteps: ['a', 'b'] }, undos: { observed: 0 } });
    expect(formatSimulation(simulation, plain)).toMatch(
      /^trial: 20 scenarios, no violation seen, with 0 steps observed and 2 only assumed\n.*note What a, b really left/s,
    );
  });

  test('a step that `effects` does not list is assumed', async () => {
    const [saga, real] = WAYS.handlers(hotel('removes nothing'), false);
    expect((await simulated(saga, { ...real, effects: () => [], budget: 10 })).real.assumed).toBe(2);
  });

  test('no request goes to another host, by a URL or by a redirect', async () => {
    const api = await serve((_request, response) =>
      response.writeHead(302, { location: 'https://far.example.com/' }).end(),
    );
    const [origins, real] = [new Set(), fetch];
    vi.stubGlobal('fetch', (url, init) =>
      origins.add(url.origin) && url.origin === api ? real(url, init) : Promise.reject(new Error('Not sent')),
    );
    onTestFinished(() => vi.unstubAllGlobals());
    const saga = `${HTTP}
  look: { http: { method: GET, url: "${api}/moved" } }
steps:
  - { id: a, do: make, undo: { do: unmake, with: { ref: "{% $undoing.key %}" } } }
  - { id: b, do: look, readOnly: true }`;
    const { real: evidence, warnings } = await simulated(saga, { realHandlers: true, budget: 5 });
    expect([...origins]).toEqual([api]);
    expect(evidence.assumedSteps).toEqual(['a']);
    expect(warnings).toContainEqual(expect.stringContaining('a stub stood in'));
  });
});

describe('`effects`', () => {
  function changing(undo) {
    const stock = { widgets: 10 };
    const before = new Map();
    const actions = {
      make: (_input, { key }) => void (before.has(key) || before.set(key, stock.widgets--)),
      unmake: (_input, { undoing }) => void (before.delete(undoing.key) && undo(stock)),
    };
    return simulated(sagaOf(''), { actions, effects: () => Object.entries(stock), budget: 30 });
  }

  test('passes an undo that puts a changed record back', async () => {
    expect(await changing((stock) => stock.widgets++)).toMatchObject({ violations: [], real: { assumed: 0 } });
  });

  test('catches an undo that changes it to something else', async () => {
    expect(linesOf(await changing((stock) => (stock.widgets += 2)))).toContainEqual(
      expect.stringMatching(/still there/),
    );
  });

  test.each([
    ['that also removes the hold passes', true, []],
    [
      'that leaves the hold is caught',
      false,
      expect.arrayContaining([expect.stringMatching(/for b, and the effect of a is still there/)]),
    ],
  ])('the undo of a superseding step %s', async (_title, isWhole, violations) => {
    const held = new Map();
    const actions = {
      make: (input, { key }) => ({ ref: held.set(key, input.hold) && key }),
      unmake: (_input, { undoing: { key } }) => void [isWhole && held.delete(held.get(key)), held.delete(key)],
    };
    const saga = `
steps:
  - { id: a, do: make, undo: unmake }
  - { id: b, do: make, with: { hold: "{% $steps.a.ref %}" }, undo: unmake, supersedes: a }`;
    expect(linesOf(await simulated(saga, { actions, effects: () => held.keys(), budget: 30 }))).toEqual(violations);
  });

  test.each([
    [{ effects: () => [] }, /every action is a stub/],
    [{ effects: () => 3, actions: { make: () => ({}) } }, /must return a list/],
    [{ effects: () => Promise.reject(new Error('No database')), actions: { make: () => ({}) } }, /failed: No database/],
  ])('is refused if it cannot work (%#)', async (options, message) => {
    await expect(simulated(sagaOf(''), options)).rejects.toThrow(message);
  });
});
