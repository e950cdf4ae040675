// The values of flags and outcomes. They stand apart from the schemas, so that the command line and the console's page
// can have them without loading zod.

export const severities = ['critical', 'high', 'medium', 'low', 'info'] as const;

export function isAtLeast(severity: (typeof severities)[number], least: typeof severity): boolean {
  return severities.indexOf(severity) <= severities.indexOf(least);
}

export const depths = ['quick', 'standard', 'deep'] as const;

export type Depth = (typeof depths)[number];

export const askModes = ['single', 'subagents', 'hypotheses', 'panel'] as const;

export const alertOutcomes = ['confirmed', 'refuted', 'unsure', 'not_judged'] as const;

export const fixOutcomes = ['proven', 'fixed', 'not_fixed'] as const;

export const MAX_UNIT_FILES = 1000;
