import { getsContext } from '../contract/manifest/kinds';
import { type Analysis, analyseText, textsIn } from '../spec/analyse';
import {
  actionSpec,
  type Effectful,
  effectfulsOf,
  ignoresKeys,
  isBare,
  isIdempotent,
  longForm,
  targetKindOf,
} from '../spec/calls';
import type { ActionSpec, CallSpec } from '../spec/schema';
import type { Path } from '../spec/text/source';
import type { SagaFile } from '../spec/tree';

/** A call that a rollback may make for a step or a tool: its undo, one of its choices, or its mitigation. */
export interface UndoRequest<Owner = Effectful> {
  readonly owner: Owner;
  readonly noun: 'undo' | 'mitigation';
  /** Of the `undo` or `mitigate` key. */
  readonly path: Path;
  readonly call: CallSpec & { readonly do: string };
  readonly action: ActionSpec;
}

export function undoRequestsOf(file: SagaFile): UndoRequest[] {
  return effectfulsOf(file).flatMap((owner) => undoRequestsFor(file, owner));
}

export function undoRequestsFor<Owner extends Pick<Effectful, 'spec' | 'path'>>(
  file: SagaFile,
  owner: Owner,
): UndoRequest<Owner>[] {
  const key = owner.spec.undo ? 'undo' : 'mitigate';
  const call = longForm(owner.spec[key] ?? {});
  return (call.choose ?? (call.do === undefined ? [] : [call.do])).map((name) => ({
    owner,
    noun: key === 'undo' ? 'undo' : 'mitigation',
    path: [...owner.path, key],
    call: { ...call, do: name },
    action: actionSpec(file, name),
  }));
}

const ignoringKeys = new WeakMap<SagaFile, Set<string | undefined>>();

/** `undoHonoursKeys`, as far as one file can tell before it is compiled. */
export function honoursKeys(file: SagaFile, { call, action }: Pick<UndoRequest, 'call' | 'action'>): boolean {
  if (!ignoringKeys.has(file))
    ignoringKeys.set(
      file,
      new Set(effectfulsOf(file).flatMap(({ spec }) => (isIdempotent(file, spec) ? [] : spec.do))),
    );
  return call.idempotent ?? !(ignoresKeys(action) || ignoringKeys.get(file)?.has(call.do));
}

/** One text of a request, which reads nothing unless it is an expression. */
export interface Field extends Analysis {
  readonly path: Path;
  readonly text: string;
}

export function fieldsOf(value: CallSpec['with'], path: Path): Field[] {
  return textsIn(value, path).map((found) => ({ ...found, ...analyseText(found.text) }));
}

export function readsOwnOutput({ variables, steps, undoing }: Field, { spec }: Effectful): boolean {
  return variables.has('output') || steps.has(spec.id ?? '') || (variables.has('undoing') && undoing.has('output'));
}

/** Reads the step's key or status, which an unknown step has too. */
export function readsUndoing({ variables, undoing, wholes }: Field): boolean {
  return variables.has('undoing') && (wholes.has('undoing') || [...undoing].some((name) => name !== 'output'));
}

export function seesOnlyRequest(action: ActionSpec): boolean {
  return isBare(action) || !getsContext({ kind: targetKindOf(action) });
}
