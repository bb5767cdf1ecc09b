import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { Errors, messageOf, SagaError } from '../contract/errors';

/** Under this symbol a local bundle finds its host, for as long as it loads. */
export const HOST = 'cdk-saga.host';

export type Exports = Record<string, unknown>;

/** The exports of the project's modules that bundles have run in this thread, by their files. */
export const ranModules = new Map<string, Exports>();

/** Runs a local bundle, and gives the exports of its modules by the paths that it was built from. One at a time. */
export async function importBundle(file: string, paths: readonly string[]): Promise<Record<string, Exports>> {
  const host = { ranModules, createRequire, loading: paths[0] };
  Reflect.set(globalThis, Symbol.for(HOST), host);
  try {
    return (await import(pathToFileURL(file).href)).default;
  } catch (error) {
    throw new SagaError(Errors.unusableHandler, `Cannot load ${host.loading}. ${messageOf(error)}`);
  } finally {
    Reflect.deleteProperty(globalThis, Symbol.for(HOST));
  }
}
