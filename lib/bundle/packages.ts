import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, SagaError } from '../contract/errors';

export const BUNDLE_FAILED = 'Saga.BundleFailed';

export interface PackageJson {
  readonly type?: string;
  readonly dependencies?: object;
  readonly optionalDependencies?: object;
  readonly peerDependencies?: object;
  readonly 'cdk-saga'?: { readonly bundling?: { readonly loader?: Record<string, string> } };
}

/** The folder, and each that holds it. */
export function foldersUpFrom(folder: string): string[] {
  return folder === dirname(folder) ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
}

export function readPackage(folder: string): PackageJson | undefined {
  const path = join(folder, 'package.json');
  try {
    return existsSync(path) ? JSON.parse(new TextDecoder().decode(readFileSync(path))) : undefined;
  } catch (error) {
    throw new SagaError(BUNDLE_FAILED, `Cannot read ${path}. ${messageOf(error)}`);
  }
}

/** The installed package that a file belongs to. None for a file of the project. */
export function packageOf(path: string): string | undefined {
  return /^(?:.*\/)?node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path.replaceAll('\\', '/'))?.[1];
}
