import { realpathSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import type { Metafile } from 'esbuild';
import { Errors, SagaError } from '../contract/errors';
import { HOST } from './local-host';
import { localPlugin, OWN_PLACE } from './local-plugin';
import { buildFailure, esbuild, handlerOptions } from './options';
import { scratchFolder } from './scratch';

const text = JSON.stringify;

function entryOf(paths: readonly string[]): string {
  const imports = paths.map(
    (path, index) =>
      `import ${text(`saga-source:__sagaHost.loading = ${text(path)};`)}; import * as m${index} from ${text(path)};`,
  );
  return `${imports.join('\n')}\nexport default { ${paths.map((path, index) => `${text(path)}: m${index}`)} };`;
}

/** Lazy imports, and packages that are ES modules, are built by what a first pass shows of them. */
function needsSecondPass({ inputs }: Metafile): boolean {
  return Object.values(inputs).some(({ imports }) =>
    imports.some(({ kind, path }) => kind === 'dynamic-import' || path.startsWith('file:')),
  );
}

/**
 * Builds modules of handlers to run on this computer, and returns the bundle's file, which has a folder to itself.
 * They go into one bundle, so that a module that several import, such as a fake service, runs once.
 */
export async function buildLocally(paths: readonly string[], sagaDirectory: string, isShared = false): Promise<string> {
  const directory = realpathSync(sagaDirectory);
  const outfile = join(scratchFolder(), 'handlers.mjs');
  const home = text(paths[0]);
  const build = (known?: Metafile) =>
    esbuild().build({
      ...handlerOptions(directory),
      stdin: { contents: entryOf(paths), resolveDir: directory },
      outfile,
      publicPath: dirname(outfile),
      target: `node${process.versions.node}`,
      // Of a package's builds, the one that Node would take.
      conditions: [],
      nodePaths: process.env.NODE_PATH?.split(delimiter).filter(Boolean),
      sourcemap: 'inline',
      banner: {
        js: `const __sagaHost = globalThis[Symbol.for(${text(HOST)})], require = __sagaHost.createRequire(${home});`,
      },
      define: OWN_PLACE,
      plugins: [localPlugin({ directory, isShared, known })],
    });
  try {
    const first = await build();
    const { outputFiles } = isShared || needsSecondPass(first.metafile) ? await build(first.metafile) : first;
    for (const { path, contents } of outputFiles) writeFileSync(path, contents);
    return outfile;
  } catch (error) {
    rmSync(dirname(outfile), { recursive: true });
    throw new SagaError(
      Errors.unusableHandler,
      buildFailure(`Cannot load ${paths.join(', ')}.`, directory, error).message,
    );
  }
}
