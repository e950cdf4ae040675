import { sum } from '../../contracts/collections.ts';

const UNIT_MS: Record<string, number> = { ms: 1, millis: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** What a provider limits. `tokens` is OpenAI's, against which the cap on a reply counts. The last two are Anthropic's. */
export type Measure = 'requests' | 'tokens' | 'input-tokens' | 'output-tokens';

/** One limit as it stood when a request arrived. */
export interface Reading {
  measure: Measure;
  limit: number;
  remaining: number;
  /** Until all of the limit is free again; NaN if not given. */
  fullInMs: number;
}

export function readingsIn(headers: Headers): Reading[] {
  const number = (name: string) => Number.parseFloat(headers.get(name) ?? '');
  const openai = (['requests', 'tokens'] as const).map((measure) => ({
    measure,
    limit: number(`x-ratelimit-limit-${measure}`),
    remaining: number(`x-ratelimit-remaining-${measure}`),
    fullInMs: durationMs(headers.get(`x-ratelimit-reset-${measure}`) ?? ''),
  }));
  const anthropic = (['requests', 'input-tokens', 'output-tokens'] as const).map((measure) => ({
    measure,
    limit: number(`anthropic-ratelimit-${measure}-limit`),
    remaining: number(`anthropic-ratelimit-${measure}-remaining`),
    fullInMs: Date.parse(headers.get(`anthropic-ratelimit-${measure}-reset`) ?? '') - Date.now(),
  }));
  // Azure gives -1 where it has no figure.
  return [...openai, ...anthropic].filter(({ limit, remaining }) => limit > 0 && limit < Infinity && remaining >= 0);
}

/** As in "1m30.5s". NaN if the text has no such part. */
export function durationMs(text: string): number {
  const parts = [...text.toLowerCase().matchAll(/([\d.]+) ?(ms|millis|s|m|h)/g)];
  return parts.length > 0 ? sum(parts, ([, amount, unit = '']) => Number(amount) * (UNIT_MS[unit] ?? 0)) : Number.NaN;
}
