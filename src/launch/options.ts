import { z } from 'zod';
import { outwardActions } from '../contracts/actions.ts';
import { MAX_UNIT_FILES, severities } from '../contracts/choices.ts';
import { UsageError } from '../contracts/errors.ts';
import type { Severity } from '../contracts/findings.ts';
import { MAX_CONCURRENCY } from '../contracts/protocol/run-state.ts';

/** What every kind of run can be given. Each is the flag of the same name. */
export interface LaunchOptions {
  path?: string;
  id?: string;
  include?: string[];
  exclude?: string[];
  /** A model's name, or false for rules alone. */
  model?: string | false;
  budgetUsd?: number;
  budgetTokens?: number;
  concurrency?: number;
  unitFiles?: number;
  fresh?: boolean;
  /** The outward actions that may be asked for. */
  allow?: string[];
  /** Files of tools, and names of the MCP servers in config.yaml. */
  tools?: string[];
  failOn?: Severity;
}

const Texts = z.array(z.string());

export const limitOptions = z
  .object({
    budgetUsd: z.number().positive(),
    budgetTokens: z.int().positive(),
    concurrency: z.int().min(1).max(MAX_CONCURRENCY),
  })
  .partial().shape;

export const launchOptions = z
  .object({
    ...limitOptions,
    path: z.string(),
    id: z.string(),
    include: Texts,
    exclude: Texts,
    model: z.union([z.string(), z.literal(false)]),
    unitFiles: z.int().min(1).max(MAX_UNIT_FILES),
    fresh: z.boolean(),
    allow: z.array(z.enum(outwardActions)),
    tools: Texts,
    failOn: z.enum(severities),
  })
  .partial().shape;

/** Types do not bind a caller, and a budget that is misspelt or NaN would be no budget at all. */
export function checkOptions(caller: string, shape: z.ZodRawShape, options: unknown): void {
  const [issue] = z.strictObject(shape).safeParse(options).error?.issues ?? [];
  if (!issue) return;
  if (issue.code === 'unrecognized_keys')
    throw new UsageError(`${caller} has no option ${issue.keys[0]}. It takes ${Object.keys(shape).join(', ')}.`);
  throw new UsageError(`${caller} cannot take its ${issue.path.join('.') || 'options'} as given. ${issue.message}.`);
}
