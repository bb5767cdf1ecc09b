// Tries the committed code as a new user gets it. `npm run test:package -- tarball` runs one of the trials.
import assert from 'node:assert/strict';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { buildSync } from 'esbuild';
import { linksOf, PAGES } from '../support/manual';
import { packInto } from './pack';
import { npx, REPOSITORY, run } from './shell';

const scratch = mkdtempSync(join(tmpdir(), 'cdk-saga-package-'));
const SAGA = 'sagas/order/saga.yaml';
const HANDLERS = 'sagas/order/handlers.ts';
const INPUT = '@sagas/order/input.json';

function project(name: string, settings?: object): string {
  const folder = join(scratch, name);
  mkdirSync(folder);
  if (settings) writeFileSync(join(folder, 'package.json'), JSON.stringify(settings));
  return folder;
}

function saga(folder: string, ...args: string[]) {
  const { stdout, stderr } = npx(folder, 'saga', ...args, '--json');
  assert.doesNotMatch(stderr, /Warning/);
  return JSON.parse(stdout);
}

/** Every function's code must load with nothing but the AWS SDK, which Lambda has, and the function's own settings. */
function expectDeployable(folder: string): void {
  npx(folder, 'cdk', 'synth', '--quiet', '--no-notices', '--no-lookups');
  const out = join(folder, 'cdk.out');
  const template = readdirSync(out).find((name) => name.endsWith('.template.json')) as string;
  assert.match(readFileSync(join(out, template), 'utf8'), /AWS::StepFunctions::StateMachine/);
  const assets = readdirSync(out).filter((name) => existsSync(join(out, name, 'index.mjs')));
  assert.ok(assets.length >= 4, 'The guard, control, the planner and the sweeper each have a bundle.');
  assert.ok(assets.some((name) => existsSync(join(out, name, 'prompts', 'rollback-plan.md'))));
  const loadsJsonata = (name: string) =>
    /node_modules\/jsonata/.test(readFileSync(join(out, name, 'index.mjs'), 'utf8'));
  assert.deepEqual(assets.filter(loadsJsonata), [], 'JSONata is left out of a cold start.');
  run(folder, process.execPath, join(__dirname, 'load-functions.mjs'), join(out, template));
}

function expectLinksToHold(installed: string): void {
  const dead = PAGES.flatMap((page) =>
    linksOf(page).flatMap(({ path }) => (existsSync(join(installed, dirname(page), path)) ? [] : `${page}: ${path}`)),
  );
  assert.deepEqual(dead, [], 'No link is dead in the installed package.');
}

function expectQuickStart(folder: string, source: string): void {
  run(folder, 'npm', 'install', source);
  npx(folder, 'saga', 'init');
  run(folder, 'npm', 'install');
  assert.deepEqual(saga(folder, 'check', SAGA).diagnostics, []);
  assert.equal(saga(folder, 'run', SAGA, '--input', INPUT).outcome, 'committed');
}

function expectNewProject(folder: string, source: string): void {
  expectQuickStart(folder, source);
  expectDeployable(folder);
  run(folder, 'npm', 'test');
  npx(folder, 'tsc');
}

