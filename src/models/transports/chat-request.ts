import type { AssistantMessage } from '../../contracts/model.ts';
import { fieldsOf } from '../../contracts/protocol/fields.ts';
import { resendable } from './tool-calls.ts';
import { BREAKPOINT, callIds, nativeOf, type TransportRequest } from './transport.ts';

export function writeChatRequest(request: TransportRequest): Record<string, unknown> {
  const { model, tools, replySchema } = request;
  return {
    model,
    messages: writeMessages(request),
    ...(tools.length > 0 && {
      tools: tools.map((tool) => ({ type: 'function', function: tool })),
      tool_choice: 'required',
    }),
    ...(replySchema && {
      response_format: { type: 'json_schema', json_schema: { name: 'tool_calls', schema: replySchema, strict: false } },
    }),
    [request.capField]: request.maxOutputTokens,
    stream: true,
    stream_options: { include_usage: true },
  };
}

function writeMessages({ system, messages, origin, marksCache }: TransportRequest): object[] {
  const written: object[] = [
    { role: 'system', content: marksCache ? [{ type: 'text', text: system, ...BREAKPOINT }] : system },
  ];
  const nextId = callIds();
  let ids: string[] = [];
  for (const message of messages) {
    if (message.role === 'user') {
      written.push({ role: 'user', content: message.text });
    } else if (message.role === 'tool') {
      written.push(...message.outputs.map((content, i) => ({ role: 'tool', tool_call_id: ids[i], content })));
    } else {
      const native = nativeOf(message, origin);
      const calls = writeCalls(message, Array.isArray(native.calls) ? native.calls : [], nextId);
      ids = calls.map(({ id }) => id);
      // Some servers refuse a message that is wholly empty.
      const said =
        calls.length > 0 ? { content: message.text || null, tool_calls: calls } : { content: message.text || '…' };
      written.push({ ...fieldsOf(native.fields), role: 'assistant', ...said });
    }
  }
  return written;
}

function writeCalls({ calls }: AssistantMessage, extras: unknown[], nextId: (given: unknown) => string) {
  return calls.map((call, i) => {
    const extra = fieldsOf(extras[i]);
    return { ...extra, id: nextId(extra.id), type: 'function', function: resendable(call) };
  });
}
