import { type CompiledSaga, tryCompile } from '../compile/compile';
import type { JsonObject } from '../contract/json';
import { SpecError } from '../spec/diagnostic';
import type { SpecInput } from '../spec/load';
import { filesOf } from '../spec/tree';

/** A saga under test. */
export interface Subject extends CompiledSaga {
  /** By action. The runtime has no use for them, so the manifest leaves them out. */
  readonly outputSchemas: ReadonlyMap<string, JsonObject>;
}

export function loadSubject(spec: SpecInput, directory?: string): Subject {
  const { file, saga, diagnostics } = tryCompile(spec, { directory });
  if (!file || !saga) throw new SpecError(diagnostics);
  const outputSchemas = new Map<string, JsonObject>();
  // The root comes last, so that its schemas win. An included saga's action is prefixed where its name is taken.
  for (const { spec: each } of filesOf(file).reverse()) {
    for (const [name, action] of Object.entries(each.actions ?? {})) {
      if (action?.output) outputSchemas.set(name, action.output).set(`${each.saga}-${name}`, action.output);
    }
  }
  return { ...saga, outputSchemas };
}
