import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { own } from '../contract/data/json';
import { messageOf, SagaError } from '../contract/errors';
import type { Handler } from '../contract/handler';
import { importHandler } from '../local/import-handlers';
import type { Subject } from '../simulate/subject';
import type { TestSagaOptions } from './test-options';

const STAND_IN_FILES = ['ts', 'mts', 'js', 'mjs', 'cjs'].map((extension) => `stand-ins.${extension}`);

function unusable(path: string, error: unknown): never {
  throw new SagaError('Saga.UnusableHandler', `Cannot load ${path}. ${messageOf(error)}`);
}

/** By action, the code that a test runs in its own process: an override, a handler, or a stand-in beside the saga. */
export async function handlersOf(
  { manifest, directory }: Subject,
  options: TestSagaOptions,
): Promise<Map<string, Handler<never>>> {
  const standIns = STAND_IN_FILES.map((file) => resolve(directory, file)).find(existsSync);
  const handlers = new Map<string, Handler<never>>();
  for (const { name, target } of manifest.actions) {
    let handler: Handler<never> | undefined = own(options.actions, name);
    if (!handler && !options.stubs && target.kind === 'handler') {
      const path = resolve(directory, target.module);
      handler = await importHandler(path, target.export).catch((error) => unusable(path, error));
    } else if (!handler && !options.stubs && standIns) {
      handler = await importHandler(standIns, name).catch((error: Error) =>
        error.name === 'Saga.HandlerNotFound' ? undefined : unusable(standIns, error),
      );
    }
    if (handler) handlers.set(name, handler);
  }
  return handlers;
}
