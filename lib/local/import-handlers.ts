import { pathToFileURL } from 'node:url';
import { isMainThread } from 'node:worker_threads';
import { messageOf, SagaError } from '../contract/errors';
import type { Handler } from '../contract/handler';
import { requireTypeScript } from './require-typescript';

/** What only an ES module can do: await at the top level, or use a package that offers nothing to `require`. */
const NEEDS_ESM = /Top-level await|ERR_REQUIRE_ESM|ERR_REQUIRE_ASYNC_MODULE|ERR_PACKAGE_PATH_NOT_EXPORTED/;

const esModules = new Set<string>();
let hooks: Promise<unknown> | undefined;

async function importModule(path: string): Promise<Record<string, unknown>> {
  // Jest transforms what is required, and can run neither `import()` nor a loader.
  if (process.env.JEST_WORKER_ID !== undefined && isMainThread) return require(path);
  if (!path.endsWith('.mjs') && !esModules.has(path)) {
    try {
      requireTypeScript();
      return require(path);
    } catch (error) {
      if (!NEEDS_ESM.test(`${(error as NodeJS.ErrnoException | undefined)?.code} ${messageOf(error)}`)) throw error;
      hooks ??= import('tsx/esm/api').then(({ register }) => register());
      esModules.add(path);
    }
  }
  await hooks;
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
