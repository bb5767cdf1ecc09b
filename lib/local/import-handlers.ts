import { pathToFileURL } from 'node:url';
import { isMainThread } from 'node:worker_threads';
import { SagaError } from '../contract/errors';
import type { Handler } from '../contract/handler';

let registered: Promise<void> | undefined;

async function registerTypeScript(): Promise<void> {
  require('tsx/cjs/api').register();
  (await import('tsx/esm/api')).register();
}

async function importModule(path: string): Promise<Record<string, unknown>> {
  // Jest transforms what is required, and can run neither `import()` nor a loader.
  if (process.env.JEST_WORKER_ID !== undefined && isMainThread) return require(path);
  if (!/\.[cm]js$/.test(path)) {
    registered ??= registerTypeScript();
    await registered;
  }
  return import(pathToFileURL(path).href);
}

/** An export of a TypeScript or JavaScript module, ESM or CommonJS. */
export async function importHandler(path: string, name: string): Promise<Handler<never>> {
  const exports = await importModule(path);
  const handler = exports[name] ?? (exports.default as Record<string, unknown> | undefined)?.[name];
  if (typeof handler !== 'function')
    throw new SagaError('Saga.HandlerNotFound', `It does not export a function "${name}".`);
  return handler as Handler<never>;
}
