import type { AssistantMessage } from '../../contracts/model.ts';
import { fieldsOf } from '../../contracts/protocol/fields.ts';
import { resendable } from './tool-calls.ts';
import { callIds, nativeOf, type TransportRequest } from './transport.ts';

type Block = Record<string, unknown>;

interface Turn {
  role: 'user' | 'assistant';
  content: Block[];
}

const MARK = { cache_control: { type: 'ephemeral' } };
/** The API refuses an empty text, and a turn that ends in thought. */
const FILLER = '…';

/** No `tool_choice` is sent: a forced call turns Claude's thinking off, and the newest models refuse it. */
export function writeMessagesRequest(request: TransportRequest): Record<string, unknown> {
  const { model, system, tools, marksCache } = request;
  const turns = writeTurns(request);
  return {
    model,
    max_tokens: request.maxOutputTokens,
    ...(tools.length > 0 && { tools: tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters })) }),
    system: [{ ...textBlock(system), ...(marksCache && MARK) }],
    messages: marksCache ? withMarks(turns) : turns,
    stream: true,
  };
}

/**
 * Siblings share the prefix up to the system prompt's mark. Of the conversation, the last user turn is written to the
 * cache, and the one before it is where the last request wrote, however many blocks have come between.
 */
function withMarks(turns: Turn[]): Turn[] {
  const marked = turns.filter(({ role }) => role === 'user').slice(-2);
  return turns.map((turn) =>
    marked.includes(turn) ? { ...turn, content: turn.content.with(-1, { ...turn.content.at(-1), ...MARK }) } : turn,
  );
}

function writeTurns({ messages, origin }: TransportRequest): Turn[] {
  const turns: Turn[] = [];
  const nextId = callIds();
  let ids: unknown[] = [];
  for (const message of messages) {
    if (message.role === 'assistant') {
      const content = writeReply(message, nativeOf(message, origin).blocks, nextId);
      ids = content.filter(({ type }) => type === 'tool_use').map(({ id }) => id);
      turns.push({ role: 'assistant', content });
      continue;
    }
    const content =
      message.role === 'user'
        ? [textBlock(message.text)]
        : message.outputs.map((output, i) => ({ type: 'tool_result', tool_use_id: ids[i], content: output || FILLER }));
    const last = turns.at(-1);
    if (last?.role === 'user') last.content.push(...content);
    else turns.push({ role: 'user', content });
  }
  return turns;
}

/** Thinking goes back as it came, with the text and the calls in their places. */
function writeReply({ text, calls }: AssistantMessage, outline: unknown, nextId: (given: unknown) => string): Block[] {
  const places = Array.isArray(outline) ? outline.map(fieldsOf) : text.trim() ? [textBlock(text)] : [];
  const unplaced = calls.map(resendable);
  const blocks = [...places, ...calls.map((): Block => ({ type: 'tool_use' }))].flatMap((place): Block[] => {
    if (place.type !== 'tool_use') return [place];
    return unplaced
      .splice(0, 1)
      .map((call) => ({ type: 'tool_use', id: nextId(place.id), name: call.name, input: JSON.parse(call.arguments) }));
  });
  return /^(text|tool_use)$/.test(String(blocks.at(-1)?.type)) ? blocks : [...blocks, textBlock(FILLER)];
}

function textBlock(text: string): Block {
  return { type: 'text', text: text.trim() ? text : FILLER };
}
