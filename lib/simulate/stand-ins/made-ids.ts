import { isObject, type Json } from '../../contract/data/json';
import type { ActionStep, Manifest } from '../../contract/manifest/manifest';
import { idFor } from '../world/ids';

const ID_NAME = /(^|_)(id|ref|reference|arn|handle)$|[a-z](Id|ID|Ref|Reference|Arn|Handle)$/;
const READ = /\$(?:steps\.`?([\w-]+)`?|(?:undoing\.)?output)((?:\.\w+)+)/g;

export function isIdName(name: string): boolean {
  return ID_NAME.test(name);
}

function readsIn(value: unknown): { name?: string; fields: string[] }[] {
  return [...JSON.stringify(value).matchAll(READ)]
    .map(([, name, path = '']) => ({ name, fields: path.slice(1).split('.') }))
    .filter(({ fields }) => isIdName(fields.at(-1) as string));
}

/** By step, the paths in its output that the saga reads and that are named like ids. */
export function idFieldsOf(manifest: Manifest): Map<string, string[][]> {
  const ofSteps = readsIn([manifest.steps, manifest.output]);
  const acting = manifest.steps.filter(
    (step): step is ActionStep => step.kind === 'action' && step.effect.kind !== 'read-only',
  );
  return new Map(
    acting.map((step) => {
      const reads = [
        ...readsIn(step.effect).filter(({ name }) => !name),
        ...ofSteps.filter(({ name }) => name === step.name),
      ];
      return [step.id, reads.map(({ fields }) => fields)];
    }),
  );
}

/** A made-up output with an id of its own at a path, unless it has a value there. */
export function withId(output: Json | undefined, [field, ...rest]: readonly string[], key: string): Json {
  if (field === undefined) return output ?? idFor(key);
  if (output !== undefined && !isObject(output)) return output;
  return { ...output, [field]: withId(output?.[field], rest, `${key}.${field}`) };
}
