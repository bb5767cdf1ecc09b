import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';

const ROOT = join(__dirname, '..');

/** A layer may import only from those before it. */
const LAYERS = [
  'contract',
  'spec',
  'check',
  'compile',
  'constructs',
  'ledger',
  'runtime',
  'view',
  'client',
  'targets',
  'approvals',
  'model',
  'planner',
  'agent',
  'lambdas',
  'local',
  'simulate',
  'eval',
  'cost',
  'testing',
  'graph',
  'review',
  'console',
  'cli',
];
const BUILD_TIME = ['spec', 'check', 'compile', 'constructs'];
const DEPLOYED = LAYERS.slice(LAYERS.indexOf('ledger'), LAYERS.indexOf('local'));

const layerOf = (path) => /^(?:lib\/)?([^/]+)/.exec(relative(ROOT, path).replaceAll('\\', '/'))[1];

const imports = ['lib', 'lambdas']
  .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((name) => join(ROOT, folder, name)))
  .filter((file) => /\.tsx?$/.test(file) && !/lib\/(runtime\/)?index\.ts$/.test(file))
  .flatMap((file) =>
    [
      ...readFileSync(file, 'utf8').matchAll(/(?:^(?:import|export|\}).* from |[ (](?:import|require)\()'([^']+)'/gm),
    ].map(([, name]) => ({
      what: `${relative(ROOT, file)} imports ${name}`,
      from: layerOf(file),
      to: name.startsWith('.') ? layerOf(resolve(dirname(file), name)) : undefined,
      name,
    })),
  );

const breaches = (isWrong) => imports.filter(isWrong).map(({ what }) => what);

describe('imports', () => {
  it('are found in every layer, and in no other folder', () => {
    expect([...new Set(imports.map(({ from }) => from))].sort()).toEqual(LAYERS.toSorted());
  });

  it('point one way', () => {
    expect(breaches(({ from, to }) => to && LAYERS.indexOf(to) > LAYERS.indexOf(from))).toEqual([]);
  });

  it('of the contract are only itself and Node', () => {
    expect(breaches(({ from, to, name }) => from === 'contract' && !to && !name.startsWith('node:'))).toEqual([]);
  });

  it('keep the compiler and YAML out of what is deployed', () => {
    expect(
      breaches(({ from, to, name }) => DEPLOYED.includes(from) && (BUILD_TIME.includes(to) || name === 'yaml')),
    ).toEqual([]);
  });

  it('of the CDK are only in the constructs', () => {
    expect(
      breaches(
        ({ from, to, name }) =>
          from !== 'constructs' && (/^(aws-cdk-lib|constructs)\b/.test(name) || to === 'constructs'),
      ),
    ).toEqual([]);
  });
});
