import { type CompiledSaga, tryCompile } from '../compile/compile';
import type { JsonObject } from '../contract/data/json';
import { misuse } from '../contract/errors';
import type { HandlerContext, UndoContext } from '../contract/handler';
import { findAction } from '../contract/manifest/lookup';
import type { Manifest } from '../contract/manifest/manifest';
import { SpecError, suggest } from '../spec/diagnostic';
import type { SpecInput } from '../spec/load';
import { filesOf } from '../spec/tree';
import { type WrittenGate, writtenGates } from './written-gates';

/** A saga under test. */
export interface Subject extends CompiledSaga {
  /** By action. The runtime has no use for them, so the manifest leaves them out. */
  readonly outputSchemas: ReadonlyMap<string, JsonObject>;
  readonly gates: ReadonlyMap<string, WrittenGate>;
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
  return { ...saga, outputSchemas, gates: writtenGates(saga.manifest, file) };
}

/** Stands in for an action. Declared as a method, so that a handler with a narrower input fits. */
export type TestAction = {
  action(input: unknown, context: HandlerContext & Partial<UndoContext>): unknown;
}['action'];

export type ActionOverrides = Readonly<Record<string, TestAction>>;

export function checkActions(manifest: Manifest, actions: ActionOverrides = {}): void {
  const names = manifest.actions.map((action) => action.name);
  for (const [name, action] of Object.entries(actions)) {
    if (!findAction(manifest, name))
      throw misuse(`"actions" names "${name}", which the saga does not call. ${suggest(name, names)}`);
    if (typeof action !== 'function') throw misuse(`"actions.${name}" must be a function, such as () => ({ id: 1 }).`);
  }
}
