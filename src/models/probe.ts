import type { Diagnosis } from '../contracts/checkup.ts';
import type { ModelRequest, PinnedModel, Reply } from '../contracts/model.ts';
import { fieldsOf } from '../contracts/protocol.ts';
import type { Models } from './client.ts';
import { ModelFailure } from './failure.ts';
import { parseJson } from './json.ts';

/** Long enough for a local server to load its model. */
const TIMEOUT_SECONDS = 120;
/** Leaves a reasoning model room to think first. */
const MAX_OUTPUT_TOKENS = 2048;

const REQUEST: ModelRequest = {
  system: 'You test a connection. Answer only by calling the tool.',
  tools: [
    {
      name: 'echo',
      description: 'Repeat a word.',
      parameters: { type: 'object', properties: { word: { type: 'string' } }, required: ['word'] },
    },
  ],
  messages: [{ role: 'user', text: 'Call echo with the word "ready".' }],
};

/** Asks for one tiny tool call, by the path that an agent's calls take. */
export async function probeModel(models: Models, model: PinnedModel): Promise<Diagnosis> {
  const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  const maxOutputTokens = Math.min(model.maxOutputTokens, MAX_OUTPUT_TOKENS);
  try {
    const fault = faultIn(await models.call(model, REQUEST, { maxOutputTokens, signal }));
    return fault ? { status: 'failed', detail: fault } : { status: 'ok', detail: 'It called a tool.' };
  } catch (error) {
    if (signal.aborted)
      return { status: 'failed', detail: `No answer in ${TIMEOUT_SECONDS} s. Check the server's log.` };
    if (!(error instanceof ModelFailure)) throw error;
    return { status: error.kind === 'busy' ? 'warning' : 'failed', detail: error.message };
  }
}

function faultIn({ message, end }: Reply): string | undefined {
  if (end === 'length') return 'Its reply was cut off. Raise maxOutputTokens in config.yaml, or use another model.';
  if (end === 'refusal') return 'It refused a harmless request. Check the content filter of the provider.';
  if (message.calls.some((call) => call.name === 'echo' && holdsWord(call.arguments))) return undefined;
  return 'It answered, but made no valid tool call. Try `toolMode: json` in config.yaml, or use another model.';
}

function holdsWord(json: string): boolean {
  return typeof fieldsOf(parseJson(json)).word === 'string';
}
