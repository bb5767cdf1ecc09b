import { readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { SagaError } from '../contract/errors';
import type { Diagnostic } from './diagnostic';
import { Source } from './source';
import { buildTree, type SagaFile } from './tree';
import { pointer, validate } from './validate';

export const UNREADABLE_FILE = 'Saga.UnreadableFile';
export const MAX_FILE_BYTES = 1024 * 1024;

/** A saga's path, or the value that its YAML would have. */
export type SpecInput = string | object;

export interface Loaded {
  /** Present even with errors, so long as there is enough of a saga to look at. */
  readonly file?: SagaFile;
  readonly diagnostics: Diagnostic[];
}

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: 'There is no such file. Check the path.',
  EACCES: 'It may not be read. Check its permissions.',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'It is not UTF-8 or UTF-16 text. Save it as UTF-8.',
};

/** The text of a file as editors and PowerShell save it: UTF-8, or UTF-16 with a byte order mark. */
export function readText(path: string, maxBytes = MAX_FILE_BYTES): string {
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) throw new Error('It is a folder. Name a file in it.');
    if (stats.size > maxBytes) throw new Error(`It is larger than the limit of ${maxBytes} bytes.`);
    const bytes = readFileSync(path);
    const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new SagaError(UNREADABLE_FILE, `Cannot read ${path}. ${FILE_PROBLEMS[code] ?? message}`);
  }
}

/** Reads a saga and the sagas that it includes. Only a root file that cannot be read at all throws. */
export function loadSaga(spec: SpecInput, directory = process.cwd()): Loaded {
  const diagnostics: Diagnostic[] = [];
  const loaded = new Map<string, SagaFile | undefined>();

  function build(source: Source, folder: string, trail: readonly string[]): SagaFile | undefined {
    diagnostics.push(...source.diagnostics);
    if (source.value === undefined) return undefined;
    const { spec: valid, diagnostics: found, damaged } = validate(source);
    diagnostics.push(...found);
    if (!valid) return undefined;
    const tree = buildTree(valid, (child, at) => {
      try {
        return read(isAbsolute(child) ? child : join(folder, child), trail);
      } catch (error) {
        if (!(error instanceof SagaError)) throw error;
        diagnostics.push(
          source.diagnose(at, error.name === UNREADABLE_FILE ? 'missing-file' : 'saga-cycle', 'error', error.message),
        );
        return undefined;
      }
    });
    return {
      source,
      directory: resolve(folder),
      spec: valid,
      ...tree,
      isDamaged: (path) => damaged.has(pointer(path)),
    };
  }

  function read(path: string, trail: readonly string[]): SagaFile | undefined {
    const text = readText(path);
    const real = realpathSync(path);
    if (trail.includes(real))
      throw new SagaError('Saga.Cycle', `${path} includes itself, which makes a cycle. Remove this step.`);
    if (!loaded.has(real)) loaded.set(real, build(new Source(path, text), dirname(path), [...trail, real]));
    return loaded.get(real);
  }

  const file =
    typeof spec === 'string'
      ? read(spec, [])
      : build(new Source('<spec>', stringify(spec, { lineWidth: 0 })), directory, []);
  return { file, diagnostics };
}
