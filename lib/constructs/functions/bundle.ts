import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Code } from 'aws-cdk-lib/aws-lambda';
import { type BuildFailure, buildSync } from 'esbuild';
import { MANIFEST_FILE } from '../../contract/deployment';
import { SagaError } from '../../contract/errors';
import type { Manifest } from '../../contract/manifest/manifest';
import { packagePath } from '../../contract/package-path';

export interface BundleOptions {
  /** Packages to leave out, because a layer or the runtime has them. @default ['@aws-sdk/*'] */
  readonly external?: readonly string[];
  /** @default false */
  readonly sourceMap?: boolean;
}

/** What CommonJS code expects to find, in an ES module. */
const COMMONJS_SHIM = [
  "import { createRequire as __sagaRequire } from 'node:module';",
  "import { fileURLToPath as __sagaPath } from 'node:url';",
  'const require = __sagaRequire(import.meta.url);',
  "const __sagaFile = __sagaPath(import.meta.url), __sagaDirectory = __sagaPath(new URL('.', import.meta.url));",
].join('');

let scratch: string | undefined;

/** CDK copies an asset when a function first uses it, so the folder lasts until the process ends. */
export function scratchFolder(): string {
  if (!scratch) {
    const root = mkdtempSync(join(tmpdir(), 'cdk-saga-'));
    process.once('exit', () => rmSync(root, { recursive: true, force: true }));
    scratch = root;
  }
  return mkdtempSync(join(scratch, 'bundle-'));
}

/** A checkout has the entries as source, and the built package as ES modules. */
function entryPath(name: string): string {
  return JSON.stringify(join(__dirname, '..', '..', '..', __filename.endsWith('.ts') ? '.' : 'esm', 'lambdas', name));
}

/** Bundles a saga's functions with esbuild, each entry and each module once. */
export class Bundler {
  private readonly assets = new Map<string, Code>();

  constructor(
    private readonly manifest: Manifest,
    private readonly directory: string,
    private readonly options: BundleOptions = {},
  ) {}

  /** One of the entry files in `lambdas`. */
  entry(name: string, { prompts = false } = {}): Code {
    return this.code(name, `export { handler } from ${entryPath(name)};`, prompts);
  }

  /** A user's module, inside the guard. */
  handlers(module: string): Code {
    const source = [
      `import * as handlers from ${JSON.stringify(join(this.directory, module))};`,
      `import { actionHandler } from ${entryPath('action')};`,
      'export const handler = actionHandler(handlers);',
    ];
    return this.code(`handlers ${module}`, source.join('\n'), false);
  }

  private code(id: string, contents: string, prompts: boolean): Code {
    const asset = this.assets.get(id) ?? this.build(id, contents, prompts);
    this.assets.set(id, asset);
    return asset;
  }

  private build(id: string, contents: string, prompts: boolean): Code {
    const outdir = scratchFolder();
    try {
      buildSync({
        stdin: { contents, resolveDir: this.directory },
        // Paths end up in the bundle, and an asset's hash should not depend on where the app was started.
        absWorkingDir: this.directory,
        outdir,
        entryNames: 'index',
        outExtension: { '.js': '.mjs' },
        // What is imported lazily, such as JSONata, gets a file of its own that a cold start does not read.
        splitting: true,
        bundle: true,
        platform: 'node',
        target: 'node22',
        format: 'esm',
        // Names stay as they are, because a spec matches errors by them.
        minifyWhitespace: true,
        minifySyntax: true,
        keepNames: true,
        sourcemap: this.options.sourceMap ?? false,
        external: [...(this.options.external ?? ['@aws-sdk/*'])],
        banner: { js: COMMONJS_SHIM },
        define: { __dirname: '__sagaDirectory', __filename: '__sagaFile' },
        logLevel: 'silent',
      });
      writeFileSync(join(outdir, MANIFEST_FILE), JSON.stringify(this.manifest));
      if (prompts) cpSync(packagePath('prompts'), join(outdir, 'prompts'), { recursive: true });
      return Code.fromAsset(outdir);
    } catch (error) {
      const problems = (error as BuildFailure).errors?.map(({ location, text }) =>
        location ? `${join(this.directory, location.file)}:${location.line}: ${text}` : text,
      );
      throw problems ? new SagaError('Saga.BundleFailed', `Cannot bundle ${id}.\n${problems.join('\n')}`) : error;
    }
  }
}
