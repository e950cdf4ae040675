import { countBy, uniqueBy } from '../contracts/collections.ts';
import type { OpenQuestion } from '../contracts/findings.ts';
import type { Report } from '../contracts/report.ts';
import { shortHash } from '../store/artifacts.ts';
import { isDone, type Ledger, leadsOf, researchOf, resultsOf } from './ledger.ts';

export function openQuestion(question: string, paths: string[], by: string): OpenQuestion {
  return { id: `Q-${shortHash([question, paths], 8)}`, question, paths, by };
}

/** What agents asked, and the lead wanted followed up, that none of `answers` settles. */
export function openQuestionsOf(ledger: Ledger, answers: Answered[]): OpenQuestion[] {
  const wanted = leadsOf(ledger).flatMap(({ task, result }) =>
    (result?.followUps ?? []).map(({ question, paths }) => openQuestion(question, paths, task.agent)),
  );
  const asked = resultsOf(ledger).flatMap((result) => result.openQuestions);
  return uniqueBy([...unanswered(asked, answers), ...unanswered(wanted, answers)], ({ id }) => id);
}

/** What an agent that finished was asked, and about which files. */
export interface Answered {
  questions: string[];
  paths: string[];
  settles?: string[];
}

export function researchAnswers(ledger: Ledger): Answered[] {
  return researchOf(ledger)
    .filter(isDone)
    .map(({ task }) => ({
      questions: [task.question],
      paths: task.spans.map(({ path }) => path),
      settles: task.settles,
    }));
}

/** An answer settles a question by its id, or by its words and a file. Words alone must leave no doubt which. */
function unanswered(asked: OpenQuestion[], answers: Answered[]): OpenQuestion[] {
  const distinct = uniqueBy(asked, ({ id }) => id);
  const alike = new Map(countBy(distinct, ({ question }) => question));
  const isSettled = ({ id, question, paths }: OpenQuestion, answer: Answered) => {
    if (answer.settles?.includes(id)) return true;
    if (!answer.questions.includes(question)) return false;
    if (paths.length > 0 && answer.paths.length > 0) return paths.some((path) => answer.paths.includes(path));
    return paths.length === 0 || alike.get(question) === 1;
  };
  return distinct.filter((question) => !answers.some((answer) => isSettled(question, answer)));
}

export function followUpsOf(ledger: Ledger): Report['followUps'] {
  return researchOf(ledger).flatMap(({ task: { question, panelist, agent }, result }) => {
    const who = panelist ? ` (asked of ${panelist.names[panelist.index]})` : '';
    return result?.status === 'done' ? { question: question + who, answer: result.summary, by: agent } : [];
  });
}
