// Signed reasoning. The secret is fixed, so that what one stand-in signed is good at the next, as after a restart.

import { createHash, createHmac } from 'node:crypto';

export const digest = (...parts) => createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 24);

const macOf = (text) => createHmac('sha256', 'stand-in').update(text).digest('base64url');

/** Four characters long for each of `facts.tokens`, since the real thing holds the reasoning. The ratio is assumed. */
export function seal(facts) {
  const head = Buffer.from(JSON.stringify(facts)).toString('base64url');
  const filler = createHash('shake256', { outputLength: facts.tokens * 3 }).update(head);
  const text = `${head}.${filler.digest('base64url')}`;
  return `${text}.${macOf(text)}`;
}

/** The facts, or undefined if any character was changed. */
export function unseal(sealed) {
  const [head, filler] = sealed.split('.');
  if (sealed !== `${head}.${filler}.${macOf(`${head}.${filler}`)}`) return undefined;
  return JSON.parse(Buffer.from(head, 'base64url').toString());
}
