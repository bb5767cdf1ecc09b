import { readFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { Metafile } from 'esbuild';
import { SagaError } from '../contract/errors';
import { esbuild, problemsOf, unresolved } from './options';
import { BUNDLE_FAILED, packageOf } from './packages';

type Inputs = Metafile['inputs'];

/** Packages that look for an addon when they run, where no bundler can follow. */
const ADDON_FINDERS = ['bindings', 'node-gyp-build', 'node-gyp-build-optional-packages', '@mapbox/node-pre-gyp'];

const isAddon = (path: string): boolean => path.endsWith('.node');

/** The files from which imports lead to an addon, the addons included. */
function leadingToAddons(inputs: Inputs): Set<string> {
  const found = new Set(Object.keys(inputs).filter(isAddon));
  for (const target of found)
    for (const [path, { imports }] of Object.entries(inputs))
      if (imports.some((each) => each.path === target)) found.add(path);
  return found;
}

/** What a file imports outside any `try`. With no folder to resolve from, those are just what esbuild complains of. */
function unguardedImports(path: string): (string | undefined)[] {
  const stdin = { contents: readFileSync(path), sourcefile: basename(path), loader: 'default' } as const;
  try {
    esbuild().buildSync({ stdin, bundle: true, platform: 'node', format: 'esm', write: false, logLevel: 'silent' });
    return [];
  } catch (error) {
    return problemsOf(error).map(unresolved);
  }
}

function fixFor(path: string): string {
  const name = packageOf(path);
  return name
    ? `list "${name}" under bundling.nodeModules`
    : 'make it a package, and list that under bundling.nodeModules';
}

function refuseRequired(inputs: Inputs, entry: string, directory: string): void {
  const leading = leadingToAddons(inputs);
  const required = new Set(leading.has(entry) ? [entry] : []);
  for (const importer of required) {
    const unguarded = unguardedImports(resolve(directory, importer));
    for (const { path, original } of inputs[importer]?.imports ?? []) {
      if (!leading.has(path) || !unguarded.includes(original)) continue;
      if (!isAddon(path)) required.add(path);
      else
        throw new SagaError(
          BUNDLE_FAILED,
          `${resolve(directory, importer)} needs the native addon ${original}, which cannot be bundled. To ship it, ${fixFor(packageOf(importer) ? importer : path)}.`,
        );
    }
  }
}

/** The imports of native addons to leave out of a bundle. Refuses one that the module `entry` cannot do without. */
export function optionalAddons(
  inputs: Inputs,
  entry: string,
  directory: string,
): { external: string[]; warnings: string[] } {
  refuseRequired(inputs, entry, directory);
  const external = new Set<string>();
  const warnings = new Set<string>();
  for (const [importer, { imports }] of Object.entries(inputs)) {
    const owner = packageOf(importer) ?? importer;
    for (const { path, original = path } of imports) {
      if (isAddon(path)) external.add(isAddon(original) ? '*.node' : original.startsWith('.') ? `./${path}` : original);
      if (isAddon(path) || (ADDON_FINDERS.includes(original) && !ADDON_FINDERS.includes(owner)))
        warnings.add(`The native addon of ${owner} is left out of the bundle. If it is needed, ${fixFor(importer)}.`);
    }
  }
  return { external: [...external], warnings: [...warnings] };
}
