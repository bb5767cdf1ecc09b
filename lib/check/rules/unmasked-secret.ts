import { expressionIn } from '../../contract/data/expression';
import { isObject, type Json } from '../../contract/data/json';
import { isNamed } from '../../contract/data/mask';
import { textsIn } from '../../spec/analyse';
import { sitesOf } from '../../spec/sites';
import type { Path } from '../../spec/text/source';
import type { SagaFile } from '../../spec/tree';
import type { Rule } from '../rule';

/** Matched against a name's last words, so that `secretName` and `shipping` pass. */
const SECRET =
  /(^| )(pass(word|wd|phrase|code)|secret|credentials?|(api|private|secret|access) ?key|token|cv[vc]2?|pin|pan|ssn|iban|(card|account|passport|social security) ?(number|no)|credit ?card|tax id)$/;
const HARMLESS_TOKEN = /(client|request|idempotency|next|page|pagination|continuation) token$/;

function looksSecret(name: string): boolean {
  const words = name
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .replace(/[\W_]+/g, ' ')
    .toLowerCase();
  return SECRET.test(words) && !HARMLESS_TOKEN.test(words);
}

interface Field {
  /** From the outermost field to this one. Masking any of them masks it. */
  readonly names: readonly string[];
  readonly path: Path;
  readonly onKey: boolean;
}

/** In a JSON Schema, only the keys under `properties` name fields. */
function* fieldsIn(value: Json | undefined, path: Path, isSchema: boolean, above: string[] = []): Iterable<Field> {
  if (typeof value !== 'object' || value === null) return;
  for (const [key, inner] of Object.entries(value)) {
    const isField = isObject(value) && (!isSchema || path.at(-1) === 'properties');
    const names = isField ? [...above, key] : above;
    const at = [...path, Array.isArray(value) ? Number(key) : key];
    if (isField) yield { names, path: at, onKey: true };
    yield* fieldsIn(inner, at, isSchema, names);
  }
}

function* fieldsOf(file: SagaFile): Iterable<Field> {
  yield* fieldsIn(file.spec.input, ['input'], true);
  yield* fieldsIn(file.spec.vars, ['vars'], false);
  for (const [name, action] of Object.entries(file.spec.actions ?? {}))
    for (const key of ['input', 'output'] as const) yield* fieldsIn(action?.[key], ['actions', name, key], true);
  for (const site of sitesOf(file)) {
    // An http action's `secret` is the name of one.
    if (site.path[0] !== 'actions') yield* fieldsIn(site.value, site.path, false);
    for (const { path, text } of textsIn(site.value, site.path)) {
      for (const [, read = ''] of expressionIn(text)?.matchAll(/\$(?:steps\.\w+|(?!steps\b)\w+)((?:\.\w+)*)/g) ?? [])
        if (read) yield { names: read.slice(1).split('.'), path, onKey: false };
    }
  }
}

export const unmaskedSecret: Rule = {
  id: 'unmasked-secret',
  severity: 'warning',
  *find(file, root) {
    const sensitive = [...(root.spec.sensitive ?? []), ...(file.spec.sensitive ?? [])];
    const reported = new Set<string>();
    for (const { names, path, onKey } of fieldsOf(file)) {
      const name = names.at(-1) as string;
      if (reported.has(name) || !looksSecret(name) || names.some((each) => isNamed(sensitive, each))) continue;
      reported.add(name);
      yield {
        path,
        onKey,
        message: `"${name}" looks secret, and would be shown to approvers, in logs and to a model.`,
        fix: `Add it to "sensitive".`,
      };
    }
  },
};
