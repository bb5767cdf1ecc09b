import { SagaError } from '../contract/errors';
import { BUNDLE_FAILED, foldersUpFrom, readPackage } from './packages';

// The public declarations reach this file, so it must not import esbuild.

export interface BundleOptions {
  /** Packages to leave out, because a layer or the runtime has them. @default ['@aws-sdk/*'] */
  readonly external?: readonly string[];
  /** Packages to ship with the handlers as they are installed, such as those with a native addon. @default none */
  readonly nodeModules?: readonly string[];
  /** Files and folders that handlers read, relative to the saga's file. @default none */
  readonly files?: readonly string[];
  /** esbuild's loaders by extension, such as `{ '.html': 'text' }`. @default "cdk-saga".bundling.loader in package.json */
  readonly loader?: Readonly<Record<string, string>>;
  /** @default false */
  readonly sourceMap?: boolean;
}

export const AWS_SDK = '@aws-sdk/*';

export function checkOptions(options: BundleOptions): void {
  for (const key of ['external', 'nodeModules', 'files'] as const) {
    const value = options[key] ?? [];
    if (!Array.isArray(value) || !value.every((each) => typeof each === 'string' && each !== ''))
      throw new SagaError(BUNDLE_FAILED, `bundling.${key} must be a list of names, and is ${JSON.stringify(value)}.`);
  }
}

/** A local run never sees the CDK app, so what both must know is in the nearest package.json that has it. */
export function projectLoaders(directory: string): Record<string, string> {
  for (const folder of foldersUpFrom(directory)) {
    const loader = readPackage(folder)?.['cdk-saga']?.bundling?.loader;
    if (loader) return loader;
  }
  return {};
}

export function loaderSetting(loader: object): string {
  return `"cdk-saga": ${JSON.stringify({ bundling: { loader } })}`;
}
