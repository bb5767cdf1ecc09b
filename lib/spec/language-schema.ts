import * as z from 'zod';
import type { JsonObject } from '../contract/data/json';
import { sagaSchema } from './schema';

/** The language as JSON Schema, in the draft that editors understand. */
export function languageSchema(): JsonObject {
  const schema = z.toJSONSchema(sagaSchema, { target: 'draft-7', io: 'input', unrepresentable: 'any' }) as JsonObject;
  return {
    $schema: schema.$schema as string,
    title: 'A cdk-saga saga',
    ...withCaselessMethod(schema),
    patternProperties: { '^x-': { description: 'Not read. A place for YAML anchors.' } },
  };
}

/** JSON Schema's patterns have no flags, so a pattern that ignores case would refuse what the parser takes. */
function withCaselessMethod(schema: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(schema), (key, value) =>
    key === 'method' && typeof value.pattern === 'string'
      ? { ...value, pattern: value.pattern.replace(/[A-Z]/g, (letter: string) => `[${letter}${letter.toLowerCase()}]`) }
      : value,
  );
}
