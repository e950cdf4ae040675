import { parseJson } from '../../contracts/json.ts';
import type { ToolCall, ToolSpec } from '../../contracts/model.ts';
import { fieldsOf, isRecord } from '../../contracts/protocol/fields.ts';
import { callsInTags } from './tagged-calls.ts';

const MAX_WRAPPINGS = 3;

/** The text and calls that the model meant, as far as that can be told without guessing. */
export function parseToolCalls(said: { text: string; calls: ToolCall[] }, tools: ToolSpec[]): typeof said {
  const text = withoutThinking(said.text);
  const written = said.calls.length > 0 ? undefined : callsInText(text, tools);
  return {
    text: written ? '' : text.toWellFormed(),
    calls: (written ?? said.calls).map((call) => ({
      name: call.name.toWellFormed(),
      arguments: unwrap(call.arguments).toWellFormed(),
    })),
  };
}

/** Servers that parse past calls for their chat template refuse a whole conversation over one broken call. */
export function resendable(call: ToolCall): ToolCall {
  return {
    name: call.name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed',
    arguments: isWholeObject(call.arguments) ? withoutHalfCharacters(call.arguments) : '{}',
  };
}

export function isWholeObject(text: string): boolean {
  return isRecord(parseJson(text));
}

/** The server parses the arguments too, so an escape must not stand for half of an emoji. */
function withoutHalfCharacters(json: string): string {
  if (!/\\ud[89a-f]/i.test(json)) return json;
  return JSON.stringify(JSON.parse(json), (_, value) => (typeof value === 'string' ? value.toWellFormed() : value));
}

/** Broken JSON stays broken: completing it would invent the part that was cut off. */
function unwrap(written: string): string {
  let text = written;
  for (let depth = 0; depth < MAX_WRAPPINGS; depth++) {
    text = withoutFence(text.trim());
    const value = parseJson(text);
    if (text === '' || value === null) return '{}';
    if (isRecord(value)) return text;
    if (typeof value !== 'string') break;
    text = value;
  }
  return written;
}

function withoutThinking(text: string): string {
  const opened = text.trimStart().startsWith('<think>');
  // Some chat templates write the opening tag themselves, so that only the closing one is seen.
  const close = (opened ? /<\/think>/ : /^<\/think>/m).exec(text);
  if (close) return text.slice(close.index + close[0].length).trim();
  return opened ? '' : text;
}

/** Only a text that is nothing but calls counts: a call amid prose may be a quote from the repository. */
function callsInText(text: string, tools: ToolSpec[]): ToolCall[] | undefined {
  const trimmed = text.trim();
  if (/^(<tool_call>\s*)?<function=/.test(trimmed)) return callsInTags(trimmed, tools);
  const tagged = trimmed.startsWith('<tool_call>') && trimmed.endsWith('</tool_call>');
  const blocks = tagged
    ? trimmed.slice('<tool_call>'.length, -'</tool_call>'.length).split(/<\/tool_call>\s*<tool_call>/)
    : [trimmed];
  const calls = blocks.flatMap((block) => {
    const value = parseJson(withoutFence(block.trim()));
    const { calls, tool_calls } = fieldsOf(value);
    return [calls ?? tool_calls ?? value].flat().map(toCall);
  });
  const offered = (call: ToolCall) => tools.some(({ name }) => name === call.name);
  return calls.length > 0 && calls.every(offered) ? calls : undefined;
}

function toCall(value: unknown): ToolCall {
  const fields = fieldsOf(fieldsOf(value).function ?? value);
  const name = typeof fields.name === 'string' ? fields.name : '';
  return { name, arguments: JSON.stringify(fields.arguments ?? fields.parameters ?? {}) };
}

function withoutFence(text: string): string {
  return /^```(?:json)?([\s\S]*)```$/i.exec(text)?.[1]?.trim() ?? text;
}
