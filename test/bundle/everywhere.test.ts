import { describe, expect, test } from 'vitest';
import { simulate, testSaga } from '../../lib/testing';
import { projects, quoting } from './project';

const project = projects();
const MODERN = {
  'node_modules/modern/package.json': '{ "type": "module", "exports": { "import": "./index.js" } }',
  'node_modules/modern/index.js': 'export const rate = 7;',
};

test.each([
  ['awaits at the top level', { 'quote.ts': quoting('rate', 'const rate: number = await Promise.resolve(7);') }],
  ['imports a package that is only ESM', { 'quote.ts': quoting('rate', "import { rate } from 'modern';"), ...MODERN }],
  [
    'imports a package that only a bundler can read',
    {
      'quote.ts': quoting('rate', "import { rate } from 'modern';"),
      ...MODERN,
      'node_modules/modern/index.js': "export { rate } from './rate';",
      'node_modules/modern/rate.js': 'export const rate = 7;',
    },
  ],
  [
    'imports a name that a CommonJS package makes as it loads',
    {
      'quote.mts': quoting('rate', "import { rate } from 'old';"),
      'node_modules/old/index.js': "exports['ra' + 'te'] = 7;",
    },
  ],
  [
    'sets up the environment before it imports an ES package',
    {
      'quote.ts': quoting('base + more', "import './setup'; import base, { more } from 'modern';"),
      'setup.ts': "process.env.QUOTE_BASE = '3';",
      ...MODERN,
      'node_modules/modern/index.js': 'export default Number(process.env.QUOTE_BASE); export const more = 4;',
    },
  ],
  [
    'is CommonJS, and requires a module that imports an ES package',
    {
      'quote.cjs': "exports.quote = globalThis.probe = () => require('./rates').rate;",
      'rates.ts': "export { rate } from 'modern';",
      ...MODERN,
    },
  ],
  [
    'uses the paths of its own tsconfig',
    {
      'service/src/quote.ts': quoting('rate', "import { rate } from '@/rates';"),
      'service/src/rates.ts': 'export const rate = 7;',
      'service/tsconfig.json': '{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }',
    },
  ],
  [
    'imports CommonJS lazily, whole and by name',
    {
      'quote.ts': quoting("(await import('./old.js')).default.base + (await import('./old.js')).more"),
      'old.js': 'exports.__esModule = true; exports.base = 3; exports.more = 4;',
    },
  ],
  [
    'is an ES module that uses require and imports TypeScript',
    {
      'quote.mjs': quoting("base + require('./more.json')", "import { base } from './base';"),
      'base.ts': 'export const base: number = 3;',
      'more.json': '4',
    },
  ],
  [
    'imports a file through a loader of package.json',
    {
      'quote.ts': quoting('Number(page)', "import page from './rate.html';"),
      'rate.html': '7',
      'package.json': '{ "cdk-saga": { "bundling": { "loader": { ".html": "text" } } } }',
    },
  ],
])('a handler that %s gives the same in a run, a test and its function', async (_title, files) => {
  const { saga, run, deployed } = project(files);
  const [local, tested, inFunction] = await Promise.all([run(), testSaga(saga), deployed()]);
  expect({ run: local.output ?? local, test: tested.output ?? tested.failure, inFunction }).toEqual({
    run: 7,
    test: 7,
    inFunction: 7,
  });
});

test('a simulation builds its real handlers in the same way', async () => {
  const { saga } = project({ 'quote.ts': quoting('rate', "const { rate } = await import('modern');"), ...MODERN });
  const { results } = await simulate(saga, { realHandlers: true, budget: 1 });
  expect(results).toMatchObject([{ outcome: 'committed' }]);
});

describe('in a run and in a test', () => {
  async function outputs(files) {
    const { saga, run } = project(files);
    const [local, tested] = await Promise.all([run(), testSaga(saga)]);
    return { inRun: local.output ?? local, inTest: tested.output ?? tested.failure };
  }

  test('each module reads the files beside itself', async () => {
    const head = "import { readFileSync } from 'node:fs';";
    const files = {
      'quote.ts': quoting("readFileSync(__dirname + '/a.txt') + page", `${head} import { page } from './mail/page';`),
      'mail/page.ts': `${head} export const page = readFileSync(new URL('./a.txt', import.meta.url), 'utf8');`,
      'a.txt': 'outer ',
      'mail/a.txt': 'inner',
    };
    expect(await outputs(files)).toEqual({ inRun: 'outer inner', inTest: 'outer inner' });
  });

  test('a stack trace names the source and its line', async () => {
    const files = {
      'quote.ts': quoting('where()', "import { where } from './deep/where';"),
      'deep/where.ts': "interface Unused {\n  a: 1;\n}\nexport const where = () => new Error().stack.split('\\n')[1];",
    };
    const frame = expect.stringMatching(/deep.where\.ts:4:/);
    expect(await outputs(files)).toEqual({ inRun: frame, inTest: frame });
  });

  test('two modules of handlers share a module that both import', async () => {
    const files = {
      'quote.ts': quoting('count', "import { count } from './books';"),
      'add.ts': "export { add } from './books';",
      'books.ts': 'export let count = 0;\nexport const add = () => ++count;',
      'saga.yaml': `saga: s\nhandlers: ./quote.ts\noutput: "{% $steps.a %}"\nactions: { add: { handler: "./add.ts#add" } }
steps: [{ id: b, do: add, readOnly: true }, { id: a, do: quote, readOnly: true }]`,
    };
    expect(await outputs(files)).toEqual({ inRun: 1, inTest: 1 });
  });

  test('a package that is missing fails only the call that needs it', async () => {
    const files = { 'quote.ts': quoting("(Date.now() > 0 ? 7 : [require('absent'), await import('absent')])") };
    expect(await outputs(files)).toEqual({ inRun: 7, inTest: 7 });
  });

  test('a file with no loader is refused with its place and the setting', async () => {
    const { saga, run } = project({ 'quote.ts': quoting('page', "import page from './a.html';"), 'a.html': '' });
    const words = /quote\.ts:1: No loader .* package\.json, such as "cdk-saga": \{"bundling":\{"loader":\{".html"/;
    expect((await run()).message).toMatch(words);
    await expect(testSaga(saga)).rejects.toThrow(words);
  });

  test('of several modules, the one that throws as it loads is named', async () => {
    const { saga, run } = project({
      'quote.ts': quoting('7'),
      'zero.ts': "export const zero = () => 0;\nthrow new Error('No table');",
      'saga.yaml': `saga: s\nhandlers: ./quote.ts\nactions: { zero: { handler: "./zero.ts#zero" } }
steps: [{ id: a, do: quote, readOnly: true }, { id: b, do: zero, readOnly: true }]`,
    });
    expect((await run()).message).toMatch(/Cannot load [^,]*zero\.ts\. No table/);
    await expect(testSaga(saga)).rejects.toThrow(/Cannot load [^,]*zero\.ts\. No table/);
  });
});
