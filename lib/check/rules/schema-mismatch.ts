import { expressionIn } from '../../contract/data/expression';
import { canonicalJson, isObject, type Json, type JsonObject } from '../../contract/data/json';
import { analyse, analyseText, textsIn } from '../../spec/analyse';
import { actionSpec, effectfulsOf, followUpSpecs } from '../../spec/calls';
import { suggest } from '../../spec/diagnostic';
import { type Site, sitesOf } from '../../spec/sites';
import type { Path } from '../../spec/text/source';
import type { SagaFile, SpecStep } from '../../spec/tree';
import type { Finding, Rule } from '../rule';
import { fieldSchema, type Lookup, lookUp, plainSchema, requiredOf, typeOf, typesOf } from '../schema-shapes';

function outputSchemaOf(file: SagaFile, step: SpecStep | undefined): JsonObject | undefined {
  return step?.spec.do === undefined ? step?.spec.agent?.output : actionSpec(file, step.spec.do).output;
}

/** What the schemas say of a reference such as `$steps.pay.id`. */
function referenced(
  file: SagaFile,
  site: Pick<Site, 'step' | 'path'>,
  [variable, ...names]: readonly string[],
): Lookup {
  if (variable === 'input') return lookUp(file.spec.input, names);
  if (variable === 'steps') return lookUp(outputSchemaOf(file, file.byId.get(names[0] ?? '')), names.slice(1));
  // A tool's `$output` is not its agent's, and a find's is its own answer.
  const isOwn = !site.path.includes('tools') && !site.path.includes('find');
  return variable === 'output' && isOwn ? lookUp(outputSchemaOf(file, site.step), names) : {};
}

function* missingFields(file: SagaFile): Iterable<Finding> {
  for (const site of sitesOf(file)) {
    for (const { path, text } of textsIn(site.value, site.path)) {
      for (const reference of analyseText(text).references) {
        const { missing } = referenced(file, site, reference);
        if (!missing) continue;
        const fix = suggest(missing.name, missing.fields, 'Correct the name, or add the field to the schema.');
        yield { path, message: `The schema behind $${reference.join('.')} has no field "${missing.name}".`, fix };
      }
    }
  }
}

interface Sent {
  readonly action: string;
  /** The types that an expression may give; none where that is not known. */
  typesOfExpression(source: string): string[];
}

function* misfits(value: Json, schema: JsonObject | undefined, path: Path, sent: Sent): Iterable<Finding> {
  if (!schema) return;
  const source = expressionIn(value);
  const [wanted, given] = [typesOf(schema), source === undefined ? [typeOf(value)] : sent.typesOfExpression(source)];
  // A field that holds any number may well hold a whole one.
  const fits = (type: string): boolean =>
    wanted.includes(type) ||
    (type === 'integer' && wanted.includes('number')) ||
    (type === 'number' && source !== undefined && wanted.includes('integer'));
  if (wanted.length > 0 && given.length > 0 && !given.some(fits))
    return yield {
      path,
      message: `"${sent.action}" takes ${wanted.join(' or ')} here, and this is ${given.join(' or ')}.`,
    };
  if (source !== undefined) return;
  const { enum: allowed, items, additionalProperties } = schema;
  if (Array.isArray(allowed) && typeof value !== 'object' && !allowed.includes(value))
    yield { path, message: `"${sent.action}" takes one of ${canonicalJson(allowed)} here.` };
  if (Array.isArray(value) && !('prefixItems' in schema))
    for (const [index, item] of value.entries()) yield* misfits(item, plainSchema(items), [...path, index], sent);
  if (!isObject(value)) return;
  for (const name of requiredOf(schema).filter((each) => !Object.hasOwn(value, each)))
    yield { path, onKey: true, message: `"${sent.action}" requires the field "${name}", and this lacks it.` };
  for (const [name, part] of Object.entries(value)) {
    const { missing } = additionalProperties === false ? lookUp(schema, [name]) : ({} as Lookup);
    const fix = missing && suggest(name, missing.fields, 'Remove it, or add it to the schema.');
    if (missing)
      yield { path: [...path, name], onKey: true, message: `"${sent.action}" takes no field "${name}".`, fix };
    else yield* misfits(part, fieldSchema(schema, name), [...path, name], sent);
  }
}

function* unfitInputs(file: SagaFile): Iterable<Finding> {
  // A model fills in the rest of a tool's input.
  for (const { spec, path, step } of effectfulsOf(file).filter(({ isTool }) => !isTool)) {
    const placed = Object.entries(followUpSpecs(spec)).map(([key, call]) => ({ call, at: [...path, key, 'with'] }));
    for (const { call, at } of [{ call: spec, at: [...path, 'with'] }, ...placed]) {
      if (call?.do === undefined || call.with === undefined) continue;
      const typesOfExpression = (source: string): string[] => {
        const { soleReference: only = [] } = analyse(source);
        return typesOf((only.length > 1 && referenced(file, { step, path: at }, only).schema) || {});
      };
      yield* misfits(call.with, plainSchema(actionSpec(file, call.do).input), at, {
        action: call.do,
        typesOfExpression,
      });
    }
  }
}

export const schemaMismatch: Rule = {
  id: 'schema-mismatch',
  severity: 'warning',
  fix: 'Correct the value, or the schema.',
  *find(file) {
    yield* missingFields(file);
    yield* unfitInputs(file);
  },
};
