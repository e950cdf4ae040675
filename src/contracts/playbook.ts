import { z } from 'zod';
import { Severity } from './findings.ts';
import { capabilities } from './model.ts';

export const MAX_LIST = 1000;
export const MAX_TEXT = 20_000;

export const PlaybookText = z.string().trim().min(1).max(MAX_TEXT);
/** Text in which a space at either end has meaning. */
export const Verbatim = z.string().min(1).max(MAX_TEXT);
const Id = z
  .string()
  .max(80)
  .regex(/^[\p{L}\p{N}][\p{L}\p{N}._-]*$/u, 'use letters, digits, ".", "_" and "-", starting with a letter or digit');

/** A list, for which one item may stand. */
export function oneOrMore<T extends z.ZodType>(item: T) {
  return z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item).max(MAX_LIST));
}

export const Globs = oneOrMore(z.string().min(1).max(1000));
export const Cwe = z.preprocess(
  (value) => (typeof value === 'string' && /^(CWE-)?\d+$/i.test(value) ? Number(value.replace(/\D/g, '')) : value),
  z.int().positive(),
);
const Models = z.partialRecord(z.enum(capabilities), PlaybookText);
const Examples = z.strictObject({ match: oneOrMore(Verbatim).default([]), skip: oneOrMore(Verbatim).default([]) });
/** Part of a rule in ast-grep's own syntax, which ast-grep checks. */
const AstSyntax = z.record(z.string(), z.json());

const ruleFields = {
  id: Id.optional(),
  message: PlaybookText.optional(),
  severity: Severity.optional(),
  files: Globs.optional(),
  exclude: Globs.optional(),
  examples: Examples.optional(),
};

const astFields = {
  /** Where absent, each language of the files in scope. */
  language: oneOrMore(PlaybookText).optional(),
  pattern: z.union([Verbatim, AstSyntax]).optional(),
  rule: AstSyntax.optional(),
  constraints: AstSyntax.optional(),
  utils: AstSyntax.optional(),
  transform: AstSyntax.optional(),
};

/** One object rather than a union, so that a mistake is reported at its key. */
export const Rule = z
  .strictObject({
    ...ruleFields,
    ...astFields,
    /** Where it is not the check's. */
    cwe: Cwe.optional(),
    regex: Verbatim.optional(),
    flags: z
      .string()
      .regex(/^[gimsu]*$/, 'use only the flags i, m, s and u')
      .optional(),
    /** The masker's matches: all of them, or only the tokens of known providers. */
    secrets: z.literal([true, 'tokens']).optional(),
  })
  .superRefine((rule, context) => {
    requireOne(rule, ['regex', 'pattern', 'rule', 'secrets'], context);
    const isAst = rule.pattern !== undefined || rule.rule !== undefined;
    for (const key of ['language', 'constraints', 'utils', 'transform'] as const) {
      if (rule[key] && !isAst) refuse(context, [key], 'is only for "pattern" and "rule"; narrow others with "files"');
    }
    if (rule.flags && rule.regex === undefined) refuse(context, ['flags'], 'is only for a "regex" rule');
  });
export type Rule = z.infer<typeof Rule>;

export const Rewrite = z
  .strictObject({
    ...ruleFields,
    ...astFields,
    regex: Verbatim.optional(),
    fix: z.union([z.string().max(MAX_TEXT), AstSyntax]),
  })
  .superRefine((rewrite, context) => {
    requireOne(rewrite, ['pattern', 'rule', 'regex'], context);
    if (rewrite.regex !== undefined && typeof rewrite.fix !== 'string')
      refuse(context, ['fix'], 'must be text in a "regex" rewrite');
  });
export type Rewrite = z.infer<typeof Rewrite>;

export const Check = z.strictObject({
  id: Id,
  severity: Severity.default('medium'),
  description: PlaybookText,
  cwe: Cwe.optional(),
  scope: z.enum(['file', 'repository']).default('file'),
  rules: z.array(Rule).max(MAX_LIST).default([]).superRefine(requireUniqueIds),
});
export type Check = z.infer<typeof Check>;

export const playbookFields = {
  name: z.string().trim().min(1).max(200),
  description: PlaybookText.optional(),
  /** Where absent, all text that is not vendored or generated. */
  files: Globs.optional(),
  exclude: Globs.default([]),
  context: Globs.default([]),
  models: Models.optional(),
};
export type PlaybookBase = z.infer<z.ZodObject<typeof playbookFields>>;

export const TestReader = z.strictObject({
  format: z.enum(['junit', 'tap', 'jest-json', 'lines']),
  file: PlaybookText.optional(),
});
export type TestReader = z.infer<typeof TestReader>;

function requireOne(rule: Record<string, unknown>, keys: string[], context: z.RefinementCtx): void {
  const given = keys.filter((key) => rule[key] !== undefined);
  if (given.length !== 1) refuse(context, given.slice(1, 2), `a rule needs exactly one of ${keys.join(', ')}`);
}

export function requireUniqueIds(items: { id?: string | undefined }[], context: z.RefinementCtx): void {
  items.forEach(({ id }, index) => {
    const repeated = id !== undefined && items.findIndex((item) => item.id === id) < index;
    if (repeated) refuse(context, [index, 'id'], `"${id}" is used twice; give each its own id`);
  });
}

function refuse(context: z.RefinementCtx, path: PropertyKey[], message: string): void {
  context.addIssue({ code: 'custom', path, message });
}
