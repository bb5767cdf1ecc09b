import { resolve } from 'node:path';
import type { Exports } from '../bundle/local-host';
import { own } from '../contract/data/json';
import { Errors, messageOf, SagaError } from '../contract/errors';
import { findHandler } from '../contract/find-handler';
import type { Handler } from '../contract/handler';
import { HandlerSandbox, type HandlerTarget, notExported } from '../local/handler-sandbox';
import { standInsModule } from '../local/stand-ins';
import { callHandler } from '../runtime/attempts/call-handler';
import type { CallAction } from '../runtime/core/ports';
import type { Subject } from '../simulate/subject';
import { withSourceMaps } from './source-maps';
import { importModules } from './test-modules';
import type { TestSagaOptions } from './test-options';

/** How Jest fails on what only a bundler reads: top-level await, an ES module, a path of tsconfig, a loader's file. */
const BEYOND_JEST = /SyntaxError|MODULE_NOT_FOUND|ERR_REQUIRE_ESM|await is not defined|TS1378|TS1309|TS1343/;

export interface TestHandlers {
  /** By action, the code that answers it: an override, a handler, or a stand-in beside the saga. */
  readonly calls: Map<string, CallAction>;
  /** The actions among them that a stand-in answers. */
  readonly standIns: readonly string[];
  close(): Promise<void>;
}

/** Jest can run no bundle in its thread. It loads the modules itself, which lets a test mock them, unless it cannot. */
function requireWithJest(paths: readonly string[]): Map<string, Exports> | undefined {
  const modules = new Map<string, Exports>();
  for (const path of paths) {
    try {
      modules.set(path, require(path));
    } catch (error) {
      const { name, code } = (error ?? {}) as NodeJS.ErrnoException;
      if (BEYOND_JEST.test(`${name} ${code} ${messageOf(error)}`)) return undefined;
      throw new SagaError(Errors.unusableHandler, `Cannot load ${path}. ${messageOf(error)}`);
    }
  }
  return modules;
}

function inThisThread(handler: Handler<never> | undefined): CallAction | undefined {
  return handler && ((request) => withSourceMaps(() => callHandler(handler, request)));
}

/** `isCalled` says which targets the test calls for real, and so need no stand-in. */
export async function handlersOf(
  { manifest, directory }: Subject,
  options: TestSagaOptions,
  isCalled: (action: string) => boolean,
): Promise<TestHandlers> {
  const calls = new Map<string, CallAction>();
  const wanted = new Map<string, HandlerTarget>();
  const module = standInsModule(directory);
  for (const { name, target } of manifest.actions) {
    const override = own(options.actions, name);
    if (override) calls.set(name, (request) => callHandler(override, request));
    else if (options.stubs || isCalled(name)) continue;
    else if (target.kind === 'handler') wanted.set(name, target);
    else if (module) wanted.set(name, { kind: 'handler', module, export: name });
  }

  const paths = [...new Set([...wanted.values()].map((target) => resolve(directory, target.module)))];
  const isJest = process.env.JEST_WORKER_ID !== undefined;
  const modules = isJest ? requireWithJest(paths) : await importModules(paths, directory);
  const sandbox = new HandlerSandbox(directory);
  async function callOf(target: HandlerTarget): Promise<CallAction | undefined> {
    if (modules) return inThisThread(findHandler(modules.get(resolve(directory, target.module)) ?? {}, target.export));
    return (await sandbox.has(target)) ? (request) => sandbox.call(target, request) : undefined;
  }
  const standIns: string[] = [];
  try {
    if (!modules) await sandbox.build(paths);
    for (const { name, target } of manifest.actions) {
      const source = wanted.get(name);
      const call = source && (await callOf(source));
      if (call) calls.set(name, call);
      if (call && target.kind !== 'handler') standIns.push(name);
      if (source && !call && target.kind === 'handler') throw notExported(directory, target);
    }
  } catch (error) {
    await sandbox.close();
    throw error;
  }
  return { calls, standIns, close: () => sandbox.close() };
}
