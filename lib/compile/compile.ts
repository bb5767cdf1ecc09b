import { checkSaga, inReadingOrder } from '../check/check';
import { byteSize, toJson } from '../contract/data/json';
import { digest } from '../contract/data/keys';
import type { Manifest } from '../contract/manifest/manifest';
import { type Diagnostic, hasErrors, SpecError } from '../spec/diagnostic';
import type { SpecInput } from '../spec/load';
import type { SagaFile } from '../spec/tree';
import type { Definition } from './asl';
import { budgetOf } from './budget';
import { lower } from './lower';
import type { Sharing } from './lower-calls';
import type { Overrides } from './lower-names';
import { expressMachine, recoveryMachine, sagaMachine } from './machines';
import { expandedSteps, resourcesOf, type Size, sizeProblems, tooManySteps } from './size';

export interface CompileOptions extends Overrides {
  /** What the paths of a spec given as an object are relative to. @default the working directory */
  readonly directory?: string;
  /** @default each action has a function of its own */
  readonly sharedFunction?: Sharing;
}

export interface CompiledSaga {
  readonly manifest: Manifest;
  readonly definition: Definition;
  readonly recovery: Definition;
  /** Only where the saga says `express`. */
  readonly express?: Definition;
  /** What the manifest's module paths are relative to. */
  readonly directory: string;
  readonly size: Size;
  readonly warnings: readonly Diagnostic[];
}

export interface Compilation {
  /** The parsed file, for our own tools. @internal */
  readonly file?: SagaFile;
  /** Absent if any diagnostic is an error. */
  readonly saga?: CompiledSaga;
  readonly diagnostics: readonly Diagnostic[];
}

/** Checks and compiles a saga, and returns what is wrong with it. */
export function tryCompile(spec: SpecInput, options: CompileOptions = {}): Compilation {
  const { file, diagnostics: found } = checkSaga(spec, options.directory);
  if (!file || hasErrors(found)) return { file, diagnostics: found };
  const refusal = tooManySteps(file, expandedSteps(file));
  if (refusal) return { file, diagnostics: [refusal] };

  const draft = lower(file, options);
  const budget = budgetOf(draft);
  const unhashed = toJson({ ...draft, steps: budget.steps, undoLimit: budget.undoLimit }) as unknown as Manifest;
  const manifest = { ...unhashed, hash: digest(JSON.stringify(unhashed)).slice(0, 22) };
  const definition = sagaMachine(manifest);
  const size = {
    historyEvents: budget.historyEvents,
    definitionBytes: byteSize(definition),
    resources: resourcesOf(manifest),
  };
  const diagnostics = inReadingOrder([...found, ...sizeProblems(file, budget, size, definition)]);
  if (hasErrors(diagnostics)) return { file, diagnostics };
  const saga = {
    manifest,
    definition,
    recovery: recoveryMachine(manifest),
    express: expressMachine(manifest),
    directory: file.directory,
    size,
    warnings: diagnostics.filter((found) => found.severity === 'warning'),
  };
  return { file, saga, diagnostics };
}

/** The same spec always gives the same result. Throws a SpecError that lists every error with its place. */
export function compileSaga(spec: SpecInput, options: CompileOptions = {}): CompiledSaga {
  const { saga, diagnostics } = tryCompile(spec, options);
  if (!saga) throw new SpecError(diagnostics);
  return saga;
}
