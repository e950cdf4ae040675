import type { Diagnosis } from '../contracts/checkup.ts';
import { parseJson } from '../contracts/json.ts';
import type { ModelRequest, PinnedModel, Reply } from '../contracts/model.ts';
import { fieldsOf } from '../contracts/protocol/fields.ts';
import { estimateTokens } from '../contracts/tokens.ts';
import type { Models } from './client.ts';
import { ModelFailure } from './failure.ts';

/** Long enough for a local server to load its model and read the prompt. */
const TIMEOUT_SECONDS = 300;
const FLEX_TIMEOUT_SECONDS = 900;

const REQUEST: ModelRequest = {
  system: 'You test a connection. Answer only by calling the tool.',
  tools: [
    {
      name: 'echo',
      description: 'Repeat a word.',
      parameters: { type: 'object', properties: { word: { type: 'string' } }, required: ['word'] },
    },
  ],
  messages: [],
};

/** Asks for one tool call, by the path that an agent's calls take, with an agent's cap and so many tokens of source. */
export async function probeModel(models: Models, model: PinnedModel, sourceTokens: number): Promise<Diagnosis> {
  const seconds = model.flex ? FLEX_TIMEOUT_SECONDS : TIMEOUT_SECONDS;
  const signal = AbortSignal.timeout(seconds * 1000);
  const text = `${sampleSource(sourceTokens)}\nThe code above only fills the request. Call echo with the word "ready".`;
  const request: ModelRequest = { ...REQUEST, messages: [{ role: 'user', text }] };
  const ask = async () => {
    const turn = await models.admit(model, request, { least: 0, most: model.maxOutputTokens }, signal);
    return { reply: await turn.call().finally(turn.end), cap: turn.maxOutputTokens };
  };
  try {
    // A cap that is above the rate limit is lowered after one refusal.
    const { reply, cap } = await ask().catch((error) =>
      isBusy(error) && !error.retryAfterMs ? ask() : Promise.reject(error),
    );
    const fault = faultIn(reply);
    if (fault) return { status: 'failed', detail: fault };
    const lowered =
      cap < model.maxOutputTokens ? ` Its rate limit lowers the cap on a reply to ${cap} tokens at first.` : '';
    return { status: 'ok', detail: `It read ${reply.usage.inputTokens} tokens and called a tool.${lowered}` };
  } catch (error) {
    if (signal.aborted) {
      const next = "Check the server's log. If it is only slow, agents wait longer: see idleSeconds.";
      return { status: 'failed', detail: `No answer in ${seconds} s to a request of an agent's size. ${next}` };
    }
    if (!(error instanceof ModelFailure)) throw error;
    return { status: isBusy(error) ? 'warning' : 'failed', detail: error.message };
  }
}

function isBusy(error: unknown): error is ModelFailure {
  return error instanceof ModelFailure && error.kind === 'busy';
}

function sampleSource(tokens: number): string {
  const line = (n: number) => `export function measure${n}(value) { return value.length + offset; }\n`;
  return Array.from({ length: Math.ceil(tokens / estimateTokens(line(100).length)) }, (_, n) => line(n)).join('');
}

function faultIn({ message, end }: Reply): string | undefined {
  if (end === 'clipped')
    return 'The server cut the prompt short. Raise its context length, or set contextTokens in config.yaml to match it.';
  if (end === 'length') return 'Its reply was cut off. Raise maxOutputTokens in config.yaml, or use another model.';
  if (end === 'refusal') return 'It refused a harmless request. Check the content filter of the provider.';
  if (message.calls.some((call) => call.name === 'echo' && holdsWord(call.arguments))) return undefined;
  return 'It answered, but made no valid tool call. Try `toolMode: json` in config.yaml, or use another model.';
}

function holdsWord(json: string): boolean {
  return typeof fieldsOf(parseJson(json)).word === 'string';
}
