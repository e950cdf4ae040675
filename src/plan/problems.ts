// What is wrong with a value that a person wrote, in words that say how to fix it.
import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';

export interface Problem {
  /** The keys and indexes that lead to the value. */
  path: PropertyKey[];
  message: string;
}

/** What to say after an unknown name: the nearest valid one, or else all of them. */
export function suggest(unknown: string, valid: readonly string[]): string {
  if (valid.length === 0) return '';
  const nearest = closest(unknown.toLowerCase(), valid);
  const near = distance(unknown.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, nearest.length / 3);
  return near ? `Did you mean "${nearest}"?` : `Use one of: ${valid.join(', ')}.`;
}

export function explain(issue: z.core.$ZodIssue, schema: z.ZodType): Problem[] {
  const { path, input } = issue;
  if (issue.code === 'unrecognized_keys') {
    const valid = [...new Set(keysAt(schema, path))];
    return issue.keys.map((key) => ({ path: [...path, key], message: `unknown key. ${suggest(key, valid)}`.trim() }));
  }
  if (issue.code === 'invalid_value') return [{ path, message: wrongChoice(input, issue.values) }];
  if (issue.code === 'invalid_union' && issue.discriminator && 'options' in issue && Array.isArray(issue.options)) {
    return [{ path, message: wrongChoice(Object(input)[issue.discriminator], issue.options) }];
  }
  if (input === undefined && issue.code !== 'custom') return [{ path, message: 'is missing' }];
  return [{ path, message: issue.message.replace(/^Invalid input: /, '').replace('array', 'list') }];
}

function wrongChoice(input: unknown, choices: readonly unknown[]): string {
  const valid = choices.map(String);
  if (input === undefined) return `is missing. Use one of: ${valid.join(', ')}.`;
  return `unknown value ${JSON.stringify(input).slice(0, 80)}. ${suggest(String(input), valid)}`;
}

/** The keys that the schema allows at a path. */
function keysAt(schema: z.core.$ZodType, path: PropertyKey[]): string[] {
  const [step, ...rest] = path;
  if (schema instanceof z.ZodObject) {
    if (step === undefined) return Object.keys(schema.shape);
    return Object.hasOwn(schema.shape, step) ? keysAt(schema.shape[String(step)], rest) : [];
  }
  if (schema instanceof z.ZodRecord) {
    if (step !== undefined) return keysAt(schema.valueType, rest);
    return schema.keyType instanceof z.ZodEnum ? schema.keyType.options.map(String) : [];
  }
  if (schema instanceof z.ZodArray) return keysAt(schema.element, rest);
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => keysAt(option, path));
  if (schema instanceof z.ZodPipe) return [...keysAt(schema.in, path), ...keysAt(schema.out, path)];
  const { def } = schema._zod;
  return 'innerType' in def && def.innerType instanceof z.ZodType ? keysAt(def.innerType, path) : [];
}
