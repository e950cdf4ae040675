import { z } from 'zod';
import { Path } from '../../../agents/tools/read-file.ts';
import { defineTool, toolError } from '../../../agents/tools/tool.ts';
import { counted, someOf } from '../../../contracts/collections.ts';
import { Rewrite } from '../../../contracts/playbook.ts';
import { regexProblems } from '../../../plan/rule-problems.ts';
import type { MigratorContext } from '../types.ts';
import { UnitDraft } from '../units/draft.ts';
import { outsideUnit } from './editing.ts';

export const ModelsRewrite = z.object({
  pattern: z
    .string()
    .min(1)
    .max(10_000)
    .optional()
    .describe('An ast-grep pattern: a whole expression or statement, in which $A is one node and $$$A several'),
  regex: z
    .string()
    .min(1)
    .max(10_000)
    .optional()
    .describe('Instead of pattern, for any text. ^ and $ hold at each line'),
  fix: z
    .string()
    .max(10_000)
    .describe('As in `g($$$B, $A)` for the pattern `f($A, $$$B)`. After a regex, $1 is a group'),
});

export const rewrite = defineTool({
  name: 'rewrite',
  description: 'Replace every match in one of your files, or without path in all of them.',
  args: { path: Path.optional(), ...ModelsRewrite.shape },
  async run({ path, ...rule }, context: MigratorContext) {
    const [mistake] = Rewrite.safeParse(rule).error?.issues ?? regexProblems([], rule);
    if (mistake) return toolError('bad_arguments', mistake.message, 'Give one valid pattern or regex, and a fix.');
    const unit = await UnitDraft.of(context, context.task, context.work.edits);
    if (path !== undefined && !unit.owns(path)) return outsideUnit(path);
    const edited = await unit.draft.rewrite(
      path === undefined ? unit.files.filter((each) => unit.owns(each)) : [path],
      [rule],
    );
    if ('problem' in edited) return toolError(edited.problem.code, edited.problem.message, edited.problem.nextAction);

    const counts = Object.entries(edited.counts).map(
      ([each, count]) => `${counted(count, 'match', 'matches')} in ${each}`,
    );
    const done = `Replaced ${someOf(counts, 30) || `0 matches in ${path ?? 'your files'}`}.`;
    const rewrites = [...(context.work.rewrites ?? []), ...(counts.length > 0 ? [rule] : [])];
    const work = { edits: unit.deltaTo(edited.changes), rewrites };
    const refusals = Object.entries(edited.refused).map(([each, why]) => `${each} was left as it is: ${why}.`);
    if (refusals.length === 0) return { output: done, work };
    return {
      ...toolError(
        'unsafe_rewrite',
        someOf(refusals),
        'Change the fix, or use edit_file.',
        counts.length > 0 ? done : 'nothing',
      ),
      work,
    };
  },
});
