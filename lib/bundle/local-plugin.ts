import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Metafile, OnLoadResult, OnResolveArgs, OnResolveResult, Plugin } from 'esbuild';
import { nodeFormatOf, plainJavaScript } from './as-it-is';
import { ranModules } from './local-host';
import { packageOf } from './packages';
import { slashedPath } from './paths';

export interface LocalBuild {
  readonly directory: string;
  /** The bundle runs in this thread, and must not run a module again that it, or a test, has run. */
  readonly isShared: boolean;
  /** What a first pass found. */
  readonly known?: Metafile;
}

const text = JSON.stringify;
const ASKED_BY_PLUGIN = Symbol('asked by the plugin');
const USES_OWN_PLACE = /__dirname|__filename|import\.meta|require\.resolve/;

/** Each module keeps its own place, in a variable that `withOwnPlace` declares. */
export const OWN_PLACE = {
  __dirname: '__sagaHere.dirname',
  __filename: '__sagaHere.filename',
  'import.meta.url': '__sagaHere.url',
  'import.meta.dirname': '__sagaHere.dirname',
  'import.meta.filename': '__sagaHere.filename',
  'require.resolve': '__sagaHere.resolve',
};

function withOwnPlace(path: string, source: string): string {
  if (!USES_OWN_PLACE.test(source)) return source;
  const place = text({ dirname: dirname(path), filename: path, url: pathToFileURL(path).href });
  const declared = `var __sagaHere = { ...${place}, resolve: __sagaHost.createRequire(${text(path)}).resolve };`;
  // On the first line, so that the others keep their numbers.
  return declared + source.replace(/^\uFEFF?#!/, '//');
}

/** A module whose exports are the value of an expression. */
const commonJs = (value: string): OnResolveResult => ({ namespace: 'saga-require', path: value });
const required = (from: string, name = from): string => `__sagaHost.createRequire(${text(from)})(${text(name)})`;

/** The same, for a module that was written with `export`. */
function esModule(value: string): string {
  return `export * from ${text(`saga-require:${value}`)}; const all = ${value};
    export default all.__esModule || 'default' in Object(all) ? all.default : all;`;
}

/** A plain import would run before the whole bundle, and so before a module above it that sets up the environment. */
function importedInTurn(url: string): string {
  const load = `__sagaHost.ranModules.set(${text(url)}, await import(${text(url)}));`;
  return `import ${text(`saga-source:${load}`)}; ${esModule(`__sagaHost.ranModules.get(${text(url)})`)}`;
}

/** The modules that esbuild wraps in a function, to run them on demand. Those cannot safely wait for another. */
function deferredModules({ inputs }: Metafile): Set<string> {
  const deferred = new Set<string>();
  for (const [name, { format, imports }] of Object.entries(inputs)) {
    if (format === 'cjs') deferred.add(name);
    for (const { kind, path } of imports) if (kind !== 'import-statement') deferred.add(path);
  }
  for (const name of deferred) for (const { path } of inputs[name]?.imports ?? []) deferred.add(path);
  return deferred;
}

/** A package's CommonJS side, if this thread has loaded that. */
function loadedTwin({ importer, path }: OnResolveArgs): string | undefined {
  try {
    const twin = createRequire(importer).resolve(path);
    return require.cache[twin] && twin;
  } catch {
    // It is only an ES module.
    return undefined;
  }
}

/** What a local bundle does otherwise than a deployed one: installed packages stay where they are, and so do files. */
export function localPlugin({ directory, isShared, known }: LocalBuild): Plugin {
  const nameOf = (path: string): string => slashedPath(directory, path);
  const inputOf = (path: string) => known?.inputs[nameOf(path)];
  const deferred = known && deferredModules(known);
  const plain = known && isShared ? plainJavaScript(known, directory) : undefined;

  function isLazyCommonJs({ kind, importer, path }: OnResolveArgs): boolean {
    const found = inputOf(importer)?.imports.find((each) => each.kind === kind && each.original === path);
    return kind === 'dynamic-import' && known?.inputs[found?.path ?? '']?.format === 'cjs';
  }

  function leftToNode(file: string, args: OnResolveArgs): OnResolveResult | undefined {
    const isPackage = packageOf(file) !== undefined && !packageOf(args.importer) && !args.path.startsWith('.');
    const format = isPackage || file.endsWith('.node') ? nodeFormatOf(file) : plain?.get(file);
    if (format === 'cjs') return commonJs(required(file));
    if (!format || args.kind === 'require-call') return undefined;
    const twin = known && isShared && isPackage && loadedTwin(args);
    if (twin) return { namespace: 'saga-source', path: esModule(required(twin)) };
    const url = pathToFileURL(file).href;
    const isInOrder = args.kind === 'import-statement' && deferred?.has(nameOf(args.importer)) === false;
    return isInOrder ? { namespace: 'saga-source', path: importedInTurn(url) } : { path: url, external: true };
  }

  function load(path: string): OnLoadResult {
    const format = inputOf(path)?.format;
    const ran = ranModules.has(path)
      ? `__sagaHost.ranModules.get(${text(path)})`
      : require.cache[path] && required(path);
    if (known && isShared && ran) return { contents: format === 'esm' ? esModule(ran) : `module.exports = ${ran};` };
    let contents = withOwnPlace(path, readFileSync(path, 'utf8'));
    if (known && isShared) {
      const own = format === 'esm' ? '__sagaSelf' : format === 'cjs' ? 'module.exports' : '{}';
      if (format === 'esm') contents += `\n;import * as __sagaSelf from ${text(path)}`;
      contents += `\n;__sagaHost.ranModules.set(${text(path)}, ${own});`;
    }
    return { contents, loader: 'default' };
  }

  return {
    name: 'local',
    setup(build) {
      build.onResolve({ filter: /^saga-(require|source):/ }, ({ path }) => {
        const colon = path.indexOf(':');
        return { namespace: path.slice(0, colon), path: path.slice(colon + 1) };
      });
      build.onResolve({ filter: /./ }, async (args) => {
        const { path, kind, importer, resolveDir, pluginData } = args;
        if (path.startsWith('file:')) return { path, external: true };
        if (pluginData === ASKED_BY_PLUGIN || path === importer) return undefined;
        // As Node and a deployed bundle give it: all the exports as the default, and each by its name.
        if (isLazyCommonJs(args)) return { namespace: 'saga-lazy', path: `${importer} ${path}.mjs`, pluginData: args };
        const found = await build.resolve(path, { kind, importer, resolveDir, pluginData: ASKED_BY_PLUGIN });
        if (found.errors.length === 0) return found.external ? undefined : leftToNode(found.path, args);
        // What is loaded only on demand may be missing until then, and `require` also finds an addon.
        if (kind === 'require-call') return commonJs(required(resolve(resolveDir, 'index.js'), path));
        return kind === 'dynamic-import' ? { path, external: true } : undefined;
      });
      build.onLoad({ filter: /./, namespace: 'saga-require' }, ({ path }) => ({
        contents: `module.exports = ${path};`,
      }));
      build.onLoad({ filter: /./, namespace: 'saga-source' }, ({ path }) => ({ contents: path }));
      build.onLoad({ filter: /./, namespace: 'saga-lazy' }, ({ pluginData: { path, resolveDir } }) => ({
        contents: `export * from ${text(path)}; export { default } from ${text(path)};`,
        resolveDir,
      }));
      build.onLoad({ filter: /\.[cm]?[jt]sx?$/, namespace: 'file' }, ({ path, with: { type } }) =>
        type ? undefined : load(path),
      );
    },
  };
}
