import { regexOf } from '../../workspace/rules/matchers.ts';
import { firstMatches } from '../../workspace/rules/matching.ts';
import type { Source } from '../../workspace/source.ts';
import { type MigrationPlaybook, viewFor } from './playbook.ts';

export interface Unmet {
  path: string;
  message: string;
}

export function hasConditions({ done }: MigrationPlaybook): boolean {
  return done.absent.length + done.present.length > 0;
}

/** How these files fall short of the playbook's `done`. */
export async function unmetConditions(source: Source, paths: string[], playbook: MigrationPlaybook): Promise<Unmet[]> {
  const [{ done }, view] = [playbook, viewFor(playbook)];
  const unmet: Unmet[] = [];
  for (const regex of done.absent) {
    for (const [path, line] of await firstMatches(source, regexOf({ regex }), paths, view)) {
      unmet.push({ path, message: `/${regex}/ must be gone, but still matches in ${path}, first on line ${line}.` });
    }
  }
  for (const regex of done.present) {
    const found = await firstMatches(source, regexOf({ regex }), paths, view);
    for (const path of paths)
      if (!found.has(path)) unmet.push({ path, message: `/${regex}/ must match in ${path}, but does not.` });
  }
  return unmet;
}
