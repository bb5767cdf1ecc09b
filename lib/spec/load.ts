import { realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { Errors, messageOf, SagaError } from '../contract/errors';
import type { Diagnostic } from './diagnostic';
import { MAX_STEPS } from './limits';
import { readText } from './text/read-text';
import { misreadScalars } from './text/scalars';
import { Source } from './text/source';
import { buildTree, type SagaFile } from './tree';
import { pointer, validate } from './validate';

/** A saga's path, or the value that its YAML would have. */
export type SpecInput = string | object;

export interface Loaded {
  /** Present even with errors, so long as there is enough of a saga to look at. */
  readonly file?: SagaFile;
  readonly diagnostics: Diagnostic[];
}

function sourceOfObject(spec: object): Source {
  try {
    // With `compat`, text such as "no" is quoted, and so is not taken for a slip.
    return new Source('<spec>', stringify(spec, { lineWidth: 0, compat: 'yaml-1.1' }));
  } catch (error) {
    throw new SagaError(Errors.invalidSpec, `A spec given as an object may hold only JSON values. ${messageOf(error)}`);
  }
}

/** The same for every way to one file. A pipe has no real path. */
function identityOf(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return resolve(path);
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
    diagnostics.push(...found, ...misreadScalars(source));
    if (!valid) return undefined;
    const tree = buildTree(valid, (child, at) => {
      try {
        return read(isAbsolute(child) ? child : join(folder, child), trail);
      } catch (error) {
        if (!(error instanceof SagaError)) throw error;
        diagnostics.push(
          source.diagnose(
            at,
            error.name === Errors.unreadableFile ? 'missing-file' : 'saga-cycle',
            'error',
            error.message,
          ),
        );
        return undefined;
      }
    });
    if (tree.steps.length > MAX_STEPS) {
      const message = `This has ${tree.steps.length} steps; the limit is ${MAX_STEPS}. Turn repeated steps into a forEach, or split the saga.`;
      diagnostics.push(source.diagnose(['steps'], 'too-large', 'error', message));
      return undefined;
    }
    return {
      source,
      directory: resolve(folder),
      spec: valid,
      ...tree,
      isDamaged: (path) => damaged.has(pointer(path)),
    };
  }

  function read(path: string, trail: readonly string[]): SagaFile | undefined {
    const real = identityOf(path);
    if (trail.includes(real))
      throw new SagaError('Saga.Cycle', `${path} includes itself, which makes a cycle. Remove this step.`);
    if (!loaded.has(real)) loaded.set(real, build(new Source(path, readText(path)), dirname(path), [...trail, real]));
    return loaded.get(real);
  }

  const file = typeof spec === 'string' ? read(spec, []) : build(sourceOfObject(spec), directory, []);
  return { file, diagnostics };
}
