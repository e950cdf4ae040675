import { z } from 'zod';
import { oneLine } from '../../../agents/prompt.ts';
import { Questions, Skipped } from '../../../agents/tools/submit-result.ts';
import { defineTool, listOf, Prose, type ToolContext, toolError } from '../../../agents/tools/tool.ts';
import type { ToolOutcome } from '../../../contracts/journal.ts';
import { filterDelta } from '../../../workspace/editing/delta.ts';
import { withNoticed } from '../tools/submit-edits.ts';
import { type FixTrial, tryFix } from './proof.ts';
import { isPatch } from './tries.ts';
import type { FixerTask, FixerWork } from './types.ts';

type Context = ToolContext<FixerTask, FixerWork>;

const MAX_ATTEMPTS = 4;

export const runProof = defineTool({
  name: 'run_test',
  description: 'Run your test without your patch and with it. submit_result does so too.',
  args: {},
  async run(_, context: Context) {
    return { output: describeTrial(await tryFix(context, context.task, context.work.edits, context.signal)) };
  },
});

export const submitFix = defineTool({
  name: 'submit_result',
  description: 'Finish. Your test is run without your patch and with it, and that decides.',
  args: {
    summary: Prose.optional().describe('What you changed, for the commit message'),
    untested: Prose.optional().describe('Why no test can show the flaw, if you wrote none'),
    findings: listOf(z.object({ title: Prose }), 20).describe('Other flaws that you noticed and left alone'),
    skipped: Skipped.describe("The finding's file and the reason, if you cannot fix it or it is no longer there"),
    openQuestions: Questions.describe('What a person must decide or do, such as change a secret that has leaked'),
  },
  ignored: ['needs'],
  async run({ summary = '', untested, findings = [], skipped = [], openQuestions = [] }, context: Context) {
    const { task, signal } = context;
    const { edits, attempts: earlier } = context.work;
    const work = { summary, skipped, openQuestions: withNoticed(context, openQuestions, findings) };
    const isIdle = Object.keys(edits).length === 0;
    if (skipped[0] && !(isIdle && task.isOvertaken))
      return giveUp(`the model left it alone: ${oneLine(skipped[0].reason, 1000)}`, work);
    if (isIdle && !task.isOvertaken) return giveUp(`the model changed nothing. ${oneLine(summary, 1000)}`.trim(), work);

    const trial = await tryFix(context, task, edits, signal);
    if ('proof' in trial) {
      const proof = 'lacking' in trial.proof && untested ? { lacking: oneLine(untested, 500) } : trial.proof;
      return { output: 'Accepted.', work: { ...work, proof }, finished: true };
    }
    const fingerprint = 'fault' in trial ? trial.fingerprint : oneLine(trial.weakness, 60);
    const attempts = [...earlier, { fingerprint, summary, faults: 1, edits }];
    const isLast = earlier.some((attempt) => attempt.fingerprint === fingerprint) || attempts.length >= MAX_ATTEMPTS;
    if (!isLast) {
      const next =
        'fault' in trial
          ? 'Mend the cause, and submit again.'
          : 'Mend the test; or delete it, and say under untested why none can show the flaw.';
      return {
        ...toolError('not_done', describeTrial(trial), next, 'your edits are kept'),
        work: { ...work, attempts },
      };
    }
    if ('fault' in trial) return giveUp(inShort(trial.fault), { ...work, attempts });

    // A flaw that could not be reproduced is not thereby refuted, so the patch goes on without its test.
    const patch = filterDelta(edits, (path) => isPatch(task.finding, path));
    const alone = await tryFix(context, task, patch, signal);
    if ('fault' in alone) return giveUp(inShort(alone.fault), { ...work, attempts });
    const proof = { lacking: `its test was dropped. ${oneLine(trial.weakness.replace(/:\n[\s\S]*/, '.'), 300)}` };
    return { output: 'Accepted, without the test.', work: { ...work, attempts, edits: patch, proof }, finished: true };
  },
});

export function describeTrial(trial: FixTrial): string {
  if ('fault' in trial) return trial.fault;
  if ('weakness' in trial) return trial.weakness;
  return 'tests' in trial.proof
    ? `Proven. Without the patch: ${trial.proof.failure}`
    : 'The tests pass, but none of yours shows the flaw.';
}

function inShort(fault: string): string {
  return oneLine(fault.replace(/^[_=\s-]{10,}$/gm, ''), 400);
}

function giveUp(message: string, work: Partial<FixerWork>): ToolOutcome<FixerWork> {
  return { output: 'Recorded as not fixed.', work, stop: { cause: 'not_done', message } };
}
