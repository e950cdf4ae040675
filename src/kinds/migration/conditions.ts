import { shortHash } from '../../store/artifacts.ts';
import { firstMatches } from '../../workspace/rules/first-matches.ts';
import { regexOf } from '../../workspace/rules/matchers.ts';
import type { Source } from '../../workspace/source.ts';
import { type MigrationPlaybook, viewFor } from './playbook.ts';

interface Unmet {
  path: string;
  /** Where what must be gone first matches. */
  line?: number;
  message: string;
}

export function hasConditions({ done }: MigrationPlaybook): boolean {
  return done.absent.length + done.present.length > 0;
}

/** How these files fall short of the playbook's `done`. */
export async function unmetConditions(source: Source, paths: string[], playbook: MigrationPlaybook): Promise<Unmet[]> {
  const { done } = playbook;
  const view = viewFor(playbook);
  const unmet: Unmet[] = [];
  for (const regex of done.absent) {
    for (const [path, line] of await firstMatches(source, regexOf({ regex }), paths, view)) {
      unmet.push({
        path,
        line,
        message: `/${regex}/ must be gone, but still matches in ${path}, first on line ${line}.`,
      });
    }
  }
  for (const regex of done.present) {
    const found = await firstMatches(source, regexOf({ regex }), paths, view);
    for (const path of paths)
      if (!found.has(path)) unmet.push({ path, message: `/${regex}/ must match in ${path}, but does not.` });
  }
  return unmet;
}

/** Those of these files that fall short. */
export async function unfinishedAmong(
  source: Source,
  paths: string[],
  playbook: MigrationPlaybook,
): Promise<Set<string>> {
  return new Set((await unmetConditions(source, paths, playbook)).map(({ path }) => path));
}

/** By path, for the files that fall short: a hash of the first line that must change, if there is one. */
export async function obstaclesIn(source: Source, paths: string[], playbook: MigrationPlaybook) {
  const obstacles = new Map<string, string | undefined>();
  for (const { path, line } of await unmetConditions(source, paths, playbook)) {
    if (obstacles.has(path)) continue;
    obstacles.set(path, line ? shortHash((await source.read(path)).lines[line - 1]?.trim() ?? '') : undefined);
  }
  return obstacles;
}
