import { join } from 'node:path';
import type { BuildOptions } from 'esbuild';

export const ROOT = join(__dirname, '..', '..');
export const DIST = join(ROOT, 'dist');

export const COMMON = {
  absWorkingDir: ROOT,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  logLevel: 'warning',
  metafile: true,
  // Jest, which `cdk init` sets up, cannot run `import()`. A lazy `require` is also the quicker of the two.
  supported: { 'dynamic-import': false },
} satisfies BuildOptions;

/** Other builds of a library, for where one is bundled. */
export const ALIASES = {
  // Its main file hides its imports from a bundler.
  'jsonc-parser': 'jsonc-parser/lib/esm/main.js',
  // The generator of types imports all of Prettier, and is told not to call it.
  prettier: 'prettier/standalone',
};
