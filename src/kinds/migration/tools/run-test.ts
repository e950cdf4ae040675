import { defineTool } from '../../../agents/tools/tool.ts';
import type { MigratorContext } from '../types.ts';
import { faultsOf, reportFaults, UnitDraft } from '../units/draft.ts';

export const runTest = defineTool({
  name: 'run_test',
  description: "Run the unit's test and conditions on your edits so far. submit_result runs them too.",
  args: {},
  async run(_, context: MigratorContext) {
    const unit = await UnitDraft.of(context, context.task, context.work.edits);
    const check = await unit.check(context.signal);
    if (faultsOf(check).length === 0) return { output: check.verdict ? 'Passed.' : 'There is no test for this step.' };
    const { text, ...work } = reportFaults(check, context.work, unit.files);
    return { output: text, work };
  },
});
