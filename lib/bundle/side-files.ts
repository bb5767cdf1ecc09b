import { cpSync, existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { SagaError } from '../contract/errors';
import { BUNDLE_FAILED, packageOf } from './packages';
import { isFile, isWithin, slashedPath } from './paths';

/** A module that looks for files from where it lies, or from the working directory. Deployed, both are the bundle's root. */
export interface Reader {
  readonly path: string;
  /** What its texts name that is there beside it. */
  readonly names: readonly string[];
}

const OWN_PLACE = /\b__dirname\b|\b__filename\b|(?<!createRequire\()\bimport\.meta\.(?:url|dirname|filename)\b/;
const READS = /\b(?:readFile|readdir|createReadStream|opendir)(?:Sync)?\b/;
const READS_RELATIVE = /\b(?:readFile|createReadStream)(?:Sync)?\(\s*['"`][.\w]/;
const COMMENTS = /^\s*(?:\/\/|\/?\*).*/gm;
const IMPORTS = /(?:\bfrom|\bimport|\brequire)\s*\(?\s*(['"])[^'"\n]*\1/g;
/** A text that could be a path, or the part of a template after `${__dirname}`. */
const PATH_TEXT = /(?:['"`]|\}(?=\/))\/?([\w.@][\w.@/ -]{0,200})(?=['"`]|\$\{)/g;

/** Judges by the text alone, so it can miss a path that is put together elsewhere. */
export function readersAmong(modules: readonly string[]): Reader[] {
  return modules.flatMap((path) => {
    const whole = /\.[cm]?[jt]sx?$/.test(path) && existsSync(path) ? readFileSync(path, 'utf8') : '';
    const isReader = (text: string): boolean => OWN_PLACE.test(text) || (!packageOf(path) && READS_RELATIVE.test(text));
    const source = isReader(whole) ? whole.replace(COMMENTS, '').replace(IMPORTS, '') : '';
    if (!isReader(source)) return [];
    const texts = new Set([...source.matchAll(PATH_TEXT)].map(([, text]) => text as string));
    const names = [...texts].filter((text) => /\w/.test(text) && existsSync(resolve(dirname(path), text)));
    return names.length > 0 || (READS.test(source) && !packageOf(path)) ? [{ path, names }] : [];
  });
}

/** Where a listed file goes: wherever it lies as seen from a module that reads files, since those all move to the root. */
function placesOf(source: string, folders: readonly string[]): string[] {
  const places = folders.filter((folder) => isWithin(folder, source)).map((folder) => relative(folder, source));
  return places.length > 0 ? places : [basename(source)];
}

/** Copies `bundling.files` into a bundle that is otherwise whole. */
export function copyFiles(
  files: readonly string[],
  directory: string,
  folders: readonly string[],
  outdir: string,
): void {
  for (const file of files) {
    const source = resolve(directory, file);
    if (!existsSync(source))
      throw new SagaError(
        BUNDLE_FAILED,
        `bundling.files has "${file}", and there is no ${source}. The path is relative to the saga's file.`,
      );
    const filter = (from: string, to: string): boolean => {
      if (!isFile(to) || (isFile(from) && readFileSync(from).equals(readFileSync(to)))) return true;
      throw new SagaError(
        BUNDLE_FAILED,
        `bundling.files would put ${from} at ${relative(outdir, to)} in the bundle, where another file is. Rename it.`,
      );
    };
    for (const place of placesOf(source, folders))
      cpSync(source, join(outdir, place), { recursive: true, dereference: true, filter });
  }
}

/** Says what a module would look for in vain once it is deployed. */
export function missingFiles({ path, names }: Reader, files: readonly string[], directory: string): string[] {
  const folder = dirname(path);
  const shown = (each: string): string => slashedPath(directory, each) || '.';
  const shipped = files.map((file) => resolve(directory, file));
  const overlaps = (each: string): boolean => shipped.some((file) => isWithin(file, each) || isWithin(each, file));
  const name = packageOf(path);
  if (names.length === 0)
    return overlaps(folder)
      ? []
      : [`${shown(path)} seems to read files beside itself, and none is shipped. List them under bundling.files.`];
  return names.flatMap((text) => {
    const file = resolve(folder, text);
    if (isWithin(folder, file) && overlaps(file)) return [];
    if (name)
      return `The package ${name} seems to read files of its own, which a bundle does not have. List it under bundling.nodeModules.`;
    return isWithin(folder, file)
      ? `${shown(path)} seems to read ${text}, which is not shipped. List "${shown(file)}" under bundling.files.`
      : `${shown(path)} seems to read ${text}, which would be outside the bundle. Move it into the module's folder, and list it under bundling.files.`;
  });
}
