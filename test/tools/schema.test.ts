import { expect, test } from 'vitest';
import { z } from 'zod';
import { pinTools } from '../../src/launch/tools.ts';
import { argumentsForTool, specForModels } from '../../src/tools/schema.ts';

const tool = (parameters) => ({ name: 'find', description: 'Finds.', parameters });
const text = { type: 'string' };

test('a schema that providers take is offered byte for byte, so earlier replies are still reused', () => {
  const { $schema: _, ...parameters } = z.toJSONSchema(
    z.object({ type: z.enum(['a', 'b']), items: z.array(z.email()).nullable(), required: z.int().gt(0).optional() }),
  );

  expect(JSON.stringify(specForModels(tool(parameters)))).toBe(JSON.stringify(tool(parameters)));
});

test.each(['anyOf', 'oneOf'])('%s at the top becomes one object, and the choice is told in words', (union) => {
  const byId = { properties: { by: { const: 'id' }, id: text }, required: ['by', 'id'] };
  const byName = { properties: { by: { const: 'name' }, first: text, last: text }, required: ['by', 'first', 'last'] };

  expect(specForModels(tool({ type: 'object', [union]: [byId, byName] }))).toEqual({
    name: 'find',
    description: 'Finds.\nGive one of: id; first and last.',
    parameters: {
      type: 'object',
      properties: { by: { anyOf: [{ const: 'id' }, { const: 'name' }] }, id: text, first: text, last: text },
      required: ['by'],
    },
  });
});

test('allOf and a reference at the top are merged, and conditions there are left to the tool', () => {
  const $defs = { paged: { properties: { page: text }, required: ['page'] }, named: { properties: { name: text } } };
  const parameters = { $ref: '#/$defs/named', allOf: [{ $ref: '#/$defs/paged' }], not: { required: ['x'] }, $defs };

  expect(specForModels(tool(parameters)).parameters).toEqual({
    type: 'object',
    properties: { page: text, name: text },
    required: ['page'],
    $defs,
  });
});

test.each([
  ['an array without items', { type: ['array', 'null'] }, { type: ['array', 'null'], items: {} }],
  ['an old tuple', { type: 'array', items: [text] }, { type: 'array', prefixItems: [text], items: {} }],
  [
    'an old bound',
    { minimum: 1, exclusiveMinimum: true, exclusiveMaximum: false },
    { minimum: 1, exclusiveMinimum: 1 },
  ],
  ['an old flag and an unknown type', { type: 'any', required: true }, {}],
  ['a null keyword', { description: null, default: null }, { default: null }],
  ['a reference to nothing', { $ref: '#/anyOf/0/properties/id' }, {}],
  ["JavaScript's own pattern", { pattern: '^\\p{L}+$' }, { description: 'Must match /^\\p{L}+$/.' }],
])('%s is mended at any depth', (_, given, offered) => {
  const around = (inner) => ({ type: 'object', properties: { a: { anyOf: [{ additionalProperties: inner }] } } });

  expect(specForModels(tool(around(given))).parameters).toEqual(around(offered));
});

test('an argument whose name a provider refuses gets another, and reaches the tool under its own', () => {
  const names = ['$top', '@top', '_top', 'x'.repeat(65)];
  const odd = tool({ properties: Object.fromEntries(names.map((name) => [name, text])), required: names });

  const { properties, required } = specForModels(odd).parameters;

  expect(Object.keys(properties)).toEqual(names.map(() => expect.stringMatching(/^[\w.-]{1,64}$/)));
  expect(required).toEqual(Object.keys(properties));
  const args = Object.fromEntries(required.map((name, index) => [name, index]));
  expect(Object.entries(argumentsForTool(odd, args))).toEqual(names.map((name, index) => [name, index]));
});

test('a launch refuses more tools than one role can be offered, and a schema that never ends', async () => {
  const some = (count, kind, roles) =>
    Array.from({ length: count }, (_, index) => ({ ...tool({}), name: `${kind}_${roles}_${index}`, kind, roles }));
  const pin = (...workerTools) => pinTools({ config: {} }, { workerTools: workerTools.flat() });

  expect(await pin(some(112, 'action', []), some(112, 'read', ['auditor']))).toHaveLength(224);
  await expect(pin(some(112, 'action', []), some(1, 'read', ['lead']))).rejects.toThrow('lead would hold 113');
  await expect(pin({ ...tool({ allOf: [{ $ref: '#' }] }), roles: [] })).rejects.toThrow('tool find is nested over 50');
});
