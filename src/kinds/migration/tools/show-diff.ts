import { defuse } from '../../../agents/prompt.ts';
import type { RunContext } from '../../../agents/run-context.ts';
import { Glob } from '../../../agents/tools/list-files.ts';
import { Cursor, page } from '../../../agents/tools/paging.ts';
import { defineTool, type ToolContext } from '../../../agents/tools/tool.ts';
import type { Task, Work } from '../../../contracts/agent.ts';
import type { Changes } from '../../../contracts/changes.ts';
import { applyDelta, deltaOf, filterDelta } from '../../../workspace/editing/delta.ts';
import { diffText } from '../../../workspace/editing/diff.ts';
import { globMatcher } from '../../../workspace/globs.ts';

export interface Trees {
  untouched: Changes;
  changes: Changes;
}

/** `treesOf` says what the role has made, or been shown, so far. */
export function showDiff<T extends Task, W extends Work>(treesOf: (context: ToolContext<T, W>) => Promise<Trees>) {
  return defineTool({
    name: 'show_diff',
    description: 'Show how files now differ from what they were before the migration.',
    args: { glob: Glob, cursor: Cursor },
    async run({ glob, cursor = 0 }, context: ToolContext<T, W>) {
      const diff = await diffOf(context, await treesOf(context), glob ? globMatcher([glob]) : () => true);
      return {
        output: diff ? page(diff.trimEnd().split('\n'), cursor, context.pageBytes) : 'No such file has changed.',
      };
    },
  });
}

/** A renamed file is wanted under either name. */
export async function diffOf(
  { workspace, manifest }: RunContext,
  { untouched, changes }: Trees,
  isWanted: (path: string) => boolean,
): Promise<string> {
  const isExcluded = globMatcher(manifest.request.exclude);
  const delta = deltaOf(untouched, changes);
  const names = Object.keys(delta).map((path) => [path, changes[path]?.from ?? path]);
  const wanted = new Set(names.filter((both) => both.some(isWanted) && !both.some(isExcluded)).flat());
  const after = applyDelta(
    untouched,
    filterDelta(delta, (path) => wanted.has(path)),
  );
  return defuse(await diffText(await workspace.draft(untouched), await workspace.draft(after)));
}
