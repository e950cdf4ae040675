import bytes from 'bytes';
import { z } from 'zod';
import { UsageError } from '../../contracts/errors.ts';
import type { Manifest, RunPlaybook } from '../../contracts/manifest.ts';
import {
  Globs,
  MAX_LIST,
  MAX_TEXT,
  oneOrMore,
  PlaybookText,
  playbookFields,
  Rewrite,
  requireUniqueIds,
  TestReader,
  Verbatim,
} from '../../contracts/playbook.ts';
import type { Problem } from '../../plan/problems.ts';
import { globProblems, problemsOfRules, regexProblems } from '../../plan/rule-problems.ts';
import { type CommandLimits, USUAL_LIMITS } from '../../workspace/commands/limits.ts';
import type { PlaybookFormat } from '../kind.ts';
import { packageManagers } from './toolchains.ts';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

const DURATION_PART = /(\d+(?:\.\d+)?) *(ms|s|m|h) */g;

export const MAX_ORDER_RULES = 100;
const MAX_TIMEOUT_MS = 24 * 3_600_000;

const DURATION_HINT = 'give a duration with its unit, such as 90s, 5m or 1h30m, of at most 24h';

/** The length of a duration such as `5m` or `1h30m`; NaN for other text. */
function durationMs(duration: string): number {
  if (duration.replace(DURATION_PART, '') !== '') return Number.NaN;
  const parts = [...duration.matchAll(DURATION_PART)];
  return Math.round(parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0));
}

const Duration = z
  .string(DURATION_HINT)
  .refine((text) => durationMs(text) > 0 && durationMs(text) <= MAX_TIMEOUT_MS, DURATION_HINT);

const SIZE_HINT = 'give a size with its unit, such as 512MB or 8GB';
const Size = z.string(SIZE_HINT).regex(/^(?=.*[1-9])\d+(?:\.\d+)? ?[MGTmgt][iI]?[Bb]?$/, SIZE_HINT);

const Stage = z.strictObject({
  files: Globs.default([]),
  goal: z.string().max(MAX_TEXT).optional(),
  run: z.string().max(MAX_TEXT).optional(),
});

const FromTo = z.strictObject({ from: Verbatim, to: Verbatim });

const commands = ['setup', 'baseline', 'test', 'finalTest', 'prepare', 'finish'] as const;
const USUAL_TIMEOUT = '5m';
const USUAL_SETUP_TIMEOUT = '30m';

/** One reader for both commands, or one for each. */
const Inventory = z
  .strictObject({
    format: TestReader.shape.format.optional(),
    file: PlaybookText.optional(),
    baseline: TestReader.optional(),
    finalTest: TestReader.optional(),
    /** From a regular expression for a test's old name, to its new one. */
    rename: oneOrMore(FromTo.extend({ to: z.string().max(MAX_TEXT) })).optional(),
  })
  .refine(
    ({ format, file, baseline, finalTest }) =>
      baseline || finalTest ? baseline && finalTest && !format && !file : format || !file,
    'give either "format" (and "file"), or both "baseline" and "finalTest"',
  );

const EnvValue = z.union([z.string().max(MAX_TEXT), z.number(), z.boolean()]).transform(String);

export const MigrationPlaybook = z.strictObject({
  kind: z.literal('migration'),
  ...playbookFields,
  goal: PlaybookText,
  test: PlaybookText,
  select: Verbatim.optional(),
  done: z
    .strictObject({ absent: oneOrMore(Verbatim).default([]), present: oneOrMore(Verbatim).default([]) })
    .prefault({}),
  groups: z.array(Globs).max(MAX_LIST).default([]),
  order: z
    .array(z.strictObject({ files: Globs, after: Globs }))
    .max(MAX_ORDER_RULES)
    .optional(),
  packageManager: z.enum(packageManagers).optional(),
  setup: PlaybookText.optional(),
  baseline: PlaybookText.optional(),
  prepare: Stage.optional(),
  rename: oneOrMore(FromTo).default([]),
  rewrites: z.array(Rewrite).max(MAX_LIST).default([]).superRefine(requireUniqueIds),
  finish: Stage.optional(),
  finalTest: PlaybookText.optional(),
  inventory: Inventory.optional(),
  timeout: Duration.default(USUAL_TIMEOUT),
  timeouts: z.partialRecord(z.enum(commands), Duration).optional(),
  limits: z
    .strictObject({ memory: Size, disk: Size, processes: z.int().min(8).max(1e6) })
    .partial()
    .optional(),
  env: z.record(z.string().regex(/^[A-Za-z_]\w*$/), EnvValue).default({}),
});

