import { z } from 'zod';
import { depths } from '../../contracts/choices.ts';
import { UsageError } from '../../contracts/errors.ts';
import {
  Check,
  MAX_LIST,
  MAX_TEXT,
  PlaybookText,
  playbookFields,
  Rule,
  requireUniqueIds,
} from '../../contracts/playbook.ts';
import { problemsOfRules } from '../../plan/rule-problems.ts';
import type { PlaybookFormat } from '../kind.ts';

const MAX_CHECKS = 200;

export const AuditPlaybook = z.strictObject({
  kind: z.literal('audit'),
  ...playbookFields,
  goal: PlaybookText.optional(),
  depth: z.enum(depths).optional(),
  /** Rules that find the entry points of a framework that Muster does not know. */
  entryPoints: z.array(Rule).max(MAX_LIST).optional(),
  /** Models that each verify every finding. */
  panel: z.array(PlaybookText).min(2).max(8).optional(),
  checks: z.array(Check).min(1).max(MAX_CHECKS).superRefine(requireUniqueIds),
});

export type AuditPlaybook = z.infer<typeof AuditPlaybook>;

export const auditPlaybooks: PlaybookFormat<AuditPlaybook> = {
  schema: AuditPlaybook,
  problems: ({ checks, entryPoints = [] }) =>
    problemsOfRules([
      ...checks.flatMap(({ rules }, at) => rules.map((rule, index) => [['checks', at, 'rules', index], rule] as const)),
      ...entryPoints.map((rule, index) => [['entryPoints', index], rule] as const),
    ]),
  describe: ({ checks }) => `Looks for ${checks.map(({ id }) => id).join(', ')}.`,
  wrongKindMessage: 'is an audit. Run it with `muster audit`.',
};

export function playbookForGoal(goal: string): AuditPlaybook {
  if (goal.trim() === '') throw new UsageError('The goal is empty. Say in a sentence what to look for.');
  if (goal.length > MAX_TEXT)
    throw new UsageError('The goal is over 20,000 characters. Shorten it, or write a playbook.');
  return AuditPlaybook.parse({ kind: 'audit', name: 'goal', goal, checks: [{ id: 'goal', description: goal }] });
}
