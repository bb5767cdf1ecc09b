import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isObject, type Json, type JsonObject, own } from '../../contract/data/json';
import { Errors, messageOf, SagaError } from '../../contract/errors';
import { parseOutsideJson } from '../../runtime/core/outside-json';
import { schemaProblems } from '../../runtime/core/schemas';
import { sampleOf } from '../../simulate/stand-ins/sample';
import { analysesIn } from '../../spec/analyse';
import { sitesOf } from '../../spec/sites';
import { readText } from '../../spec/text/read-text';
import type { SagaFile } from '../../spec/tree';

/** The input that a review's traces and simulation run with. */
export interface SampleInput {
  readonly value: Json;
  /** In words, for the report. */
  readonly origin: string;
  /** The file that it was read from. */
  readonly path?: string;
  /** Its values are placeholders, and so no secrets. */
  readonly isMadeUp?: boolean;
}

/** A value for each `$input.a.b` that the saga reads, of the type that its use suggests. */
function guessed(file: SagaFile): JsonObject {
  const input: JsonObject = {};
  for (const site of sitesOf(file)) {
    for (const { references, numbers } of analysesIn(site.value)) {
      for (const reference of references) {
        const [variable, ...names] = reference;
        const leaf = names.pop();
        if (variable !== 'input' || leaf === undefined || reference.includes('__proto__')) continue;
        let holder = input;
        for (const name of names) {
          if (!isObject(own(holder, name))) holder[name] = {};
          holder = holder[name] as JsonObject;
        }
        if (site.path.at(-1) === 'forEach') holder[leaf] = [{}, {}];
        else if (numbers.includes(reference) && typeof own(holder, leaf) !== 'object') holder[leaf] = 1;
        else if (own(holder, leaf) === undefined) holder[leaf] = 'sample';
      }
    }
  }
  return input;
}

function readBeside(path: string): Json {
  const text = readText(path);
  try {
    return parseOutsideJson(text);
  } catch (error) {
    throw new SagaError(Errors.invalidInput, `${path} is not JSON: ${messageOf(error)}. Mend it, or give --input.`);
  }
}

/** The inputs to try, best first: the one given; or else `input.json` beside the saga, then one that is made up. */
export function inputsFor(file: SagaFile, given: Json | undefined): SampleInput[] {
  if (given !== undefined) return [{ value: given, origin: 'the given input' }];
  const schema = file.spec.input;
  const sample = schema && sampleOf(schema);
  const filled = isObject(sample) ? { ...guessed(file), ...sample } : sample;
  const madeUp = schema
    ? {
        value: (schemaProblems(schema, filled ?? null).length === 0 ? filled : sample) ?? null,
        origin: "an input made from the saga's schema",
      }
    : { value: guessed(file), origin: 'an input made from the fields that the saga reads' };
  const path = join(dirname(file.source.file), 'input.json');
  const beside = existsSync(path) ? [{ value: readBeside(path), origin: 'input.json', path }] : [];
  return [...beside, { ...madeUp, isMadeUp: true }];
}
