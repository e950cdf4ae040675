import { z } from 'zod';
import { Path } from '../../../agents/tools/read-file.ts';
import { defineTool } from '../../../agents/tools/tool.ts';
import { counted } from '../../../contracts/collections.ts';
import type { MigratorContext } from '../types.ts';
import { editing } from './unit.ts';

export const rewrite = defineTool({
  name: 'rewrite',
  description:
    'Replace every match of an ast-grep pattern in a file. $A stands for one node and $$$A for several, ' +
    'as in pattern `f($A, $$$B)` with fix `g($$$B, $A)`.',
  args: { path: Path, pattern: z.string().min(1).max(10_000), fix: z.string().max(10_000) },
  run: ({ path, pattern, fix }, context: MigratorContext) =>
    editing(
      context,
      path,
      async (draft) => {
        const edited = await draft.rewrite([path], [{ pattern, fix }]);
        const [why] = 'refused' in edited ? Object.values(edited.refused) : [];
        if (!why) return edited;
        return {
          problem: {
            code: 'unsafe_rewrite',
            message: `${path} was left as it is: ${why}.`,
            nextAction: 'Change the fix, or use edit_file.',
          },
        };
      },
      ({ counts }) => `Replaced ${counted(counts[path] ?? 0, 'match', 'matches')} in ${path}.`,
    ),
});
