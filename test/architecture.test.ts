import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parseSync } from '@swc/core';
import { cruise } from 'dependency-cruiser';
import { describe, expect, it } from 'vitest';
import config from '../.dependency-cruiser.cjs';
import { scratchFolder } from './spec/folder';

const ROOT = join(__dirname, '..');
const MAX_FILES = 20;
const { root, write } = scratchFolder();

async function breachesIn(baseDir, folders) {
  const { forbidden, options } = config;
  const { output } = await cruise(
    folders,
    { ...options, baseDir, validate: true, ruleSet: { forbidden } },
    { ...options.enhancedResolveOptions, bustTheCache: true },
  );
  return output.summary.violations.map(({ rule, from, to, cycle }) => ({
    rule: rule.name,
    imports: [from, ...(cycle?.map(({ name }) => name) ?? [to])].join(' > '),
  }));
}

describe('imports', () => {
  it('keep the rules of .dependency-cruiser.cjs', async () => {
    const breaches = await breachesIn(ROOT, ['lib', 'lambdas']);
    expect(breaches).toEqual([]);
  });

  const PLANTED = [
    ['no-cycle', 'lib/spec/a.ts', "import type { B } from './b';"],
    ['one-way', 'lib/check/a.ts', "export * from '../cli/z';"],
    ['one-way', 'lib/runtime/protocol/a.ts', "import type { Z } from '../gates/z';"],
    ['one-way', 'lib/view/a.ts', "export const load = () => import('../client/z');"],
    ['in-a-layer', 'lib/runtime/a.ts', "import './gates/z';"],
    ['only-layers', 'lib/cli/a.ts', "import '../runtime';"],
    ['resolves', 'lib/cli/b.ts', "import './gone';"],
    ['contract-needs-only-node', 'lib/contract/a.ts', "import 'yaml';"],
    ['no-compiler-deployed', 'lambdas/a.ts', "import '../lib/compile/z';"],
    ['no-compiler-deployed', 'lib/ledger/a.ts', "export const yaml = require('yaml');"],
    ['renderers-ask-the-view', 'lib/approvals/a.ts', "import '../ledger/masker';"],
    ['renderers-ask-the-view', 'lib/console/a.ts', "import '../runtime/protocol/z';"],
    ['renderers-ask-the-view', 'lib/cli/runs/a.ts', "import '../../ledger/masker';"],
    ['cdk-only-in-constructs', 'lib/local/a.ts', "import 'aws-cdk-lib';"],
  ];

  it('that break a rule are found, be they of types, lazy or required', async () => {
    for (const [, file, source] of PLANTED) write(file, source);
    write('lib/spec/b.ts', "import type { A } from './a';");
    for (const name of [
      'cli/z',
      'client/z',
      'compile/z',
      'runtime/gates/z',
      'runtime/index',
      'runtime/protocol/z',
      'ledger/masker',
    ])
      write(`lib/${name}.ts`, '');
    for (const name of ['yaml', 'aws-cdk-lib']) write(`node_modules/${name}/index.js`, '');
    const found = (await breachesIn(root, ['lib', 'lambdas'])).map(
      ({ rule, imports }) => `${rule} ${imports.split(' ')[0]}`,
    );
    expect(found.sort()).toEqual(PLANTED.map(([rule, file]) => `${rule} ${file}`).sort());
  });

  it("of the console's pages are held by the linter", () => {
    const pages = join(root, 'pages');
    write('pages/biome.json', readFileSync(join(ROOT, 'biome.json')));
    write('pages/lib/console/web/a.tsx', "import type { B } from './b';\nimport '../../cli/main';\nexport type A = B;");
    write('pages/lib/console/web/b.tsx', "import type { A } from './a';\nexport type B = A[];");
    const lint = [require.resolve('@biomejs/biome/bin/biome'), 'lint', '--vcs-enabled=false', '--colors=off'];
    const { stderr } = spawnSync(process.execPath, lint, { cwd: pages, encoding: 'utf8' });
    expect(stderr).toContain('noImportCycles');
    expect(stderr).toContain('noRestrictedImports');
  });
});

it(`no folder but check/rules holds more than ${MAX_FILES} files`, () => {
  const counts = new Map();
  for (const top of ['lib', 'test']) {
    for (const entry of readdirSync(join(ROOT, top), { recursive: true, withFileTypes: true })) {
      const folder = relative(ROOT, entry.parentPath);
      if (entry.isFile()) counts.set(folder, (counts.get(folder) ?? 0) + 1);
    }
  }
  const crowded = [...counts.keys()].filter((folder) => counts.get(folder) > MAX_FILES);
  expect(crowded).toEqual([join('lib', 'check', 'rules')]);
});

describe('assertions', () => {
  const isExpectItself = ({ value, object, property }) =>
    value === 'expect' || (object?.value === 'expect' && property.value === 'soft');

  /** The lines on which `expect` is given an array literal of two or more elements, none of them spread. */
  function tupleLinesIn(source) {
    const lines = [];
    JSON.stringify(parseSync(source, { syntax: 'typescript' }), (_, node) => {
      const isExpect = node?.type === 'CallExpression' && isExpectItself(node.callee);
      const { elements = [], span } = (isExpect && node.arguments[0]?.expression) || {};
      if (elements.length > 1 && !elements.some((element) => element?.spread))
        lines.push(Buffer.from(source).toString('utf8', 0, span.start).split('\n').length);
      return node;
    });
    return lines;
  }

  it('name what they check: expect({ outcome, effects }), not expect([outcome, effects])', () => {
    const found = ['test', 'sagas', 'templates']
      .flatMap((top) => readdirSync(join(ROOT, top), { recursive: true }).map((file) => join(top, file)))
      .filter((file) => file.endsWith('.ts') && !file.includes('node_modules'))
      .flatMap((file) => tupleLinesIn(readFileSync(join(ROOT, file), 'utf8')).map((line) => `${file}:${line}`));
    expect(found).toEqual([]);
  });

  it.each([
    ['expect([a, b]).toEqual([1, 2]);', [1]],
    ['run();\nexpect(\n  [f(...a), b],\n).toEqual(c);', [3]],
    ['expect.soft([a, b]).toEqual(c);', [1]],
    ['expect([...a, b]).toEqual([1, 2]);', []],
    ['expect([f(a, b)]).toEqual(c);', []],
    ['expect([a, b].sort()).toEqual(c);', []],
  ])('in the planted %j are tuples on the lines %j', (source, lines) => {
    expect(tupleLinesIn(source)).toEqual(lines);
  });
});
