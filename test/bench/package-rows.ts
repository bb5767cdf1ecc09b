import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../package/shell';
import { writeLongSaga, writeSaga } from './project';
import type { Row } from './row';
import { inTurns, median, node, wallMs } from './timing';

const CLI = 'node_modules/cdk-saga/dist/bin/saga.js';
const ms = (value: number): string => `${value.toFixed(0)} ms`;
const seconds = (value: number): string => `${(value / 1000).toFixed(1)} s`;
const kib = (bytes: number): string => `${(bytes / 1024).toFixed(0)} KiB`;

export function synth(project: string, kind: string, steps: number): string {
  const out = join(project, `${kind}-${steps}.out`);
  rmSync(out, { recursive: true, force: true });
  node(project, ['app.cjs', kind, `${steps}`, out]);
  return out;
}

function resourcesIn(out: string) {
  const template = readdirSync(out).find((name) => name.endsWith('.template.json')) as string;
  const { Resources } = JSON.parse(readFileSync(join(out, template), 'utf8'));
  return Object.keys(Resources).map((id) => Resources[id]);
}

type Text = string | { 'Fn::Join'?: [string, Text[]] };

/** A template's text, with "x" for whatever only a deployment knows. */
function resolved(value: Text): string {
  return typeof value === 'string' ? value : (value['Fn::Join']?.[1].map(resolved).join('') ?? 'x');
}

/** The hand-written machines have no Choice, so a committed run follows `Next`. */
export function statesToCommit(out: string): number {
  const machine = resourcesIn(out).find(({ Type }) => Type === 'AWS::StepFunctions::StateMachine');
  const { StartAt, States } = JSON.parse(resolved(machine?.Properties.DefinitionString));
  let count = 0;
  for (let name = StartAt; name; name = States[name].Next) count++;
  return count;
}

function counts(project: string): Row[] {
  const committed = (steps: number) =>
    JSON.parse(node(project, [CLI, 'cost', writeSaga(project, steps), '--json'])).committed;
  const [five, ten] = [committed(5), committed(10)];
  const [bare, ledger] = ['bare', 'ledger'].map((kind) => statesToCommit(synth(project, kind, 5))) as [number, number];
  const roundTrips = (ten.roundTrips - five.roundTrips) / 5;
  return [
    {
      what: 'Transitions, 5 steps committed',
      ours: `${five.transitions}`,
      beside: `by hand: ${bare} bare, ${ledger} with a ledger`,
      goal: 'N + 2; at most half of the ledger version',
      isMet: five.transitions === 7 && ten.transitions === 12 && five.transitions <= ledger / 2,
    },
    {
      what: 'Ledger round trips, a plain step',
      ours: `${roundTrips}`,
      beside: `by hand: ${(ledger - bare) / 5}, with no fence`,
      goal: 'at most 3',
      isMet: roundTrips <= 3,
    },
  ];
}

function coldStart(project: string): Row[] {
  writeSaga(project, 5);
  const out = synth(project, 'saga', 5);
  const { Code, Environment } =
    resourcesIn(out).find(({ Properties }) => /action do0/.test(Properties?.Description))?.Properties ?? {};
  const asset = join(out, `asset.${Code.S3Key.replace('.zip', '')}`);
  const env = Object.fromEntries(
    Object.entries<Text>(Environment.Variables).map(([name, value]) => [name, resolved(value)]),
  );
  const plain = join(project, 'plain-handler.cjs');
  writeFileSync(
    plain,
    "const client = new (require('@aws-sdk/client-dynamodb').DynamoDBClient)({});\nexports.handler = () => client;",
  );
  const start = (file: string) => () => Number(node(project, ['in-process.cjs', 'start', file], env));
  const [guard, alone] = inTurns(41, start(join(asset, 'index.mjs')), start(plain));
  const files = readdirSync(asset)
    .filter((name) => name.endsWith('.mjs'))
    .map((name) => join(asset, name));
  const isLean = files.every(
    (file) => !/aws-cdk-lib|node_modules\/yaml|client-bedrock/.test(readFileSync(file, 'utf8')),
  );
  return [
    {
      what: "The guard's cold start",
      ours: `${ms(guard)} (${(guard / alone).toFixed(2)}×)`,
      beside: `the DynamoDB client alone: ${ms(alone)}`,
      goal: 'at most 1.2×',
      isMet: guard <= 1.2 * alone,
    },
    {
      what: "The guard's bundle",
      ours: kib(files.reduce((sum, file) => sum + statSync(file).size, 0)),
      beside: '',
      goal: 'no CDK, YAML or Bedrock code',
      isMet: isLean,
    },
  ];
}

