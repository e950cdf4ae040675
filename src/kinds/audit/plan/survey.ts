import type { Planning } from '../../../agents/planning/assign.ts';
import { findOffer, offerForReuse } from '../../../agents/reuse/offers.ts';
import type { Result } from '../../../contracts/agent.ts';
import type { Evidence, Survey } from '../../../contracts/findings.ts';
import type { Manifest } from '../../../contracts/manifest.ts';
import { findAgain, markOf } from '../../../findings/cited-code.ts';
import { isReasoningModel } from '../../../models/dialects.ts';
import { planScope } from '../../../plan/scope.ts';
import { isDone, resultsOf } from '../../../record/ledger.ts';
import { sha256 } from '../../../store/artifacts.ts';
import { lastFailureOf, ownersOf, type SurveyorTask, type SurveyorWork, surveyorsOf } from '../types.ts';
import { isThorough, sizesOf } from './sizes.ts';
import { isShownWhole } from './units.ts';

const ENTRY_POINTS_A_PART = 300;
const MAX_PARTS = 12;
/** Below this a survey would take a large part of the budget. */
const MIN_BUDGET_TOKENS = { plain: 200_000, thinking: 800_000 };

/** A surveyor for each part of the program, and then one over those. None while an earlier run's survey holds. */
export async function planSurvey(planning: Planning): Promise<SurveyorTask[]> {
  const { ledger, epoch } = planning;
  const entries = surveyorsOf(ledger);
  if (ownersOf(ledger).length > 0 || !isWanted(planning) || !isAffordable(planning)) return [];
  if (entries.length === 0) {
    if (await keptSurvey(planning)) return [];
    const count = Math.min(MAX_PARTS, Math.ceil((await planning.index()).entryPoints.length / ENTRY_POINTS_A_PART));
    if (count < 2) return [{ role: 'surveyor' }];
    return Array.from({ length: count }, (_, index) => ({ role: 'surveyor', part: [index, count] }));
  }
  const unfinished = entries.filter(({ result, batch }) => !result && batch.epoch < epoch);
  if (unfinished.length > 0 || entries.some(({ task }) => !task.part)) return unfinished.map(({ task }) => task);
  const parts = resultsOf(entries.filter(isDone)).map(({ summary, facts }) => ({ summary, facts }));
  return parts.length > 0 ? [{ role: 'surveyor', parts }] : [];
}

/** The survey that the run goes on with, or why it has none. A new one is offered to later runs. */
export async function concludeSurvey(planning: Planning): Promise<{ survey?: Survey; notice?: string }> {
  if (!isWanted(planning)) return {};
  const entries = surveyorsOf(planning.ledger);
  const last = entries.at(-1);
  if (!last) {
    const survey = await keptSurvey(planning);
    return survey ? { survey } : { notice: 'No survey was made, since the budget is too small for one.' };
  }
  const cause = lastFailureOf(entries);
  if (last.task.part || last.result?.status !== 'done')
    return { notice: `The survey failed, so the auditors worked without one: ${cause ?? 'it could not be run'}.` };
  const { summary, facts } = last.result;
  if (cause) return { survey: { summary, facts }, notice: `The survey lacks a part of the program: ${cause}.` };
  const { store, source, manifest } = planning;
  const marks = await Promise.all(facts.flatMap(({ evidence }) => evidence.map((cited) => markOf(source, cited))));
  await offerForReuse(store, keyOf(manifest), { run: manifest.run, agent: last.task.agent, marks });
  return { survey: { summary, facts } };
}

/** What counts is the size of the program, however narrow this run's scope. */
function isWanted({ manifest, source }: Planning): boolean {
  const request = { ...manifest.request, include: [], since: undefined };
  return isThorough(manifest) && !isShownWhole({ manifest, scope: planScope(source.files, request) });
}

function isAffordable({ manifest }: Planning): boolean {
  const thinks = isReasoningModel(manifest.models?.explore[0].name ?? '');
  return sizesOf(manifest).affordable >= MIN_BUDGET_TOKENS[thinks ? 'thinking' : 'plain'];
}

/** The project's latest survey, with its quotes at today's lines, if they all still stand. One without any cannot tell. */
async function keptSurvey({ manifest, store, source }: Planning): Promise<Survey | undefined> {
  const { journal, marks = [] } = (!manifest.request.fresh && (await findOffer(store, keyOf(manifest)))) || {};
  const last = journal?.steps.at(-1);
  if (!journal || last?.type !== 'result') return undefined;
  const { summary, facts: earlier } = last.result as Result<SurveyorWork>;
  const facts: Survey['facts'] = [];
  for (const { fact, evidence: cited } of earlier) {
    const evidence: Evidence[] = [];
    for (const each of cited) {
      const moved = await findAgain(source, each, marks.shift());
      if (!moved) return undefined;
      evidence.push(moved);
    }
    facts.push({ fact, evidence });
  }
  return facts.length > 0 ? { summary, facts, reusedFrom: journal.run } : undefined;
}

function keyOf({ request: { path, playbook, exclude }, models }: Manifest): string {
  return sha256(JSON.stringify(['survey', path, playbook.name, playbook.goal, exclude, models?.explore[0].name]));
}
