import { z } from 'zod';
import { oneLine } from '../../../agents/prompt.ts';
import { Path } from '../../../agents/tools/read-file.ts';
import { Questions, Skipped, withQuestions } from '../../../agents/tools/submit-result.ts';
import { defineTool, listOf, Prose, toolError } from '../../../agents/tools/tool.ts';
import type { ToolOutcome } from '../../../contracts/journal.ts';
import type { Delta } from '../../../contracts/migration.ts';
import { shortHash } from '../../../store/artifacts.ts';
import { isStage } from '../stack.ts';
import type { FailedAttempt, MigratorContext, MigratorWork } from '../types.ts';
import { faultsOf, reportFaults, UnitDraft } from '../units/draft.ts';

const MAX_ATTEMPTS = 3;

export const submitEdits = defineTool({
  name: 'submit_result',
  description: 'Finish. The test and the conditions are run on your edits, and decide whether they are accepted.',
  args: {
    summary: Prose.optional().describe('What you changed, for the commit message'),
    findings: listOf(z.object({ title: Prose }), 20).describe('Flaws that you noticed and left alone'),
    skipped: Skipped.describe('Files of yours that you cannot migrate'),
    needs: listOf(Path, 100).describe(
      'Other files that must change, or be made, with yours. Your edits are kept for a migrator that has them all',
    ),
    openQuestions: Questions.describe('What you could not decide'),
  },
  async run({ summary = '', findings = [], skipped = [], needs = [], openQuestions = [] }, context: MigratorContext) {
    const { task, signal } = context;
    const { edits, attempts: earlier } = context.work;
    const work = { summary, skipped, openQuestions: withNoticed(context, openQuestions, findings) };
    const unit = await UnitDraft.of(context, task, edits);
    const wanted = needs.filter((path) => !unit.owns(path));
    if (wanted.length > 0 && !isStage(task)) {
      const message = `it needs ${oneLine(wanted.join(', '), 1000)} to change too. ${oneLine(summary, 1000)}`;
      return giveUp(message.trim(), { ...work, needs: wanted });
    }
    const [given] = skipped.filter(({ path }) => task.files.includes(path));
    if (given) return giveUp(`the migrator could not do ${given.path}: ${given.reason}`, work);

    const check = await unit.check(signal);
    const faults = faultsOf(check);
    if (faults.length === 0) return { output: 'Accepted.', work, finished: true };

    const fingerprint = shortHash([
      check.unmet,
      faults.length > check.unmet.length && check.verdict?.trial.fingerprint,
    ]);
    const attempts = [...earlier, { fingerprint, summary, faults: faults.length, edits }];
    const { text, ...reported } = reportFaults(check, context.work, unit.files);
    const isRepeat = earlier.some((attempt) => attempt.fingerprint === fingerprint);
    if (isRepeat || attempts.length >= MAX_ATTEMPTS) {
      const why = isRepeat ? 'it failed in the same way twice' : `${MAX_ATTEMPTS} attempts failed`;
      return giveUp(`${why}. ${oneLine(faults.join(' '), 500)}`, {
        ...work,
        attempts,
        ...reported,
        edits: bestOf(attempts),
      });
    }
    const ruledOut = attempts.map((attempt, index) => `${index + 1}. ${oneLine(attempt.summary) || '(no summary)'}`);
    const nextAction = `Mend the cause and submit again (${MAX_ATTEMPTS - attempts.length} more allowed). Not enough so far: ${ruledOut.join(' ')}`;
    return {
      ...toolError('not_done', text, nextAction, 'your edits are kept'),
      work: { ...work, attempts, ...reported },
    };
  },
});

/** A flaw that a model has noticed on its way becomes an open question. */
export function withNoticed(
  context: MigratorContext,
  questions: NonNullable<z.output<typeof Questions>>,
  findings: { title: string }[],
) {
  const paths = context.task.files;
  const noticed = findings.map(({ title }) => ({ question: `Noticed and left alone: ${title}`, paths }));
  return withQuestions(context, [...questions, ...noticed]);
}

function giveUp(message: string, work: Partial<MigratorWork>): ToolOutcome<MigratorWork> {
  return { output: work.needs ? 'Recorded.' : 'Recorded as failed.', work, stop: { cause: 'not_done', message } };
}

function bestOf(attempts: FailedAttempt[]): Delta {
  return attempts.reduce((best, attempt) => (attempt.faults <= best.faults ? attempt : best)).edits;
}