function check(project: string): Row[] {
  const saga = writeSaga(project, 10);
  const wall =
    (...args: string[]) =>
    () =>
      wallMs(() => node(project, args));
  const [ours, empty] = inTurns(41, wall(CLI, 'check', saga), wall('-e', '0'));
  return [
    {
      what: '`saga check`, 10 steps',
      ours: `${ms(ours)} (${(ours / empty).toFixed(1)}×)`,
      beside: `\`node -e 0\`: ${ms(empty)}`,
      goal: 'at most 4×',
      isMet: ours <= 4 * empty,
    },
  ];
}

function synthesis(project: string): Row[] {
  writeSaga(project, 20);
  const wall = (kind: string) => () => wallMs(() => synth(project, kind, 20));
  const [ours, bare, ledger, shared] = inTurns(3, wall('saga'), wall('bare'), wall('ledger'), wall('one-module'));
  const row = (what: string, beside: string, most: number): Row => ({
    what,
    ours: seconds(ours),
    beside,
    goal: 'no slower',
    isMet: ours <= most,
  });
  return [
    row('Synth, 20 steps', `by hand: ${seconds(bare)} bare, ${seconds(ledger)} with a ledger`, bare),
    row('The same, where all functions share one entry file', `by hand: ${seconds(shared)} bare`, shared),
  ];
}

/** Ten times the steps may take this many times as much, and still count as linear. */
const LINEAR = 12;

function compile(project: string): Row[] {
  const files = [50, 500].map((steps) => writeLongSaga(project, steps));
  const [small, large] = JSON.parse(node(project, ['--expose-gc', 'in-process.cjs', 'compile', ...files]));
  const row = (what: string, show: (value: number) => string, few: number, many: number): Row => ({
    what: `${what}, 500 steps`,
    ours: `${show(many)} (${(many / few).toFixed(1)}×)`,
    beside: `50 steps: ${show(few)}`,
    goal: `linear: at most ${LINEAR}×`,
    isMet: many <= LINEAR * few,
  });
  return [
    row('Compile', ms, median(small.times), median(large.times)),
    row('Memory kept', kib, small.bytes, large.bytes),
  ];
}

const SCENARIOS_A_SECOND = 3000;

function simulation(project: string): Row[] {
  const [start, all] = JSON.parse(node(project, ['in-process.cjs', 'simulate', writeSaga(project, 5)]));
  // CPU time includes the threads that compile and collect garbage, so it is what a single core would take.
  const row = (what: string, { scenarios, cpuMs }: { scenarios: number; cpuMs: number }): Row => {
    const rate = Math.round((1000 * scenarios) / cpuMs);
    return {
      what: `${what} ${scenarios.toLocaleString('en')} scenarios`,
      ours: `${rate} a second`,
      beside: '',
      goal: `at least ${SCENARIOS_A_SECOND}`,
      isMet: rate >= SCENARIOS_A_SECOND,
    };
  };
  return [row('Simulation, 5 steps, all', all), row('The same while V8 warms up, the first', start)];
}

const MOST_PACKAGES = 20;

/** What the package adds to a project that has the CDK already. */
function install(project: string): Row[] {
  const pathsOf = (selector: string): string[] =>
    JSON.parse(run(project, 'npm', 'query', selector).stdout).map(({ path }: { path: string }) => path);
  const withDependencies = (selector: string): Set<string> => new Set(pathsOf(`${selector}, ${selector} *`));
  const [ofCdk, ofSdk] = [withDependencies('#aws-cdk-lib'), withDependencies('[name^="@aws-sdk/"]')];
  const added = [...withDependencies('#cdk-saga')].filter((path) => !ofCdk.has(path));
  const others = added.filter((path) => !ofSdk.has(path));
  const sizeOf = (folder: string): number =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((name) => !name.startsWith('node_modules'))
      .map((name) => statSync(join(folder, name)))
      .reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0);
  const told = (paths: string[]): string =>
    `${paths.length} packages, ${(paths.reduce((sum, path) => sum + sizeOf(path), 0) / 1e6).toFixed(0)} MB`;
  return [
    {
      what: 'An install, without the CDK',
      ours: told(added),
      beside: `without the AWS SDK too: ${told(others)}`,
      goal: `at most ${MOST_PACKAGES} without the SDK`,
      isMet: others.length <= MOST_PACKAGES,
    },
  ];
}

export const OF_THE_PACKAGE: Record<string, (project: string) => Row[]> = {
  install,
  counts,
  coldStart,
  check,
  synthesis,
  compile,
  simulation,
};
