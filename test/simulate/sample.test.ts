import { expect, test } from 'vitest';
import { schemaProblems } from '../../lib/runtime/core/schemas';
import { sampleOf } from '../../lib/simulate/stand-ins/sample';

test.each([
  { type: 'number', exclusiveMinimum: 0, exclusiveMaximum: 1 },
  { type: 'integer', minimum: 7, multipleOf: 5 },
  { type: 'integer', maximum: -3 },
  { type: ['null', 'string'], minLength: 10 },
  { type: 'string', format: 'date-time' },
  { type: 'string', pattern: '^ch_\\d+$', examples: ['ch_1'] },
  { type: 'array', minItems: 3, uniqueItems: true, items: { type: 'string' } },
  { oneOf: [{ const: 1 }, { const: 2 }] },
  { allOf: [{ required: ['a'] }, { properties: { b: { type: 'boolean' } }, required: ['b'] }] },
  { $defs: { id: { enum: ['x'] } }, properties: { id: { $ref: '#/$defs/id' } }, required: ['id'] },
])('a sample fits the schema %j', (schema) => {
  expect(schemaProblems(schema, sampleOf(schema))).toEqual([]);
});

test('a schema that contains itself has a sample that ends', () => {
  expect(JSON.stringify(sampleOf({ properties: { next: { $ref: '#' } } }))).toMatch(/^(\{"next":){2,9}null\}+$/);
});
