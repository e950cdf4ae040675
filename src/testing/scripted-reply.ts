import type { ServerResponse } from 'node:http';
import { estimateTokens } from '../contracts/tokens.ts';
import type { SeenRequest, SeenUsage } from './seen-request.ts';

interface ScriptedAnswer {
  /** Arguments given as a string are sent as they are, broken or not. */
  calls?: { name: string; arguments: object | string }[];
  text?: string;
  /** A finish reason of Chat Completions, such as `length` or `content_filter`. */
  finish?: string;
  /** By default a quarter of the bytes. Null sends none. */
  usage?: Partial<SeenUsage> | null;
}

interface ScriptedFault {
  status: number;
  body?: object | string;
  headers?: Record<string, string>;
}

/** `cut` breaks the connection after the answer has begun. */
export type ScriptedReply = ScriptedAnswer | ScriptedFault | { cut: true };

interface ReplyContent {
  text: string;
  calls: { id: string; name: string; arguments: string }[];
  finish: string;
}

export function usageOf(reply: ScriptedReply, requestBytes: number): SeenUsage | undefined {
  if ('status' in reply || 'cut' in reply || reply.usage === null) return undefined;
  const outputTokens = estimateTokens(Buffer.byteLength(JSON.stringify([reply.text, reply.calls])));
  return { inputTokens: estimateTokens(requestBytes), cachedInputTokens: 0, outputTokens, ...reply.usage };
}

export function sendReply(response: ServerResponse, request: SeenRequest, reply: ScriptedReply): void {
  if ('status' in reply) {
    const { status, headers, body = { error: { message: 'A scripted fault' } } } = reply;
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
    return;
  }
  const { stream } = request.body;
  const headers = { 'content-type': stream ? 'text/event-stream' : 'application/json' };
  if ('cut' in reply) {
    response.writeHead(200, headers).write(stream ? 'data: {' : '{', () => response.destroy());
    return;
  }
  const text = (request.transport === 'chat' ? asChat : asResponse)(request, contentOf(reply, request));
  response.writeHead(200, headers).end(text);
}

function contentOf({ text = '', calls: scripted = [], finish }: ScriptedAnswer, request: SeenRequest): ReplyContent {
  const { turn } = request;
  const calls = scripted.map(({ name, arguments: given }, i) => ({
    id: `call_${turn}_${i}`,
    name,
    arguments: typeof given === 'string' ? given : JSON.stringify(given),
  }));
  if (calls.length === 0) return { text, calls, finish: finish ?? 'stop' };
  if (!request.jsonMode) return { text, calls, finish: finish ?? 'tool_calls' };
  const written = calls.map((call) => `{"name":${JSON.stringify(call.name)},"arguments":${call.arguments}}`);
  return { text: `{"calls":[${written.join(',')}]}`, calls: [], finish: finish ?? 'stop' };
}

function asChat({ body, model, turn, usage: counts }: SeenRequest, { text, calls, finish }: ReplyContent): string {
  const toolCalls = calls.map(({ id, ...named }, index) => ({ index, id, type: 'function', function: named }));
  const message = { role: 'assistant', content: text || null, ...(calls.length > 0 && { tool_calls: toolCalls }) };
  const usage = counts && {
    prompt_tokens: counts.inputTokens,
    completion_tokens: counts.outputTokens,
    total_tokens: counts.inputTokens + counts.outputTokens,
    prompt_tokens_details: { cached_tokens: counts.cachedInputTokens },
  };
  const head = { id: `scripted-${turn}`, created: 0, model };
  const choice = { index: 0, finish_reason: finish };
  if (!body.stream)
    return JSON.stringify({ ...head, object: 'chat.completion', choices: [{ ...choice, message }], usage });
  const chunk = { ...head, object: 'chat.completion.chunk' };
  return `${event({ ...chunk, choices: [{ ...choice, delta: message }] })}${event({ ...chunk, choices: [], usage })}data: [DONE]\n\n`;
}

function asResponse({ body, model, usage }: SeenRequest, { text, calls, finish }: ReplyContent): string {
  const reason = { length: 'max_output_tokens', content_filter: 'content_filter' }[finish];
  const response = {
    id: 'scripted',
    object: 'response',
    model,
    status: reason ? 'incomplete' : 'completed',
    incomplete_details: reason ? { reason } : null,
    output: [
      ...(text ? [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] }] : []),
      ...calls.map(({ id, ...named }) => ({ type: 'function_call', call_id: id, ...named })),
    ],
    usage: usage && {
      input_tokens: usage.inputTokens,
      output_tokens: usage.outputTokens,
      total_tokens: usage.inputTokens + usage.outputTokens,
      input_tokens_details: { cached_tokens: usage.cachedInputTokens },
    },
  };
  if (!body.stream) return JSON.stringify(response);
  const created = {
    type: 'response.created',
    response: { ...response, status: 'in_progress', output: [], usage: null },
  };
  return event(created) + event({ type: `response.${response.status}`, response });
}

function event(data: object): string {
  return `data: ${JSON.stringify(data)}\n\n`;
}
