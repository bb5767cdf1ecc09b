import jsonata from 'jsonata';
import { expressionIn, UNSTABLE_FUNCTIONS } from '../contract/data/expression';
import { type JsonObject, own, toJson } from '../contract/data/json';
import { misuse } from '../contract/errors';
import type { Handler } from '../contract/handler';
import type { Action, Manifest } from '../contract/manifest/manifest';
import { urlPieces } from '../contract/manifest/url-pieces';
import { HandlerSandbox } from '../local/handler-sandbox';
import type { Script } from '../model/scripted';
import { callHandler } from '../runtime/attempts/call-handler';
import { evaluate } from '../runtime/core/expressions';
import type { CallAction } from '../runtime/core/ports';
import { runIdFor } from '../runtime/forward/open';
import { analysesIn } from '../spec/analyse';
import type { SpecInput } from '../spec/load';
import { nextVersionOf } from './calls/versions';
import { Coverage } from './coverage';
import { type ListEffects, listWith } from './real/listing';
import { loopbackCall } from './real/loopback';
import { EXECUTION_NAME, type Setup } from './stage';
import { type Fixtures, fixturesFor } from './stand-ins/fixtures';
import { Stubs } from './stand-ins/stubs';
import { type ActionOverrides, checkActions, loadSubject } from './subject';

export interface SetupOptions {
  /** @default {} */
  readonly input?: unknown;
  /** Overrides the spec's `vars`. */
  readonly vars?: JsonObject;
  /** Outputs by a step's id or path, an action or a signal; or a JSON file of them. @default fixtures.json beside the saga */
  readonly fixtures?: Fixtures | string;
  /** Agents' replies in turn, by their ids. @default each tool is called once, with arguments from its schema */
  readonly script?: Script;
  /** Call the saga's handlers and its HTTP targets on loopback, and each undo twice. Nothing else is ever called. @default false */
  readonly realHandlers?: boolean;
  /** Functions in place of actions, by name, which are treated as real handlers. */
  readonly actions?: ActionOverrides;
  /** Lists what is really there. It is asked before and after each real call, which is judged by the difference. */
  readonly effects?: ListEffects;
  /** What the paths of a spec given as an object are relative to. @default the working directory */
  readonly directory?: string;
}

/** An expression's first use takes longer, which would let branches overtake each other in one scenario and not in its replay. */
async function compileExpressions(value: unknown): Promise<void> {
  if (expressionIn(value) !== undefined) await evaluate(value as string, {}).catch(() => {});
  else if (typeof value === 'object') for (const part of Object.values(value ?? {})) await compileExpressions(part);
}

function urlExpressionsOf({ target }: Action): string[] {
  return target.kind === 'http'
    ? urlPieces(target.url, (source) => jsonata(source).ast()).map(({ written }) => written)
    : [];
}

/** A key that is made from the time or by chance is another key at each start. */
function canRestart({ key }: Manifest): boolean {
  const used = analysesIn(key?.value).flatMap(({ variables }) => [...variables]);
  return key !== undefined && !used.some((name) => UNSTABLE_FUNCTIONS.includes(name));
}

/** Refuses what cannot be used before any scenario runs. `close` ends the thread that real handlers run in. */
export async function openSetup(spec: SpecInput, options: SetupOptions): Promise<Setup & { close(): Promise<void> }> {
  const subject = loadSubject(spec, options.directory);
  const { manifest } = subject;
  const { vars = {}, actions, effects } = options;
  const input = toJson(options.input === undefined ? {} : options.input);
  await runIdFor(manifest, input, { ...manifest.vars, ...vars }, EXECUTION_NAME);
  checkActions(manifest, actions);
  const fixtures = fixturesFor(subject, options.fixtures);

  const sandbox = new HandlerSandbox(subject.directory);
  const real = new Map<string, CallAction>();
  for (const action of manifest.actions) {
    const { name, target } = action;
    const local = options.realHandlers && (await loopbackCall(manifest, action, vars));
    const override = own(actions, name) as Handler<never> | undefined;
    if (override) real.set(name, (request) => callHandler(override, request));
    else if (options.realHandlers && target.kind === 'handler')
      real.set(name, (request) => sandbox.call(target, request));
    else if (local) real.set(name, local);
  }
  try {
    if (effects && real.size === 0)
      throw misuse(
        '"effects" has nothing to see, because every action is a stub. Set "realHandlers", or give "actions".',
      );
    if (effects) await listWith(effects);
    if (options.realHandlers)
      await sandbox.load({ ...manifest, actions: manifest.actions.filter(({ name }) => !own(actions, name)) });
  } catch (error) {
    await sandbox.close();
    throw error;
  }
  const stubs = new Stubs(subject, fixtures, (action) => real.has(action));
  await compileExpressions([stubs.manifest, manifest.actions.map(urlExpressionsOf)]);
  return {
    canRestart: canRestart(manifest),
    subject,
    input,
    vars,
    stubs,
    nextVersion: real.size === 0 ? nextVersionOf(stubs.manifest) : undefined,
    script: options.script,
    real,
    isReal: real.size > 0 || options.realHandlers === true,
    effects,
    coverage: new Coverage(),
    close: () => sandbox.close(),
  };
}
