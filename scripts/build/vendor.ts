import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { packageOf } from '../../lib/bundle/packages';
import { slashedPath } from '../../lib/bundle/paths';
import { dependencies, peerDependencies } from '../../package.json';
import { ALIASES, COMMON, DIST, ROOT } from './settings';

const VENDOR = join(DIST, 'lib', 'vendor');
const INSTALLED = Object.keys({ ...dependencies, ...peerDependencies });

function packageNamedBy(specifier: string): string {
  return packageOf(`node_modules/${specifier}`) as string;
}

/** A library that users do not install ships inside the package. */
export function isVendored(specifier: string): boolean {
  return !specifier.startsWith('.') && !isBuiltin(specifier) && !INSTALLED.includes(packageNamedBy(specifier));
}

function entryFor(specifier: string): string {
  return join(VENDOR, `${specifier.replace(/\.js$/, '')}.js`);
}

function specifierFrom(folder: string, file: string): string {
  return `./${slashedPath(folder, file)}`;
}

/** Bundles nothing: it points a module's imports of vendored libraries at their copies, and leaves the rest as written. */
export function importingVendored(outdir: string): Plugin {
  return {
    name: 'importing-vendored',
    setup({ onResolve }) {
      onResolve({ filter: /./ }, ({ kind, path, resolveDir }) => {
        if (kind === 'entry-point') return undefined;
        const folder = join(outdir, relative(ROOT, resolveDir));
        return { path: isVendored(path) ? specifierFrom(folder, entryFor(path)) : path, external: true };
      });
    },
  };
}

/** One bundle for all of a library's entry points, which share its classes, and a file for each that loads only that one. */
async function vendorPackage(name: string, specifiers: readonly string[]): Promise<string[]> {
  const outfile = join(VENDOR, `${name}.bundle.js`);
  const loaders = specifiers.map(
    (each) => `exports[${JSON.stringify(each)}] = () => require(${JSON.stringify(each)});`,
  );
  const { metafile } = await build({
    ...COMMON,
    stdin: { contents: loaders.join('\n'), resolveDir: ROOT },
    outfile,
    bundle: true,
    external: INSTALLED,
    // An alias of a package would also apply to its subpaths.
    alias: name === 'prettier' ? {} : ALIASES,
  });
  for (const specifier of specifiers) {
    const entry = entryFor(specifier);
    const bundle = JSON.stringify(specifierFrom(dirname(entry), outfile));
    mkdirSync(dirname(entry), { recursive: true });
    writeFileSync(entry, `module.exports = require(${bundle})[${JSON.stringify(specifier)}]();\n`);
  }
  return Object.keys(metafile.inputs);
}

/** Returns the files that went into the copies. */
export async function vendor(specifiers: readonly string[]): Promise<string[]> {
  const unique = [...new Set(specifiers)].sort();
  const bundled = [...new Set(unique.map(packageNamedBy))].map((name) =>
    vendorPackage(
      name,
      unique.filter((each) => packageNamedBy(each) === name),
    ),
  );
  return (await Promise.all(bundled)).flat();
}

/** The name, version and licence of each library that has a file among these. */
export function licencesOf(inputs: readonly string[]): string {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const notices = [...folders].sort().map((folder) => {
    const read = (file: string): string => readFileSync(join(ROOT, folder, file), 'utf8');
    const { name, version, license } = JSON.parse(read('package.json'));
    const files = readdirSync(join(ROOT, folder)).filter((file) => /^licen[cs]e/i.test(file));
    return [`== ${name}@${version} (${license})`, ...files.map(read)].join('\n\n');
  });
  return notices.join('\n\n');
}
