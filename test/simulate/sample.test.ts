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
  { type: 'null' },
  { anyOf: [{ type: 'null' }, { type: 'string' }] },
  { type: 'string', format: 'url' },
  { type: 'number', exclusiveMinimum: 0, maximum: 0.5 },
  { type: 'integer', exclusiveMinimum: 10, multipleOf: 5 },
  { type: 'array', uniqueItems: true, items: { type: 'string', minLength: 8 } },
  { properties: { cents: { type: 'integer' } }, anyOf: [{ required: ['cents'] }, { required: ['credits'] }] },
  { parts: { sum: { type: 'integer' } }, properties: { sum: { $ref: '#/parts/sum' } }, required: ['sum'] },
  { type: 'array', maxItems: 1, items: { type: 'integer', exclusiveMinimum: 9 } },
  { type: 'array', minItems: 3, uniqueItems: true, items: { type: 'string' } },
  { oneOf: [{ const: 1 }, { const: 2 }] },
  { allOf: [{ required: ['a'] }, { properties: { b: { type: 'boolean' } }, required: ['b'] }] },
  { $defs: { id: { enum: ['x'] } }, properties: { id: { $ref: '#/$defs/id' } }, required: ['id'] },
])('a sample fits the schema %j', (schema) => {
  expect(schemaProblems(schema, sampleOf(schema))).toEqual([]);
});

test('a sample has every field, two items in a list, the first of each choice, and no zero or null', () => {
  const properties = {
    id: { type: ['null', 'string'] },
    cents: { type: 'integer', minimum: 0 },
    status: { enum: ['paid', 'declined'] },
    tags: { type: 'array', items: { type: 'string' } },
  };
  expect(sampleOf({ properties, required: ['note'], additionalProperties: { type: 'string' } })).toEqual({
    id: 'id',
    cents: 1,
    status: 'paid',
    tags: ['tags-a', 'tags-b'],
    note: 'note',
  });
});

test('a schema that contains itself has a sample that ends', () => {
  expect(JSON.stringify(sampleOf({ properties: { next: { $ref: '#' } } }))).toMatch(/^(\{"next":){1,9}(null|\{\})\}+$/);
});
