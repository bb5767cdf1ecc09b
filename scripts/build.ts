import { cpSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { slashedPath } from '../lib/bundle/paths';
import { buildPage, PAGE_FILE } from '../lib/console/build-page';
import { languageSchema } from '../lib/spec/language-schema';
import { ALIASES, COMMON, DIST, ROOT } from './build/settings';
import { emitDeclarations } from './build/tsc';
import { importingVendored, isVendored, licencesOf, vendor } from './build/vendor';

/** Loads users' modules, which may be ES modules, so its `import()` stays one. */
const IMPORTS_USERS_CODE = join('lib', 'bundle', 'local-host.ts');

const BROWSER_CODE = join('lib', 'console', 'web', sep);

function filesIn(folder: string): string[] {
  return readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .map((name) => join(folder, name))
    .filter((path) => statSync(join(ROOT, path)).isFile());
}

/** One file for each source file. Returns what they import of vendored libraries. */
async function buildEach(entryPoints: string[], options: BuildOptions & { outdir: string }): Promise<string[]> {
  const layout = { ...COMMON, outbase: ROOT, ...options, metafile: true } satisfies BuildOptions;
  const { metafile } = await build({ ...layout, entryPoints });
  const importers = Object.values(metafile.outputs).flatMap(({ entryPoint, imports }) =>
    imports.filter(({ path }) => isVendored(path)).map(({ path }) => ({ file: entryPoint as string, specifier: path })),
  );
  const files = [...new Set(importers.map(({ file }) => file))];
  await build({ ...layout, entryPoints: files, bundle: true, plugins: [importingVendored(options.outdir)] });
  return importers.map(({ specifier }) => specifier);
}

/** CommonJS, and every other file as it is, so that relative paths hold in both trees. */
async function buildModules(): Promise<string[]> {
  const files = filesIn('lib').filter((path) => !path.endsWith('.d.ts') && !path.startsWith(BROWSER_CODE));
  const sources = files.filter((path) => path.endsWith('.ts'));
  for (const path of files) if (!sources.includes(path)) cpSync(join(ROOT, path), join(DIST, path));
  const plain = sources.filter((path) => path !== IMPORTS_USERS_CODE);
  await buildEach([IMPORTS_USERS_CODE], { outdir: DIST, supported: {} });
  return buildEach(plain, { outdir: DIST });
}

/** The functions' code as ES modules: from CommonJS, a user's synth could neither drop what is unused nor load it later. */
async function buildFunctions(): Promise<string[]> {
  const outdir = join(DIST, 'esm');
  const layout = { format: 'esm', supported: {}, outdir } satisfies BuildOptions;
  const { metafile } = await build({
    ...COMMON,
    ...layout,
    entryPoints: [...filesIn('lambdas'), join('lib', 'handler.ts')],
    bundle: true,
    packages: 'external',
    write: false,
  });
  // A function's bundle defines `require`.
  const logOverride = { 'unsupported-require-call': 'silent' } as const;
  const vendored = await buildEach(Object.keys(metafile.inputs), { ...layout, logOverride });
  writeFileSync(join(outdir, 'package.json'), JSON.stringify({ type: 'module' }));
  return vendored;
}

async function buildConsolePage(): Promise<readonly string[]> {
  const { inputs = [], ...code } = await buildPage();
  writeFileSync(join(DIST, 'lib', 'console', PAGE_FILE), JSON.stringify(code));
  return inputs;
}

/** Of all that the commands import lazily, only what `saga check` needs goes into the bundle. */
const onlyCheck: Plugin = {
  name: 'only-check',
  setup({ onResolve }) {
    onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) => {
      const target = slashedPath(ROOT, join(resolveDir, path));
      const isLeftOut = kind === 'dynamic-import' && target.startsWith('lib/') && target !== 'lib/cli/check-files.js';
      return isLeftOut ? { path: posix.join('..', target), external: true } : undefined;
    });
  },
};

/** Finding and reading some 300 small files would take longer than the check itself. */
async function buildCli(): Promise<string[]> {
  const { metafile } = await build({
    ...COMMON,
    entryPoints: ['bin/saga.ts'],
    outdir: join(DIST, 'bin'),
    bundle: true,
    minify: true,
    external: ['esbuild'],
    alias: ALIASES,
    plugins: [onlyCheck],
  });
  return Object.keys(metafile.inputs);
}

async function buildPackage(): Promise<void> {
  rmSync(DIST, { recursive: true, force: true });
  const vendored = await vendor([...(await buildModules()), ...(await buildFunctions())]);
  const bundled = [...vendored, ...(await buildConsolePage()), ...(await buildCli())];
  writeFileSync(join(DIST, 'LICENSES.txt'), licencesOf(bundled));
  emitDeclarations();
  writeFileSync(join(DIST, 'schema.json'), JSON.stringify(languageSchema(), null, 2));
}

buildPackage().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
