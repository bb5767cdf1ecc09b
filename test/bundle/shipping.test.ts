import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { App, FileSystem, Stack } from 'aws-cdk-lib';
import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { buildSync } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { Saga } from '../../lib';
import { projects, quoting, REPOSITORY } from './project';

const project = projects();
const FS = "import { readFileSync } from 'node:fs';";

describe('a file beside a module', () => {
  const { bundle, deployed } = project({
    'src/quote.ts': quoting(
      "readFileSync(new URL('./receipt.txt', import.meta.url)) + page()",
      `${FS} import { page } from './mail/page';`,
    ),
    'src/receipt.txt': '4',
    'src/mail/page.ts': `${FS} import { join } from 'node:path'; export const page = () => readFileSync(join(__dirname, 'pages', 'a.html'));`,
    'src/mail/pages/a.html': '2',
  });

  test('that is not shipped is named, with the fix', () => {
    expect(bundle().warnings.sort()).toEqual([
      'src/mail/page.ts seems to read pages, which is not shipped. List "src/mail/pages" under bundling.files.',
      'src/quote.ts seems to read ./receipt.txt, which is not shipped. List "src/receipt.txt" under bundling.files.',
    ]);
  });

  test('is found by its module once bundling.files lists it', async () => {
    const built = bundle({ files: ['src/receipt.txt', 'src/mail/pages'] });
    expect({ warnings: built.warnings, output: await deployed(built) }).toEqual({ warnings: [], output: '42' });
  });

  test('that is listed and is not there fails the synth', () => {
    expect(() => bundle({ files: ['receipt.txt'] })).toThrow('bundling.files has "receipt.txt", and there is no');
    expect(() => bundle({ files: 'receipt.txt' })).toThrow('bundling.files must be a list of names');
  });

  test("may not take the place of the bundle's own", () => {
    const clashing = project({ 'quote.ts': quoting('7'), 'index.mjs': '' });
    expect(() => clashing.bundle({ files: ['index.mjs'] })).toThrow('where another file is');
  });
});

describe('a package that reads its own files', () => {
  const { bundle, deployed } = project({
    'quote.ts': quoting('({ font: font(), version })', "import { font } from 'pdf'; import { version } from 'units';"),
    'node_modules/pdf/package.json': '{ "dependencies": { "units": "2", "ink": "1" } }',
    'node_modules/pdf/index.js':
      "exports.font = () => require('fs').readFileSync(__dirname + '/data/font.afm') + require('units').version + require('ink');",
    'node_modules/pdf/data/font.afm': 'Helvetica',
    'node_modules/pdf/node_modules/units/index.js': 'exports.version = 2;',
    'node_modules/ink/index.js': "module.exports = '!';",
    'node_modules/units/index.js': 'exports.version = 1;',
  });

  test('is named, with the fix', () => {
    expect(bundle().warnings).toEqual([expect.stringMatching(/package pdf .* bundling\.nodeModules/)]);
  });

  test('is shipped by bundling.nodeModules, with the versions that it depends on', async () => {
    const built = bundle({ nodeModules: ['pdf', 'units'] });
    expect({ warnings: built.warnings, output: await deployed(built) }).toEqual({
      warnings: [],
      output: { font: 'Helvetica2!', version: 1 },
    });
  });

  test('must be installed', () => {
    expect(() => bundle({ nodeModules: ['pdfs'] })).toThrow('"pdfs", which is no installed package');
  });
});

