import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type AssetCode, Code } from 'aws-cdk-lib/aws-lambda';
import { FunctionBuilder } from '../../bundle/deployed';
import { foreignAddons } from '../../bundle/node-modules';
import { scratchFolder } from '../../bundle/scratch';
import { AWS_SDK, type BundleOptions, checkOptions, loaderSetting, projectLoaders } from '../../bundle/settings';
import { MANIFEST_FILE } from '../../contract/deployment';
import type { Manifest } from '../../contract/manifest/manifest';
import { packagePath } from '../../contract/package-path';

/** The id is the one by which a user acknowledges the warning. */
type Warn = (id: string, message: string) => void;

/** Bundles a saga's functions, each entry and each module once. */
export class Bundler {
  private readonly assets = new Map<string, AssetCode>();
  private readonly builder: FunctionBuilder;

  constructor(
    /** Absent for a function that serves no one saga. */
    private readonly manifest: Manifest | undefined,
    directory: string,
    private readonly options: BundleOptions = {},
    private readonly warn: Warn = () => {},
  ) {
    checkOptions(options);
    this.builder = new FunctionBuilder(directory, options);
    const { external = [AWS_SDK], loader = {} } = options;
    if (!external.some((name) => name === AWS_SDK || name === '@aws-sdk'))
      warn(
        'cdk-saga:bundled-sdk',
        `bundling.external replaces the default, so the AWS SDK is bundled into every function, which makes each several times larger. Add "${AWS_SDK}" to use Lambda's own.`,
      );
    const known = projectLoaders(directory);
    if (Object.entries(loader).some(([extension, name]) => known[extension] !== name))
      warn(
        'cdk-saga:local-loader',
        `Local runs and tests do not see bundling.loader. Put ${loaderSetting(loader)} in package.json, which they and the stack all read.`,
      );
  }

  /** One of the entry files in `lambdas`. */
  entry(name: string, { prompts = false } = {}): Code {
    return this.code(name, (outdir) => {
      this.builder.entry(name, outdir);
      if (prompts) cpSync(packagePath('prompts'), join(outdir, 'prompts'), { recursive: true });
    });
  }

  /** A user's module, inside the guard, for a function of that architecture. */
  handlers(module: string, architecture = 'arm64'): Code {
    const code = this.code(`handlers ${module}`, (outdir) => {
      for (const message of this.builder.handlers(module, outdir)) this.warn('cdk-saga:not-shipped', message);
    });
    if (this.options.nodeModules)
      for (const message of foreignAddons(code.path, architecture)) this.warn('cdk-saga:foreign-addon', message);
    return code;
  }

  private code(id: string, build: (outdir: string) => void): AssetCode {
    const known = this.assets.get(id);
    if (known) return known;
    const outdir = scratchFolder();
    if (this.manifest) writeFileSync(join(outdir, MANIFEST_FILE), JSON.stringify(this.manifest));
    build(outdir);
    const asset = Code.fromAsset(outdir);
    this.assets.set(id, asset);
    return asset;
  }
}
