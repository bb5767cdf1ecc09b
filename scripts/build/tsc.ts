import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { ROOT } from './settings';

export const TSC = join(dirname(require.resolve('typescript/package.json')), 'bin', 'tsc');

/** It prints to standard error, because `npm pack --json` owns standard output. */
export function emitDeclarations(...flags: string[]): void {
  execFileSync(process.execPath, [TSC, '-p', 'tsconfig.build.json', ...flags], { cwd: ROOT, stdio: ['ignore', 2, 2] });
}
