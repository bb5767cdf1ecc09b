import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import type { BuildResult, Metafile } from 'esbuild';
import { optionalAddons } from './addons';
import { copyPackages } from './node-modules';
import { buildFailure, esbuild, handlerOptions } from './options';
import { isWithin, slashedPath } from './paths';
import { AWS_SDK, type BundleOptions } from './settings';
import { copyFiles, missingFiles, readersAmong } from './side-files';

type Built = BuildResult<{ metafile: true; write: false }>;

/** What CommonJS code expects to find, in an ES module. */
const COMMONJS_SHIM = [
  "import { createRequire as __sagaRequire } from 'node:module';",
  "import { fileURLToPath as __sagaPath } from 'node:url';",
  'const require = __sagaRequire(import.meta.url);',
  "const __sagaFile = __sagaPath(import.meta.url), __sagaDirectory = __sagaPath(new URL('.', import.meta.url));",
].join('');

/** A checkout has the entries as source, and the built package as ES modules. */
const OWN_CODE = join(__dirname, '..', '..', __filename.endsWith('.ts') ? '.' : 'esm');

/** esbuild gives `import()` of CommonJS only a default, where Node gives the names too. `import()` awaits a `then`. */
function withNamedExports(chunk: string): string {
  return chunk.replace(
    /export default ([\w$]+\(\));(?=\s*(?:\/[/*]|$))/,
    'const __sagaAll=$1;export default __sagaAll;export const then=(give)=>give({...__sagaAll,default:__sagaAll});',
  );
}

function bundledInputs({ outputs }: Metafile): string[] {
  return Object.values(outputs).flatMap(({ inputs }) =>
    Object.keys(inputs).filter((path) => inputs[path]?.bytesInOutput),
  );
}

/** Builds the code of Lambda functions, each into a folder whose `index.mjs` exports `handler`. */
export class FunctionBuilder {
  private readonly directory: string;

  constructor(
    /** The saga's paths are relative to this, which may be reached through a link. esbuild's are to the real one. */
    private readonly sagaDirectory: string,
    private readonly options: BundleOptions,
  ) {
    this.directory = realpathSync(sagaDirectory);
  }

  /** One of the entry files in `lambdas`. */
  entry(name: string, outdir: string): void {
    this.write(this.build(name, `export { handler } from ${this.specifier(OWN_CODE, 'lambdas', name)};`), outdir);
  }

  /** A user's module inside the guard, with what it reads. Returns warnings of what it may miss once deployed. */
  handlers(module: string, outdir: string): string[] {
    const { directory } = this;
    const { nodeModules = [], files = [] } = this.options;
    const source = [
      `import * as handlers from ${this.specifier(this.sagaDirectory, module)};`,
      `import { actionHandler } from ${this.specifier(OWN_CODE, 'lambdas', 'action')};`,
      'export const handler = actionHandler(handlers);',
    ].join('\n');
    const id = `handlers ${module}`;
    let built = this.build(id, source, nodeModules);
    const { inputs } = built.metafile;
    const entry = inputs['<stdin>']?.imports[0]?.path ?? module;
    const hasLoader = '.node' in handlerOptions(directory, this.options.loader).loader;
    const addons = optionalAddons(hasLoader ? {} : inputs, entry, directory);
    if (addons.external.length > 0) built = this.build(id, source, [...nodeModules, ...addons.external]);
    this.write(built, outdir);

    // A handler that imports the client has the package's CommonJS files too.
    const own = [join(OWN_CODE, 'lambdas'), join(OWN_CODE, 'lib'), join(__dirname, '..')];
    const modules = bundledInputs(built.metafile).map((path) => resolve(directory, path));
    const readers = readersAmong(modules.filter((path) => !own.some((folder) => isWithin(folder, path))));
    const home = dirname(resolve(directory, entry));
    copyPackages(nodeModules, [home, directory], outdir);
    copyFiles(files, directory, [home, ...readers.map(({ path }) => dirname(path))], outdir);
    return [...new Set([...addons.warnings, ...readers.flatMap((reader) => missingFiles(reader, files, directory))])];
  }

  /** Relative, because a source map holds the entry's text. */
  private specifier(...parts: string[]): string {
    const way = slashedPath(this.directory, resolve(...parts));
    return JSON.stringify(isAbsolute(way) ? way : `./${way}`);
  }

  private build(id: string, contents: string, leftOut: readonly string[] = []): Built {
    const { directory, options } = this;
    const shared = handlerOptions(directory, options.loader);
    try {
      return esbuild().buildSync({
        ...shared,
        // An addon is read only to be found. One that is found is then refused or left out.
        loader: { '.node': 'empty', ...shared.loader },
        stdin: { contents, resolveDir: directory },
        // Nothing is written there. A source map's paths are relative to it, and so the same wherever the project is.
        outdir: directory,
        allowOverwrite: true,
        entryNames: 'index',
        outExtension: { '.js': '.mjs' },
        // What is imported lazily, such as JSONata, gets a file of its own that a cold start does not read.
        splitting: true,
        target: 'node22',
        minifyWhitespace: true,
        minifySyntax: true,
        sourcemap: options.sourceMap ?? false,
        external: [...(options.external ?? [AWS_SDK]), ...leftOut],
        banner: { js: COMMONJS_SHIM },
        define: { __dirname: '__sagaDirectory', __filename: '__sagaFile' },
      });
    } catch (error) {
      throw buildFailure(`Cannot bundle ${id}.`, directory, error);
    }
  }

  private write({ outputFiles, metafile }: Built, outdir: string): void {
    for (const file of outputFiles) {
      const name = relative(this.directory, file.path);
      const isCommonJs = metafile.inputs[metafile.outputs[name]?.entryPoint ?? '']?.format === 'cjs';
      mkdirSync(dirname(join(outdir, name)), { recursive: true });
      writeFileSync(join(outdir, name), isCommonJs ? withNamedExports(file.text) : file.contents);
    }
  }
}
