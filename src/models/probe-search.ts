import type { Diagnosis } from '../contracts/checkup.ts';
import type { PinnedModel } from '../contracts/model.ts';
import type { Models } from './client.ts';

const TIMEOUT_SECONDS = 120;

const QUERY = 'How many people live in Lisbon?';
/** Only the last answers it, though the others share more of its words. */
const TEXTS = [
  'Many people visit Lisbon to hear live music.',
  'How many people like bread?',
  'Lisbon is well known for its trams.',
  'Lisbon has a population of about 570,000 residents.',
];

/** Has a search's model order a few texts. A server may give well-formed numbers for a model that it runs wrongly. */
export async function probeSearchModel(
  models: Models,
  model: PinnedModel,
  use: 'embed' | 'rerank',
): Promise<Diagnosis> {
  const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    const scores = await (use === 'rerank' ? models.rerank(model, QUERY, TEXTS, signal) : similarities());
    if (scores.indexOf(Math.max(...scores)) === TEXTS.length - 1)
      return { status: 'ok', detail: 'It put the answer to a question first.' };
    const next = 'Check that the server supports this model, or use another.';
    return { status: 'warning', detail: `It did not put the answer to an easy question first. ${next}` };
  } catch (error) {
    if (!signal.aborted) throw error;
    return { status: 'failed', detail: `No answer in ${TIMEOUT_SECONDS} s. Check the server's log.` };
  }

  async function similarities(): Promise<number[]> {
    const [query = [], ...others] = await models.embed(model, [QUERY, ...TEXTS], signal);
    return others.map((vector) => vector.reduce((sum, value, at) => sum + value * (query[at] ?? 0), 0));
  }
}
