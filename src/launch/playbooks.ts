import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { PlaybookLine } from '../contracts/browsing.ts';
import { UsageError } from '../contracts/errors.ts';
import type { RunPlaybook } from '../contracts/manifest.ts';
import { packageRoot } from '../contracts/package.ts';
import { kindNamed, type LaunchContext, type PlaybookFormat } from '../kinds/kind.ts';
import type { Problem } from '../plan/problems.ts';
import { globProblems } from '../plan/rule-problems.ts';
import { readYamlFile } from '../plan/yaml-file.ts';

const BUILT_IN_FOLDER = join(packageRoot, 'playbooks');

type Kinds = Pick<LaunchContext, 'kinds' | 'pinnedPlaybook'>;

/** A playbook of any kind that has them in YAML. */
export function playbookFile({ kinds }: Kinds): z.ZodType<RunPlaybook> {
  const schemas = Object.values(kinds).flatMap(({ playbook }) => playbook?.schema ?? []);
  return z.discriminatedUnion('kind', schemas as [z.ZodObject]) as z.ZodType as z.ZodType<RunPlaybook>;
}

/** A built-in name wins over a file of that name, so a repository cannot put its own playbook in its place. */
export async function loadPlaybook(context: Kinds, nameOrPath: string): Promise<RunPlaybook> {
  if (context.pinnedPlaybook) return context.pinnedPlaybook;
  const names = await builtInNames();
  const schema = playbookFile(context);
  // The tests check the rules of the built-in ones, which saves every run the time.
  if (names.includes(nameOrPath)) return readYamlFile(join(BUILT_IN_FOLDER, `${nameOrPath}.yaml`), schema, 'playbook');
  if (/[./\\]/.test(nameOrPath) || existsSync(nameOrPath))
    return readYamlFile(nameOrPath, schema, 'playbook', (playbook) => playbookProblems(context, playbook));
  throw new UsageError(
    `There is no playbook "${nameOrPath}". Use a built-in one (${names.join(', ')}) or the path of a YAML file.`,
  );
}

/** Refuses a playbook of another kind. */
export async function loadPlaybookAs<Playbook extends RunPlaybook>(
  context: Kinds,
  nameOrPath: string,
  format: PlaybookFormat<Playbook>,
): Promise<Playbook> {
  const playbook = await loadPlaybook(context, nameOrPath);
  const found = kindNamed(context, playbook.kind).playbook;
  if (found?.schema === format.schema) return playbook as Playbook;
  throw new UsageError(`${nameOrPath} ${found?.wrongKindMessage}`);
}

export async function playbookProblems(context: Kinds, playbook: RunPlaybook): Promise<Problem[]> {
  return [
    ...(['files', 'exclude', 'context'] as const).flatMap((key) => globProblems([key], playbook[key])),
    ...((await kindNamed(context, playbook.kind).playbook?.problems(playbook)) ?? []),
  ];
}

/** The built-in playbooks, then those in `files`. `source` is what `--playbook` would be given. */
export async function listPlaybooks(
  context: Kinds,
  files: string[] = [],
): Promise<(PlaybookLine & { source: string })[]> {
  return Promise.all(
    [...(await builtInNames()), ...files].map(async (source) => {
      const playbook = await loadPlaybook(context, source);
      const { name, kind } = playbook;
      return { source, name, kind, description: kindNamed(context, kind).playbook?.describe(playbook) ?? '' };
    }),
  );
}

export async function builtInNames(): Promise<string[]> {
  const files = await readdir(BUILT_IN_FOLDER);
  return files.flatMap((file) => /^(.+)\.yaml$/.exec(file)?.[1] ?? []).sort();
}
