import type { Provider, ToolMode, TransportName } from '../../contracts/config.ts';
import { type Dialect, dialectOf, isRecentGpt } from '../dialects.ts';
import type { ServerError } from '../http/faults.ts';
import { settingsOf } from '../providers.ts';

/** How requests to one model are written. */
export interface Form {
  transport: TransportName;
  toolMode: ToolMode;
  capField: Dialect['capField'];
  /** Whether requests say where the prefixes to cache end. */
  marksCache: boolean;
  /** The fields of the body that the server refused. */
  omitted: string[];
  /** For one call: the server does not accept the reasoning of earlier turns, as after a change of account. */
  dropsReasoning?: true;
}

export function firstForm(provider: Provider, model: string): Form {
  const dialect = dialectOf(provider);
  const { transport = dialect.transport, toolMode = 'native' } = settingsOf(provider, model);
  const marksCache = provider.cachesPrompts !== false && (transport === 'messages' || isRecentGpt(model));
  return { transport, toolMode, capField: dialect.capField, marksCache, omitted: [] };
}

/** Whether the model's prompts go to a cache, unasked or not. */
export function cachesPrompts(provider: Provider, model: string): boolean {
  return dialectOf(provider).cachesPrompts || firstForm(provider, model).marksCache;
}

const dispensable: [RegExp, string[]][] = [
  [/tool.choice/i, ['tool_choice']],
  [/stream_options|include_usage/, ['stream_options']],
  [/\btemperature\b/i, ['temperature']],
  [/safety_identifier/, ['safety_identifier']],
  [/encrypted.content.{0,40}not supported|^include\b/i, ['include']],
  [/^stream\b|verified to stream|tools with stream/i, ['stream', 'stream_options']],
];

/** Another form that answers the server's objection, if there is one. */
export function adapt(form: Form, error: ServerError): Form | undefined {
  const said = `${error.param} ${error.message}`.trim();
  if (form.transport === 'chat' && /v1\/responses|responses api/i.test(said))
    return { ...form, transport: 'responses' };
  if (
    form.toolMode === 'native' &&
    /not support tools|endpoints found that support tool use|--tool-call-parser|--jinja/.test(said)
  ) {
    return { ...form, toolMode: 'json' };
  }
  if (error.status !== 400 && error.status !== 422 && error.status !== 404) return undefined;
  if (form.marksCache && /prompt_cache_breakpoint|cache_control|prompt caching/i.test(said))
    return { ...form, marksCache: false };
  if (error.codes.includes('invalid_encrypted_content') || /signature.{0,10}thinking/i.test(said))
    return { ...form, dropsReasoning: true };
  if (form.transport === 'chat' && said.includes(form.capField) && /support|unknown|unrecog|permitted/i.test(said)) {
    if (/at most|too large/i.test(said)) return undefined;
    return { ...form, capField: form.capField === 'max_tokens' ? 'max_completion_tokens' : 'max_tokens' };
  }
  if (form.transport === 'messages' && /stream/i.test(said)) return undefined;
  const fresh = (fields: string[]) => fields.some((field) => !form.omitted.includes(field));
  const refused = dispensable.find(([pattern, fields]) => pattern.test(said) && fresh(fields));
  return refused && { ...form, omitted: [...form.omitted, ...refused[1]] };
}
