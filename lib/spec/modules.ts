import { existsSync, readFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { lexModule } from '../bundle/lexer';
import { esbuild, handlerOptions, missingLoader } from '../bundle/options';
import { isFile } from '../bundle/paths';
import { messageOf } from '../contract/errors';
import { actionUses, handlerOf } from './calls';
import type { SagaFile } from './tree';

export interface ModuleInfo {
  readonly problem?: string;
  /** Absent where they cannot be known without running the module, as with CommonJS. */
  readonly exports?: readonly string[];
}

/** The file that a spec's module path means, with the extensions that an import would try. */
export function modulePath(directory: string, written: string): string {
  const path = resolve(directory, written);
  const tries = [
    path,
    path.replace(/\.([cm]?)js$/, '.$1ts'),
    ...['.ts', '.js', '.mjs', '/index.ts', '/index.js'].map((end) => path + end),
  ];
  return tries.find(isFile) ?? path;
}

const inspected = new WeakMap<SagaFile, Map<string, ModuleInfo>>();

/** A module's exports, found without running it. */
export function inspectModule(file: SagaFile, written: string): ModuleInfo {
  const known = inspected.get(file) ?? new Map<string, ModuleInfo>();
  inspected.set(file, known);
  if (!known.has(written)) {
    const path = modulePath(file.directory, written);
    const exports = plainExports(path);
    const isEnough = exports && exportsNeeded(file, written).every((name) => exports.includes(name));
    known.set(written, isEnough ? { exports } : inspect(path, written, file.directory));
  }
  return known.get(written) as ModuleInfo;
}

function exportsNeeded(file: SagaFile, written: string): string[] {
  const names = new Set([...actionUses(file).map(({ name }) => name), ...Object.keys(file.spec.actions ?? {})]);
  return [...names].flatMap((name) => {
    const handler = handlerOf(file, name);
    return handler?.module === written ? handler.export : [];
  });
}

/** What a lexer sees, in a fraction of the time that esbuild takes to start. It misses `export *` and CommonJS. */
function plainExports(path: string): string[] | undefined {
  try {
    return lexModule(readFileSync(path, 'utf8'))[1].map(({ n }) => n);
  } catch {
    return undefined;
  }
}

function inspect(path: string, written: string, directory: string): ModuleInfo {
  if (!existsSync(path)) return { problem: `There is no module ${written}. The path is relative to the saga's file.` };
  try {
    const options = {
      ...handlerOptions(directory),
      packages: 'external',
      outdir: directory,
      allowOverwrite: true,
    } as const;
    const { metafile, outputFiles } = esbuild().buildSync({ ...options, entryPoints: [path] });
    const output = Object.values(metafile.outputs).find(({ entryPoint }) => entryPoint);
    const isOpaque =
      metafile.inputs[output?.entryPoint ?? '']?.format === 'cjs' ||
      outputFiles.some(({ text }) => /^export \* from|__reExport\(/m.test(text));
    return isOpaque ? {} : { exports: output?.exports ?? [] };
  } catch (error) {
    const { errors = [] } = error as import('esbuild').BuildFailure;
    // The construct may name a loader, which a check cannot see.
    const first = errors.find((each) => !missingLoader(each));
    if (errors.length > 0 && !first) return {};
    const place = first?.location
      ? `${relative('.', resolve(directory, first.location.file))}:${first.location.line}: `
      : '';
    return { problem: `${written} does not build. ${place}${first?.text ?? messageOf(error)}` };
  }
}
