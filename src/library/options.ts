// What the library's own methods take. Types do not bind a caller.

import { z } from 'zod';
import { Severity } from '../contracts/findings.ts';

const Text = z.string().optional();

export const followingOptions = {
  onProgress: z.custom((value) => typeof value === 'function', 'expected a function').optional(),
  signal: z.instanceof(AbortSignal).optional(),
  detach: z.boolean().optional(),
};

export const listedOptions = {
  decision: z.enum(['approve', 'reject']),
  risky: z.boolean().optional(),
  by: Text,
  note: Text,
  sign: Text,
  onProgress: followingOptions.onProgress,
  signal: followingOptions.signal,
};

export const filterOptions = { finding: Text, severity: Severity.optional(), owner: Text };

export const dismissOptions = {
  reason: z.string(),
  acceptRisk: z.boolean().optional(),
  until: Text,
  dismissals: Text,
  by: Text,
};
