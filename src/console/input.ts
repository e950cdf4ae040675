import type { Context, MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { z } from 'zod';
import { UsageError } from '../contracts/errors.ts';

export const Offset = z.coerce.number().int().min(0).optional();
export const Text = z.string().max(4096);

export function atMost(megabytes: number): MiddlewareHandler {
  const error = `The console takes at most ${megabytes} MB here. Use the command line for more.`;
  return bodyLimit({ maxSize: megabytes * 1024 ** 2, onError: (context) => context.json({ error }, 413) });
}

export const small = atMost(1);

export function queryOf<Shape extends z.ZodRawShape>({ req }: Context, shape: Shape) {
  return z.object(shape).parse(req.query());
}

export async function bodyOf<Shape extends z.ZodRawShape>({ req }: Context, shape: Shape) {
  const json: unknown = await req.json().catch(() => {
    throw new UsageError('The body is not JSON. Send an object.');
  });
  return z.strictObject(shape).parse(json);
}