export type MigrationPlaybook = z.infer<typeof MigrationPlaybook> & Pick<RunPlaybook, 'planned'>;

export const migrationPlaybooks: PlaybookFormat<MigrationPlaybook> = {
  schema: MigrationPlaybook,
  problems: async (playbook) => [
    ...migrationProblems(playbook),
    ...(await problemsOfRules(playbook.rewrites.map((rewrite, index) => [['rewrites', index], rewrite]))),
  ],
  describe: ({ goal }) => goal,
  wrongKindMessage: 'is a migration. Run it with `muster migrate`.',
};

export function migrationOf({ request }: Pick<Manifest, 'request'>): MigrationPlaybook {
  return request.playbook as MigrationPlaybook;
}

export function migrationForGoal(goal: string, test: string, setup?: string): MigrationPlaybook {
  const parsed = MigrationPlaybook.safeParse({
    kind: 'migration',
    name: 'migration',
    goal,
    test,
    ...(setup && { setup }),
  });
  if (parsed.success) return parsed.data;
  throw new UsageError('--goal, --test and --setup must each have between 1 and 20,000 characters.');
}

export function testsWholeProject({ test }: { test: string | null }): boolean {
  return test !== null && !test.includes('{files}');
}

/** A test of the whole project serves for the combined result too. */
export function finalTestOf(playbook: MigrationPlaybook): string | undefined {
  return playbook.finalTest ?? (testsWholeProject(playbook) ? playbook.test : undefined);
}

export function timeoutMsOf({ timeout, timeouts }: MigrationPlaybook, command: (typeof commands)[number]): number {
  return durationMs(
    timeouts?.[command] ?? (command === 'setup' && timeout === USUAL_TIMEOUT ? USUAL_SETUP_TIMEOUT : timeout),
  );
}

/** What a model may have written works on the masked text, or it could probe a secret. */
export function viewFor({ planned }: MigrationPlaybook): 'real' | 'masked' {
  return planned ? 'masked' : 'real';
}

function migrationProblems({
  select,
  done,
  groups,
  order = [],
  prepare,
  finish,
  inventory,
}: MigrationPlaybook): Problem[] {
  return [
    ...order.flatMap((rule, index) =>
      (['files', 'after'] as const).flatMap((key) => globProblems(['order', index, key], rule[key])),
    ),
    ...(inventory?.rename ?? []).flatMap(({ from: regex }, index) =>
      regexProblems(['inventory', 'rename', index, 'from'], { regex }),
    ),
    ...regexProblems(['select'], { regex: select }),
    ...(['absent', 'present'] as const).flatMap((key) =>
      done[key].flatMap((regex, index) => regexProblems(['done', key, index], { regex })),
    ),
    ...groups.flatMap((globs, index) => globProblems(['groups', index], globs)),
    ...globProblems(['prepare', 'files'], prepare?.files),
    ...globProblems(['finish', 'files'], finish?.files),
  ];
}

export function limitsOf({ limits: { memory, disk, processes } = {} }: MigrationPlaybook): CommandLimits {
  const sizeOf = (size?: string) => (size ? bytes.parse(size.replace(/i?b?$/i, 'b')) : null);
  return {
    memoryBytes: sizeOf(memory) ?? USUAL_LIMITS.memoryBytes,
    diskBytes: sizeOf(disk) ?? USUAL_LIMITS.diskBytes,
    processes: processes ?? USUAL_LIMITS.processes,
  };
}

/** For a branch's name. */
export function slugOf(text: string, otherwise = 'part'): string {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [otherwise];
  return words.join('-').slice(0, 60);
}