const TRIALS: Record<string, (packed: ReturnType<typeof packInto>) => void> = {
  lint({ tarball }) {
    npx(REPOSITORY, 'publint', 'run', tarball, '--strict');
    npx(REPOSITORY, 'attw', tarball, '--no-definitely-typed');
  },

  tarball({ tarball }) {
    const folder = project('new café', {});
    expectNewProject(folder, tarball);
    const installed = join(folder, 'node_modules', 'cdk-saga');
    expectLinksToHold(installed);
    assert.match(readFileSync(join(folder, SAGA), 'utf8'), /\$schema=\.\.\/\.\.\/node_modules\/cdk-saga\/dist\/schema/);
    assert.match(saga(folder, 'types', SAGA).types, /interface SagaInput/);
    run(folder, process.execPath, join(__dirname, 'try-commands.mjs'));
    run(folder, process.execPath, join(__dirname, 'newcomer.mjs'));
    run(folder, process.execPath, join(__dirname, 'load-functions.mjs'), 'more.out/Remote.template.json');
    const packed = run(folder, 'tar', '-tzf', tarball)
      .stdout.replace(/^package\//gm, '')
      .split('\n');
    const added = readdirSync(installed, { recursive: true, withFileTypes: true })
      .flatMap((entry) => (entry.isFile() ? relative(installed, join(entry.parentPath, entry.name)) : []))
      .filter((path) => !packed.includes(path) && !path.startsWith('node_modules'));
    assert.deepEqual(added, [], 'Nothing is written into the installed package.');
    const client = `const client = new (require('cdk-saga/runtime').SagaClient)({ local: { file: '${SAGA}' } });
      client.start({ orderId: 'o-2', amount: 5 }).then(({ run }) => client.wait(run)).then((run) => console.log(run.outcome));`;
    assert.equal(run(folder, process.execPath, '-e', client).stdout, 'committed\n');
    const stdin = { contents: "export * from 'cdk-saga/handler';", resolveDir: folder };
    const [bundle] = buildSync({ stdin, bundle: true, platform: 'node', write: false }).outputFiles;
    assert.ok(bundle && bundle.contents.length < 5000, `cdk-saga/handler bundles to ${bundle?.contents.length} bytes.`);
  },

  git({ clone }) {
    expectNewProject(project('from-git', {}), `git+${pathToFileURL(clone)}`);
  },

  esm({ tarball }) {
    const folder = project('esm', { type: 'module' });
    expectNewProject(folder, tarball);
    const imports = `import { Saga } from 'cdk-saga';
      import { SagaError } from 'cdk-saga/handler';
      import { sagaMcpHandler } from 'cdk-saga/mcp';
      import { SagaClient } from 'cdk-saga/runtime';
      import { testSaga } from 'cdk-saga/testing';
      console.log(typeof Saga, typeof SagaError, typeof sagaMcpHandler, typeof SagaClient, typeof testSaga);`;
    assert.equal(
      run(folder, process.execPath, '--input-type=module', '-e', imports).stdout,
      'function function function function function\n',
    );
  },

  'cdk-init'({ tarball }) {
    const folder = project('shop');
    const cdk = join(REPOSITORY, 'node_modules', 'aws-cdk', 'bin', 'cdk');
    run(folder, process.execPath, cdk, 'init', 'app', '--language', 'typescript', '--generate-only', '--no-notices');
    expectQuickStart(folder, tarball);
    const stack = join(folder, 'lib', 'shop-stack.ts');
    const construct = `super(scope, id, props);\n    new Saga(this, 'Order', { spec: '${SAGA}' });`;
    writeFileSync(
      stack,
      `import { Saga } from 'cdk-saga';\n${readFileSync(stack, 'utf8').replace('super(scope, id, props);', construct)}`,
    );
    expectDeployable(folder);
    assert.match(npx(folder, 'jest').stderr, /Test Suites: 2 passed/);
    appendFileSync(join(folder, HANDLERS), '\nawait Promise.resolve();\n');
    assert.match(npx(folder, 'jest').stderr, /Test Suites: 2 passed/, 'A handler may await at the top level.');
  },
};

try {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(TRIALS);
  for (const name of names) assert.ok(name in TRIALS, `Choose from: ${Object.keys(TRIALS).join(', ')}.`);
  const packed = packInto(scratch);
  for (const name of names) {
    console.error(name);
    TRIALS[name]?.(packed);
  }
  rmSync(scratch, { recursive: true, force: true });
  console.log(`The package passed: ${names.join(', ')}.`);
} catch (error) {
  console.error(`${(error as Error).message}\nThe projects are kept in ${scratch}.`);
  process.exitCode = 1;
}
