// What the hosts share. A host is what stands around a format: paths, keys, errors, limits and the framing of streams.

import { invalidIf, Refusal } from './refusal.ts';

export const bearerOf = (headers) => /^Bearer (.+)$/.exec(headers.authorization ?? '')?.[1];

/** With no key configured, any will do, but one must be sent. */
export function checkKey(given, key) {
  if (!given || (key && given !== key)) throw new Refusal('auth');
}

export function jsonOf({ headers, bytes }) {
  invalidIf(!headers['content-type']?.startsWith('application/json'), 'The content type must be application/json.');
  try {
    return { ...JSON.parse(bytes.toString()) };
  } catch {
    throw new Refusal('invalid', 'The request body is not valid JSON.');
  }
}

export function checkRoute({ method, path }, matches) {
  if (method !== 'POST' || !matches) throw new Refusal('not_found', `Invalid URL (${method} ${path})`);
}

/** The row of a host's table of errors. */
export function rowOf(table, { reason }) {
  if (!table[reason]) throw new Error(`This provider has no refusal called ${reason}.`);
  return table[reason];
}

export const retryAfter = ({ details: { retryAfterMs } }) =>
  retryAfterMs ? { 'retry-after': Math.ceil(retryAfterMs / 1000) } : {};

export const serverSentEvents = {
  streamType: 'text/event-stream; charset=utf-8',
  frame: (event) =>
    `${event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`,
};
