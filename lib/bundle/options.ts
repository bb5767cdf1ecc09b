import { resolve } from 'node:path';
import type { BuildFailure, BuildOptions, Loader, Message } from 'esbuild';
import { SagaError } from '../contract/errors';
import { BUNDLE_FAILED, packageOf } from './packages';
import { type BundleOptions, loaderSetting, projectLoaders } from './settings';

/** Loaded when it is first needed, which for most checks is never. */
export function esbuild(): typeof import('esbuild') {
  return require('esbuild');
}

/** What a handler's source means: the same for a check, a local run, a test and a stack. */
export function handlerOptions(directory: string, loader: BundleOptions['loader'] = {}) {
  return {
    // Paths end up in the bundle, and an asset's hash should not depend on where the app was started.
    absWorkingDir: directory,
    bundle: true,
    platform: 'node',
    format: 'esm',
    // A spec matches errors by their names.
    keepNames: true,
    loader: { ...projectLoaders(directory), ...loader } as Record<string, Loader>,
    metafile: true,
    write: false,
    logLevel: 'silent',
  } satisfies BuildOptions;
}

/** The extension for which esbuild has no loader, if that is its complaint. */
export function missingLoader({ text }: Message): string | undefined {
  return /^No loader is configured for "(.+?)" files/.exec(text)?.[1];
}

export function unresolved({ text }: Message): string | undefined {
  return /^Could not resolve "(.+)"/.exec(text)?.[1];
}

export function problemsOf(error: unknown): Message[] {
  const { errors } = error as Partial<BuildFailure>;
  if (!errors) throw error;
  return errors;
}

function fixFor(problem: Message): string {
  const extension = missingLoader(problem);
  if (extension) return `. Name one in package.json, such as ${loaderSetting({ [extension]: 'text' })}.`;
  const name = unresolved(problem) && packageOf(problem.location?.file ?? '');
  return name ? `. To ship ${name} as it is installed, list it under bundling.nodeModules.` : '';
}

/** esbuild's complaints, each with its place and, where one is known, its fix. */
export function buildFailure(heading: string, directory: string, error: unknown): SagaError {
  const lines = problemsOf(error).map((problem) => {
    const { location, text } = problem;
    const place = location && location.file !== '<stdin>' && `${resolve(directory, location.file)}:${location.line}: `;
    return `${place || ''}${text}${fixFor(problem)}`;
  });
  return new SagaError(BUNDLE_FAILED, [heading, ...lines].join('\n'));
}
