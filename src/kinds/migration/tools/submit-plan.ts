import { z } from 'zod';
import { defineTool, listOf, Prose, type ToolContext, toolError } from '../../../agents/tools/tool.ts';
import { checkPlan } from '../plan/check.ts';
import type { PlannerTask, PlannerWork } from '../plan/planner.ts';
import { MAX_ORDER_RULES } from '../playbook.ts';
import { ModelsRewrite } from './rewrite.ts';

const Text = z.string().min(1).max(1000);
const Globs = z.array(Text).max(1000);
const Stage = z.object({ files: Globs, goal: Prose.min(1) }).optional();

export const submitPlan = defineTool({
  name: 'submit_decision',
  description:
    'Finish. What you give replaces the whole plan that stands; with a summary alone, that one is kept. ' +
    "Globs are as in .gitignore, and *.js also matches a script that has no extension. Expressions are JavaScript's.",
  args: {
    summary: Prose.optional().describe('The plan in a sentence or two, for the user'),
    files: listOf(Text, 1000).describe('Globs of the files to migrate'),
    exclude: listOf(Text, 1000),
    select: Text.optional().describe('Of those, only the ones in which this expression matches'),
    groups: listOf(Globs, 1000).describe('Each is the globs of files that change as one unit'),
    order: listOf(z.object({ files: Globs, after: Globs }), MAX_ORDER_RULES).describe('Waits that imports do not show'),
    rename: listOf(z.object({ from: Text, to: Text }), 100).describe('Paths or globs, such as *.spec.js to *.test.js'),
    rewrites: listOf(ModelsRewrite.extend({ files: Globs.optional() }), 200).describe('Applied in turn'),
    absent: listOf(Text, 100).describe('Conditions: expressions that match in no finished file, comments included'),
    present: listOf(Text, 100).describe('Expressions that match in every finished file'),
    guidance: Prose.optional().describe('What every migrator must know, so that all do it alike'),
    prepare: Stage,
    finish: Stage,
  },
  ignored: ['followUps', 'priorities', 'drop'],
  async run({ summary = '', absent = [], present = [], ...given }, context: ToolContext<PlannerTask, PlannerWork>) {
    const done = absent.length + present.length > 0 ? { absent, present } : undefined;
    const said = Object.entries({ ...given, done }).filter(([, value]) => value && Object.keys(value).length > 0);
    if (said.length === 0) return { output: 'Accepted.', work: { summary }, finished: true };
    const { fields, remarks } = await checkPlan(context, Object.fromEntries(said));
    if (remarks.length === 0 || context.uses > 0)
      return { output: 'Accepted.', work: { summary, fields, remarks }, finished: true };
    return toolError(
      'bad_plan',
      remarks.join('\n'),
      'Send the whole plan again, corrected. What is still wrong then is set aside.',
    );
  },
});
