import { createHmac } from 'node:crypto';
import type { MaskingEdition } from '../../contracts/snapshot.ts';
import { findAssignedSecrets } from './assignments.ts';
import { findFormattedSecrets } from './formats.ts';

export interface Secret {
  line: number;
  /** Such as "AWS access key". */
  kind: string;
  placeholder: string;
  value: string;
}

/** The edition under which snapshots are taken now. A change to what is masked needs a new one once this is released. */
export const MASKING: MaskingEdition = 2;

const PLACEHOLDER = /MASKED_\d+_CHARS_[0-9a-f]{12}/;

/**
 * Replaces each secret with a word such as `MASKED_20_CHARS_1f3a9c0b77de`, which is valid wherever the secret stood.
 * No secret spans lines: a private key is masked line by line. `path` tells configuration from code.
 */
export function maskSecrets(
  text: string,
  key: string,
  path = '',
  edition = MASKING,
): { text: string; secrets: Secret[] } {
  const spans = [...findFormattedSecrets(text, edition), ...findAssignedSecrets(text, path, edition)];
  // The sort is stable, so a known format gives its kind to a value that is also assigned.
  spans.sort((a, b) => a.start - b.start || b.end - a.end);
  const secrets: Secret[] = [];
  let masked = '';
  let done = 0;
  let line = 1;
  for (const { start, end, kind } of spans) {
    const before = text.slice(done, Math.max(start, done));
    const value = text.slice(Math.max(start, done), end);
    if (value === '' || PLACEHOLDER.test(value)) continue;
    const placeholder = placeholderFor(value, key);
    line += before.split('\n').length - 1;
    secrets.push({ line, kind, placeholder, value });
    masked += before + placeholder;
    done = end;
  }
  return { text: masked + text.slice(done), secrets };
}

/** Keyed, so that a weak password cannot be found by hashing guesses. */
function placeholderFor(value: string, key: string): string {
  return `MASKED_${value.length}_CHARS_${createHmac('sha256', key).update(value).digest('hex').slice(0, 12)}`;
}
