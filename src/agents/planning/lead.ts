import type { Digest, LeadTask, ResearcherTask } from '../../contracts/agent.ts';
import { compareText, countBy, counted, uniqueBy } from '../../contracts/collections.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import type { Tests } from '../../contracts/report.ts';
import { wholeFile } from '../../plan/units.ts';
import { describeAction } from '../../record/actions.ts';
import { type Assessment, assess } from '../../record/assessment.ts';
import { isDone, leadsOf, researchOf, topicOf } from '../../record/ledger.ts';
import { putJsonArtifact } from '../../store/artifacts.ts';
import { agentName, type Planning } from './assign.ts';

const MAX_FOLLOW_UPS = 8;
const MAX_FILES_NAMED = 40;
const MAX_DROPPED_NAMED = 5;

/** The lead, unless it has already decided on exactly these results. */
export async function planLead(
  planning: Planning,
  mayFollowUp: boolean,
  instruction?: string | null,
): Promise<LeadTask[]> {
  const { manifest, kind, ledger, actions, store } = planning;
  if (!manifest.models) return [];
  const assessment = await assess(kind, planning);
  const { findings, openQuestions, followUps, otherAnswers = [] } = assessment;
  const digest: Digest = {
    findings,
    openQuestions,
    followUps: [...followUps.map(({ question, answer }) => ({ question, answer })), ...otherAnswers],
    facts: [...actions.map(describeAction), ...factsOf(assessment), ...narrowing(manifest)],
    ...assessment.forLead,
  };
  const task: LeadTask = {
    role: 'lead',
    ...kind.leadFields,
    instruction: instruction || undefined,
    digest: await putJsonArtifact(store, digest),
    followUps: mayFollowUp ? MAX_FOLLOW_UPS : 0,
  };
  const previous = leadsOf(ledger).at(-1);
  if (!previous || !isDone(previous)) return [task];
  const { earlier: _, ...asked } = previous.task;
  if (agentName(asked) === agentName(task)) return [];
  return [manifest.depth ? { ...task, earlier: previous.result?.summary } : task];
}

/** Without counts, so that adding a file does not by itself cost a later run its lead. */
function narrowing({ request: { include, exclude } }: Manifest): string[] {
  return [
    ...(include.length > 0 ? [`Only these files were in scope: ${include.join(', ')}`] : []),
    ...(exclude.length > 0 ? [`These files were out of scope: ${exclude.join(', ')}`] : []),
  ];
}

function factsOf(assessment: Assessment): string[] {
  const { summary, summaryForLead = summary, survey, files, dropped, gaps, notices, tests, fixes = [] } = assessment;
  const judgedHarmless = dropped.filter(({ by }) => by === 'auditor' || by === 'verifier');
  const missed = files.filter(({ status }) => status === 'failed' || status === 'partial');
  const migrated = files.filter(({ status }) => status === 'migrated').sort((a, b) => compareText(a.reason, b.reason));
  return [
    ...(survey?.summary ? [`The program: ${survey.summary}`] : []),
    summaryForLead,
    ...(tests ? [`The final test ${tests.knownFailures ? 'fails only as it did before' : tests.status}.`] : []),
    ...(tests?.comparison ? [describeCounts(tests.comparison)] : []),
    ...fixes
      .slice(0, MAX_FILES_NAMED)
      .map(({ finding, title, outcome, reason }) => `${finding} ${title}: ${outcome}. ${reason}`),
    ...countBy(dropped, ({ by }) => by).map(([by, count]) => `${counted(count, 'finding')} dropped by the ${by} step.`),
    ...judgedHarmless
      .slice(0, MAX_DROPPED_NAMED)
      .map(({ title, reason }) => `Among those dropped: ${title} (${reason})`),
    ...gaps,
    ...notices,
    ...[...missed, ...migrated]
      .slice(0, MAX_FILES_NAMED)
      .map(({ path, status, reason }) => `${path}: ${status}, ${reason}`),
  ];
}

function describeCounts({ before, after, lost, newlySkipped }: NonNullable<Tests['comparison']>): string {
  return `Compared by name: ${counted(before, 'test')} before and ${after} after, ${lost.length} lost and ${newlySkipped.length} newly skipped.`;
}

/** The follow-ups that the lead has just asked for, within its allowance, that have not been asked before. */
export function wantedFollowUps({ ledger }: Planning) {
  const lead = leadsOf(ledger).at(-1);
  const distinct = uniqueBy(lead?.result?.followUps ?? [], ({ question, paths }) => JSON.stringify([question, paths]));
  return distinct.slice(0, lead?.task.followUps);
}

export function planResearchers(planning: Planning): ResearcherTask[] {
  const { source } = planning;
  const asked = new Set(researchOf(planning.ledger).map(({ task }) => topicOf(task)));
  const tasks = wantedFollowUps(planning).map(({ question, paths, settles }): ResearcherTask => {
    const files = [...new Set(paths)].flatMap((path) => source.file(path) ?? []).filter((file) => !file.unreadable);
    return { role: 'researcher', question, spans: files.map(wholeFile), settles };
  });
  return uniqueBy(tasks, topicOf).filter((task) => !asked.has(topicOf(task)));
}
