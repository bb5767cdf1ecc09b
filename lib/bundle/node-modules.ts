import { cpSync, existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import { SagaError } from '../contract/errors';
import { BUNDLE_FAILED, foldersUpFrom, packageOf, readPackage } from './packages';

/** How an ELF header names the processors that Lambda has. */
const ELF_MACHINES: Readonly<Record<number, string>> = { 62: 'x86_64', 183: 'arm64' };

function installed(name: string, from: string): string | undefined {
  const folder = foldersUpFrom(from)
    .map((each) => join(each, 'node_modules', name))
    .find(existsSync);
  return folder && realpathSync(folder);
}

/** Copies packages as they are installed, with all that they depend on. Each is looked for from the folders in turn. */
export function copyPackages(names: readonly string[], from: readonly string[], outdir: string): void {
  /** By its place in the bundle, where a package comes from. */
  const placed = new Map<string, string>();
  for (const name of names) {
    const source =
      packageOf(`node_modules/${name}`) === name && from.map((each) => installed(name, each)).find(Boolean);
    if (!source)
      throw new SagaError(
        BUNDLE_FAILED,
        `bundling.nodeModules has "${name}", which is no installed package. Check its name, or run "npm install ${name}".`,
      );
    placed.set(join(outdir, 'node_modules', name), source);
  }
  for (const [place, source] of placed) {
    const filter = (path: string): boolean => path === source || !['node_modules', '.git'].includes(basename(path));
    cpSync(source, place, { recursive: true, dereference: true, filter });
    const { dependencies, optionalDependencies, peerDependencies } = readPackage(source) ?? {};
    for (const name of Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies })) {
      const wanted = installed(name, source);
      const seen = foldersUpFrom(place)
        .map((each) => placed.get(join(each, 'node_modules', name)))
        .find(Boolean);
      // Another version that it would find first is hidden by a copy of its own.
      if (wanted && wanted !== seen) placed.set(join(seen ? place : outdir, 'node_modules', name), wanted);
    }
  }
}

function linuxArchitectureOf(addon: string): string | undefined {
  const header = readFileSync(addon);
  const isElf = header.length >= 20 && header.toString('latin1', 0, 4) === '\x7fELF';
  return isElf ? ELF_MACHINES[header.readUInt16LE(18)] : undefined;
}

/** Warns of each shipped package that has addons, none of them built for the function. */
export function foreignAddons(outdir: string, architecture: string): string[] {
  const fits = new Map<string | undefined, boolean>();
  for (const path of readdirSync(outdir, { recursive: true, withFileTypes: true })) {
    if (!path.isFile() || !path.name.endsWith('.node')) continue;
    const name = packageOf(path.parentPath.slice(outdir.length));
    fits.set(name, fits.get(name) || linuxArchitectureOf(join(path.parentPath, path.name)) === architecture);
  }
  const cpu = architecture === 'arm64' ? 'arm64' : 'x64';
  return [...fits]
    .filter(([name, isFit]) => name && !isFit)
    .map(
      ([name]) =>
        `The native addon of ${name} is not built for Linux on ${architecture}, which the function runs. Install it for that ("npm install --os=linux --cpu=${cpu}"), or set "architecture" in actionProps.`,
    );
}
