import { readFileSync } from 'node:fs';
import { dirname, extname, resolve } from 'node:path';
import type { Metafile } from 'esbuild';
import { lexModule } from './lexer';
import { foldersUpFrom, readPackage } from './packages';
import { isFile } from './paths';

/** What only a bundle defines in an ES module. */
const COMMONJS_NAMES = /(?<![\w$.]|(?:const|let|var) )(?:__dirname\b|__filename\b|require\()/g;

function isEsModuleByName(path: string): boolean {
  if (extname(path) !== '.js') return extname(path) === '.mjs';
  for (const folder of foldersUpFrom(dirname(path))) {
    const settings = readPackage(folder);
    if (settings) return settings.type === 'module';
  }
  return false;
}

/** How Node loads a file with no help. Nothing if its own text takes a bundler, as TypeScript does. */
export function nodeFormatOf(path: string): 'cjs' | 'esm' | undefined {
  if (path.endsWith('.node') || path.endsWith('.cjs')) return 'cjs';
  if (!/\.m?js$/.test(path)) return undefined;
  let lexed: ReturnType<typeof lexModule>;
  try {
    lexed = lexModule(readFileSync(path, 'utf8'));
  } catch {
    return undefined;
  }
  const [imports, , , hasModuleSyntax] = lexed;
  if (!isEsModuleByName(path)) return hasModuleSyntax ? undefined : 'cjs';
  return imports.every(({ n }) => !n?.startsWith('.') || isFile(resolve(dirname(path), n))) ? 'esm' : undefined;
}

function leansOnShim(path: string): boolean {
  const source = readFileSync(path, 'utf8');
  const used = new Set(source.match(COMMONJS_NAMES)?.map((name) => name.replace('(', '')));
  return [...used].some((name) => !new RegExp(`(?:const|let|var) ${name}\\b`).test(source));
}

/** Of a build's inputs, the files that Node can load as they are, and all that they import too. */
export function plainJavaScript({ inputs }: Metafile, directory: string): Map<string, 'cjs' | 'esm'> {
  const plain = new Map<string, 'cjs' | 'esm'>();
  for (const name of Object.keys(inputs)) {
    const path = resolve(directory, name);
    const format = name.startsWith('saga-') && name.includes(':') ? undefined : nodeFormatOf(path);
    if (format === 'cjs' || (format === 'esm' && !leansOnShim(path))) plain.set(name, format);
  }
  const isPlainImport = ({
    path,
    original = '',
    external,
    kind,
    with: attributes,
  }: Metafile['inputs'][string]['imports'][number]): boolean => {
    if (external || path.startsWith('saga-require:')) return true;
    if (!original.startsWith('.') && !original.startsWith('#')) return false;
    if (path.endsWith('.json')) return kind === 'require-call' || attributes?.type === 'json';
    return kind === 'require-call' ? plain.get(path) === 'cjs' : plain.has(path);
  };
  for (let size = -1; size !== plain.size; ) {
    size = plain.size;
    for (const name of plain.keys()) if (!inputs[name]?.imports.every(isPlainImport)) plain.delete(name);
  }
  return new Map([...plain].map(([name, format]) => [resolve(directory, name), format]));
}
