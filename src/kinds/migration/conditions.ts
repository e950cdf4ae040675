import { regexOf } from '../../workspace/rules/matchers.ts';
import { firstMatches } from '../../workspace/rules/matching.ts';
import type { Source } from '../../workspace/source.ts';
import type { MigrationPlaybook } from './playbook.ts';

/** How these files fall short of the playbook's `done`, a sentence each. */
export async function unmetConditions(source: Source, paths: string[], { done }: MigrationPlaybook): Promise<string[]> {
  const unmet: string[] = [];
  for (const regex of done.absent) {
    for (const [path, line] of await firstMatches(source, regexOf({ regex }), paths)) {
      unmet.push(`/${regex}/ must be gone, but still matches in ${path}, first on line ${line}.`);
    }
  }
  for (const regex of done.present) {
    const found = await firstMatches(source, regexOf({ regex }), paths);
    for (const path of paths) if (!found.has(path)) unmet.push(`/${regex}/ must match in ${path}, but does not.`);
  }
  return unmet;
}
