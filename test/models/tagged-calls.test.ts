import { expect, test } from 'vitest';
import { parseToolCalls } from '../../src/models/transports/tool-calls.ts';

const properties = {
  path: { type: 'string' },
  line: { type: 'integer' },
  all: { type: 'boolean' },
  glob: { anyOf: [{ type: 'string' }, { type: 'null' }] },
  edits: { type: 'array' },
};
const tools = [{ name: 'edit', description: '', parameters: { type: 'object', properties } }];
const written = (values, name = 'edit') =>
  `<function=${name}>\n${Object.entries(values)
    .map(([key, value]) => `<parameter=${key}>\n${value}\n</parameter>\n`)
    .join('')}</function>`;
const argumentsIn = (text) =>
  parseToolCalls({ text, calls: [] }, tools).calls.map((call) => JSON.parse(call.arguments));

test('values take the types of the schema, and text keeps its own spaces and lines', () => {
  const text = written({ path: ' 12\n', line: '12', all: 'True', glob: 'None', edits: '[{"a": 1}]' });
  expect(argumentsIn(text)).toEqual([{ path: ' 12\n', line: 12, all: true, glob: null, edits: [{ a: 1 }] }]);
});

test('several calls are read, with or without their outer tags, after thinking', () => {
  const text = `<think>Hm.</think>\n${written({ line: 1 })}\n</tool_call>\n<tool_call>\n${written({})}\n</tool_call>`;
  expect(argumentsIn(text)).toEqual([{ line: 1 }, {}]);
});

test.each([
  ['amid prose', `The file says ${written({ line: 1 })}`],
  ['before prose', `${written({ line: 1 })} is what the file says.`],
  ['cut off', written({ line: 1 }).slice(0, -12)],
  ['with a parameter left open', '<function=edit><parameter=line>1</function>'],
  ['of a tool that is not offered', written({}, 'erase')],
])('a call %s stays text', (_, text) => {
  expect(parseToolCalls({ text, calls: [] }, tools)).toEqual({ text, calls: [] });
});