describe('a native addon', () => {
  const forX64 = Buffer.concat([Buffer.from('\x7fELF'), Buffer.alloc(14), Buffer.from([62, 0])]);
  const using = (sum) =>
    project({
      'quote.ts': quoting('sum(40, 2)', "import { sum } from 'quicksum';"),
      'node_modules/quicksum/index.js': sum,
      'node_modules/quicksum/fast.node': forX64,
      'node_modules/cpu/index.js': "module.exports = require('./cpu.node');",
      'node_modules/cpu/cpu.node': forX64,
      'node_modules/binary/package.json': '{ "main": "binary.node" }',
      'node_modules/binary/binary.node': forX64,
    });

  test.each(['./fast.node', 'cpu', 'binary'])(
    'that is optional, as %s, is left out, and the synth says so',
    async (name) => {
      const { bundle, deployed } = using(
        `let addon;\ntry { addon = require('${name}'); } catch {}\nexports.sum = addon ? addon.sum : (a, b) => a + b;`,
      );
      const built = bundle();
      expect({ output: await deployed(built), warnings: built.warnings }).toEqual({
        output: 42,
        warnings: [expect.stringMatching(/is left out .* bundling\.nodeModules/)],
      });
    },
  );

  test.each([
    ['./fast.node', /needs the native addon \.\/fast\.node.* list "quicksum" under bundling\.nodeModules/],
    ['cpu', /list "cpu" under bundling\.nodeModules/],
    ['./fast', /To ship quicksum as it is installed, list it under bundling\.nodeModules/],
  ])('that is required, as %s, fails the synth with the fix', (name, words) => {
    expect(using(`exports.sum = require('${name}').sum;`).bundle).toThrow(words);
  });

  test("is shipped by bundling.nodeModules, with a warning if it is not for the function's processor", () => {
    const { bundle } = using("exports.sum = require('./fast.node').sum;");
    const { path, warnings } = bundle({ nodeModules: ['quicksum'] }, 'x86_64');
    expect({ isShipped: existsSync(join(path, 'node_modules/quicksum/fast.node')), warnings }).toEqual({
      isShipped: true,
      warnings: [],
    });
    expect(bundle({ nodeModules: ['quicksum'] }, 'arm64').warnings).toEqual([
      expect.stringMatching(/not built for Linux on arm64.* in actionProps/),
    ]);
  });
});

test('bundling.loader builds the function, and the synth says how a local run learns of it', async () => {
  const { bundle, deployed } = project({
    'all.ts': "export * from './quote';",
    'quote.ts': quoting('page', "import page from './a.html';"),
    'a.html': '<p>',
  });
  const built = bundle({ loader: { '.html': 'text' } });
  expect({ output: await deployed(built), warnings: built.warnings }).toEqual({
    output: '<p>',
    warnings: [expect.stringContaining('"cdk-saga": {"bundling":{"loader":{".html":"text"}}} in package.json')],
  });
});

test('equal sources in two folders have one hash, with source maps too', () => {
  const [first, second] = ['one', 'two'].map(
    (name) => project({ 'quote.ts': quoting('7') }, name).bundle({ sourceMap: true }).path,
  );
  expect(existsSync(join(first, 'index.mjs.map'))).toBe(true);
  expect(FileSystem.fingerprint(first)).toBe(FileSystem.fingerprint(second));
});

test('the synth warns when bundling.external drops the AWS SDK, and not when it keeps it', () => {
  const { saga, bundle } = project({ 'quote.ts': quoting('7') });
  const stack = new Stack(new App(), 'Shop');
  new Saga(stack, 'Quote', { spec: saga, bundling: { external: ['sharp'] } });
  Annotations.fromStack(stack).hasWarning('/Shop/Quote', Match.stringLikeRegexp('Add "@aws-sdk/\\*"'));
  expect(bundle({ external: ['@aws-sdk/*', 'sharp'] }).warnings).toEqual([]);
});

test('cdk-saga/handler bundles to under 5 KB, and imports nothing', () => {
  const stdin = { contents: "export * from 'cdk-saga/handler';", resolveDir: REPOSITORY, loader: 'ts' };
  const [{ text }] = buildSync({ stdin, bundle: true, platform: 'node', format: 'esm', write: false }).outputFiles;
  expect(text).toContain('SagaError');
  expect(text).not.toMatch(/^import |require\(/m);
  expect(Buffer.byteLength(text)).toBeLessThan(5000);
});
