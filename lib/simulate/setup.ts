import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, SagaError } from '../contract/errors';
import type { Handler } from '../contract/handler';
import { isObject, type JsonObject, own, toJson } from '../contract/json';
import type { Manifest } from '../contract/manifest';
import { parsePath } from '../contract/paths';
import { HandlerSandbox } from '../local/handler-sandbox';
import { callHandler } from '../runtime/call-handler';
import { runIdFor } from '../runtime/open';
import type { CallAction } from '../runtime/ports';
import { suggest } from '../spec/diagnostic';
import type { SpecInput } from '../spec/load';
import { readText } from '../spec/read-text';
import { Coverage } from './coverage';
import { EXECUTION_NAME } from './play';
import type { Setup } from './stage';
import { type Fixtures, Stubs } from './stubs';
import { type ActionOverrides, checkActions, loadSubject } from './subject';

export interface SetupOptions {
  /** @default {} */
  readonly input?: unknown;
  /** Overrides the spec's `vars`. */
  readonly vars?: JsonObject;
  /** Outputs by a step's id or path, an action or a signal; or a JSON file of them. @default fixtures.json beside the saga */
  readonly fixtures?: Fixtures | string;
  /** Call the saga's handlers, and each undo twice. No other kind of target is ever called. @default false */
  readonly realHandlers?: boolean;
  /** Functions in place of actions, by name, which are treated as real handlers. */
  readonly actions?: ActionOverrides;
  /** What the paths of a spec given as an object are relative to. @default the working directory */
  readonly directory?: string;
}

const FIXTURES_FILE = 'fixtures.json';

function readFixtures(path: string): Fixtures {
  const text = readText(path);
  let problem = 'It is not an object';
  try {
    const value: unknown = JSON.parse(text);
    if (isObject(value)) return value;
  } catch (error) {
    problem = messageOf(error);
  }
  throw new SagaError(
    'Saga.Usage',
    `${path} cannot be used: ${problem}. Write outputs by step, as in {"pay": {"id": "p1"}}.`,
  );
}

function checkFixtures(manifest: Manifest, fixtures: Fixtures): void {
  const known = [
    ...manifest.steps.flatMap((step) => (step.kind === 'signal' ? [step.id, step.signal] : step.id)),
    ...manifest.actions.map((action) => action.name),
  ];
  const stray = Object.keys(fixtures).find((name) => !known.includes(name) && !known.includes(parsePath(name).id));
  if (stray === undefined) return;
  throw new SagaError(
    'Saga.Usage',
    `The fixture ${JSON.stringify(stray)} names no step, action or signal of the saga. ${suggest(stray, known)}`,
  );
}

/** Refuses what cannot be used before any scenario runs. `close` ends the thread that real handlers run in. */
export async function openSetup(spec: SpecInput, options: SetupOptions): Promise<Setup & { close(): Promise<void> }> {
  const subject = loadSubject(spec, options.directory);
  const { manifest } = subject;
  const { vars = {}, actions } = options;
  const input = toJson(options.input === undefined ? {} : options.input);
  await runIdFor(manifest, input, { ...manifest.vars, ...vars }, EXECUTION_NAME);
  checkActions(manifest, actions);
  const given = options.fixtures;
  const beside = join(subject.directory, FIXTURES_FILE);
  const fixtures =
    typeof given === 'string' ? readFixtures(given) : (given ?? (existsSync(beside) ? readFixtures(beside) : {}));
  // The file beside a saga may serve its neighbours too.
  if (given !== undefined) checkFixtures(manifest, fixtures);

  const sandbox = new HandlerSandbox(subject.directory);
  const real = new Map<string, CallAction>();
  for (const { name, target } of manifest.actions) {
    const override = own(actions, name) as Handler<never> | undefined;
    if (override) real.set(name, (request) => callHandler(override, request));
    else if (options.realHandlers && target.kind === 'handler')
      real.set(name, (request) => sandbox.call(target, request));
  }
  try {
    if (options.realHandlers)
      await sandbox.load({ ...manifest, actions: manifest.actions.filter(({ name }) => !own(actions, name)) });
  } catch (error) {
    await sandbox.close();
    throw error;
  }
  const stubs = new Stubs(subject, fixtures, (action) => real.has(action));
  return { subject, input, vars, stubs, real, coverage: new Coverage(), close: () => sandbox.close() };
}
