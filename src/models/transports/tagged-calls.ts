import { parseJson } from '../../contracts/json.ts';
import type { ToolCall, ToolSpec } from '../../contracts/model.ts';
import { fieldsOf } from '../../contracts/protocol/fields.ts';

// A server may have taken either of the outer tags for its own, so both are optional.
const CALL = /\s*(?:<tool_call>\s*)?<function=([\w-]+)>(.*?)<\/function>\s*(?:<\/tool_call>)?/gsy;
const PARAMETER = /\s*<parameter=([^>\s]+)>\n?(.*?)\n?<\/parameter>/gsy;

/** Calls in Qwen's form, `<function=NAME><parameter=KEY>VALUE</parameter></function>`, if the text holds nothing else. */
export function callsInTags(text: string, tools: ToolSpec[]): ToolCall[] | undefined {
  const calls = matchWhole(text, CALL)?.map(([, name, inner = '']) => {
    const tool = tools.find((each) => each.name === name);
    const parameters = matchWhole(inner, PARAMETER);
    if (!tool || !parameters) return undefined;
    const schemas = fieldsOf(tool.parameters.properties);
    const entries = parameters.map(([, key = '', value = '']) => [key, typed(value, schemas[key])]);
    return { name: tool.name, arguments: JSON.stringify(Object.fromEntries(entries)) };
  });
  return calls?.every((call) => call !== undefined) ? calls : undefined;
}

function matchWhole(text: string, pattern: RegExp): RegExpExecArray[] | undefined {
  const matches = [...text.matchAll(pattern)];
  const last = matches.at(-1);
  return text.slice(last ? last.index + last[0].length : 0).trim() === '' ? matches : undefined;
}

/** Every value is written as text, so the schema tells the string "1" from the number. Constants may be Python's. */
function typed(text: string, schema: unknown): unknown {
  const { anyOf = [schema] } = fieldsOf(schema);
  const types = [anyOf].flat().flatMap((option) => fieldsOf(option).type);
  const isNull = /^(null|None)$/.test(text) && types.includes('null');
  if (isNull) return null;
  if (types.includes('string')) return text;
  return parseJson(/^(True|False)$/.test(text) ? text.toLowerCase() : text) ?? text;
}
