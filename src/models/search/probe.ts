import type { Diagnosis } from '../../contracts/checkup.ts';
import type { PinnedModel } from '../../contracts/model.ts';
import type { Models } from '../client.ts';

const TIMEOUT_SECONDS = 120;

/** Each question, with the one text among these that answers it. */
const CASES = [
  ['How many people live in Lisbon?', 'Lisbon has a population of about 570,000 residents.'],
  ['How do people get around Lisbon?', 'Trams and buses carry people all over Lisbon.'],
  ['What do people eat in Lisbon?', 'Grilled sardines are the favourite dish of Lisbon.'],
  ['How hot does Lisbon get?', 'Summer days in Lisbon often reach 30 degrees.'],
] as const;
const TEXTS = CASES.map(([, text]) => text);

/** Has a search's model order a few texts. A server may give well-formed numbers for a model that it runs wrongly. */
export async function probeSearchModel(
  models: Models,
  model: PinnedModel,
  use: 'embed' | 'rerank',
): Promise<Diagnosis> {
  const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    for (const [query, text] of CASES) {
      const scores = await (use === 'rerank' ? models.rerank(model, query, TEXTS, signal) : similarities(query));
      if (TEXTS[scores.indexOf(Math.max(...scores))] === text) continue;
      const next = 'Check that the server supports this model, or use another.';
      return { status: 'warning', detail: `It did not put the answer to an easy question first. ${next}` };
    }
    return { status: 'ok', detail: 'It put the answers to easy questions first.' };
  } catch (error) {
    if (!signal.aborted) throw error;
    return { status: 'failed', detail: `No answer in ${TIMEOUT_SECONDS} s. Check the server's log.` };
  }

  async function similarities(query: string): Promise<number[]> {
    const [asked = [], ...others] = await models.embed(model, [query, ...TEXTS], signal);
    return others.map((vector) => vector.reduce((sum, value, at) => sum + value * (asked[at] ?? 0), 0));
  }
}
