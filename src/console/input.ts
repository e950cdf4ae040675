import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import type { Context, MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { z } from 'zod';
import { flagOf } from '../contracts/command.ts';
import { UsageError } from '../contracts/errors.ts';
import { expandHome } from '../contracts/home.ts';
import type { LaunchOptions } from '../launch/options.ts';
import { dismissalsFileIn } from '../record/dismissed.ts';
import { formatNumber } from '../reports/text.ts';

export const Offset = z.coerce.number().int().min(0).optional();
export const Text = z.string().max(4096);
/** As a person types or pastes one: perhaps with a ~, or in the quotes that a file manager adds. */
export const TypedPath = Text.transform((text) => expandHome(text.trim().replace(/^(["'])(.*)\1$/, '$2')));

export function atMost(megabytes: number): MiddlewareHandler {
  const error = `The console takes at most ${megabytes} MB here. Use the command line for more.`;
  return bodyLimit({ maxSize: megabytes * 1024 ** 2, onError: (context) => context.json({ error }, 413) });
}

export const small = atMost(1);

export function queryOf<Shape extends z.ZodRawShape>({ req }: Context, shape: Shape) {
  return checked(z.object(shape), req.query());
}

export async function bodyOf<Shape extends z.ZodRawShape>({ req }: Context, shape: Shape) {
  const json: unknown = await req.json().catch(() => {
    throw new UsageError('The body is not JSON. Send an object.');
  });
  return checked(z.strictObject(shape), json);
}

/** Takes the folder's own file of dismissals, if the form asks for that and names no other. It is then not audited. */
export function withProjectDismissals<Options extends Pick<LaunchOptions, 'exclude'> & { projectDismissals?: boolean }>(
  folder: string,
  { projectDismissals, ...options }: Options,
) {
  const dismissals = dismissalsFileIn(folder);
  if (!projectDismissals || !existsSync(dismissals)) return options;
  return { dismissals, ...options, exclude: [...(options.exclude ?? []), `/${basename(dismissals)}`] };
}

/** A field is named as its flag, like those in any other error. The page puts its label there. */
function checked<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(value, { reportInput: true });
  if (!error) return data;
  const sentences = error.issues.map(
    (issue) => `${issue.path[0] ? flagOf(String(issue.path[0])) : 'The request'} ${faultOf(issue)}.`,
  );
  throw new UsageError(sentences.join(' '));
}

function faultOf(issue: z.core.$ZodIssue): string {
  if (issue.code === 'unrecognized_keys') return `cannot have ${issue.keys.join(' or ')}`;
  if (issue.input === undefined || issue.input === '') return 'is empty. Fill it in';
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}`;
  if (issue.code === 'invalid_type')
    return /int|number/.test(issue.expected)
      ? 'must be a number above zero, such as 2.50 dollars or 500k tokens'
      : 'is not valid';
  if (issue.code !== 'too_big' && issue.code !== 'too_small') return 'is not valid';
  const unit = { string: ' characters long', array: ' entries long' }[String(issue.origin)] ?? '';
  if (issue.code === 'too_big') return `can be at most ${formatNumber(Number(issue.maximum))}${unit}`;
  return `must be ${issue.inclusive ? 'at least' : 'above'} ${formatNumber(Number(issue.minimum))}${unit}`;
}
