import { counted } from '../../contracts/collections.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Report } from '../../contracts/report.ts';
import { scoreAnswer } from '../../eval/answer-score.ts';
import type { Kind } from '../kind.ts';
import { questionActivities } from './activities.ts';
import { assessQuestion } from './assess.ts';
import { type AskOptions, questionLaunch } from './launch.ts';
import { questionLead } from './roles/lead.ts';
import { researcher } from './roles/researcher.ts';

export const question: Kind<AskOptions> = {
  name: 'question',
  launch: questionLaunch,
  roles: { researcher, lead: questionLead },
  leadFields: { inquiry: 'answer' },
  activities: questionActivities,
  assess: assessQuestion,

  async score({ report, source, falseQuotes }, labels) {
    const stray = labels.find(({ path }) => !source.file(path));
    if (!stray && report.answer) return { answers: [scoreAnswer(report, report.answer, labels, falseQuotes)] };
    throw new UsageError(
      `The label for ${stray?.path} names no file of run ${report.run}. Paths are relative to its sources.`,
    );
  },

  wording: {
    findings: 'as notes',
    subject: 'a question',
    outcome,
    doneWhen: () => ['The lead has answered, or found that the sources do not say.'],
  },
};

function outcome({ answer }: Report): string {
  const { answered = null, claims = [] } = answer ?? {};
  if (answered === null) return 'There is no answer yet.';
  const facts = claims.filter(({ kind }) => kind === 'fact').length;
  return answered
    ? `${counted(facts, 'fact')} and ${counted(claims.length - facts, 'inference')}.`
    : 'The sources do not say.';
}
