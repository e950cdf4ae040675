// A refusal before it is put into any provider's shape, and the checks that all formats share.

import { z } from 'zod';

/** `reason` is a name that a script can give, or invalid, auth, not_found, overflow, too_large or max_price. */
export class Refusal extends Error {
  /** Without a message, the provider's usual one is sent. `details` may hold param, code and retryAfterMs. */
  constructor(
    readonly reason: string,
    message = '',
    readonly details = {},
  ) {
    super(message);
  }
}

export function invalidIf(condition, message, details = {}) {
  if (condition) throw new Refusal('invalid', message, details);
}

/** The body as the schema reads it. `word` puts the first fault into the provider's words. */
export function parseShape(schema, body, word) {
  const { data, error } = schema.safeParse(body);
  if (!error) return data;
  const [{ code, path, keys, message }] = error.issues;
  const unknown = code === 'unrecognized_keys';
  throw word(unknown ? [...path, keys[0]] : path, unknown ? undefined : message);
}

/** A list of parts, for which a string may stand as one part of the type `textType`. */
export const partsOf = (part, textType) =>
  z.preprocess((value) => (typeof value === 'string' ? [{ type: textType, text: value }] : value), z.array(part));

export const jsonObject = z.record(z.string(), z.unknown());

/** A JSON schema and every schema inside it. */
export function subschemas(schema) {
  if (typeof schema !== 'object' || schema === null) return [];
  const named = ['properties', '$defs', 'definitions'].flatMap((key) => Object.values(schema[key] ?? {}));
  const listed = ['items', 'additionalProperties', 'anyOf', 'oneOf', 'allOf'].flatMap((key) => schema[key] ?? []);
  return [schema, ...[...named, ...listed].flatMap(subschemas)];
}
