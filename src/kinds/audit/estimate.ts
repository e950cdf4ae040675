// What an audit is expected to take. docs/cost.md says which figures were measured, and which are assumed.

import { sourceTokens } from '../../agents/estimate.ts';
import type { Planning } from '../../agents/planning/assign.ts';
import type { RunContext } from '../../agents/run-context.ts';
import type { Task } from '../../contracts/agent.ts';
import type { Workload } from '../../launch/estimate.ts';
import { type Conversation, following, plannedAgents, type Stage, volumeOf } from '../../launch/stage.ts';
import type { Scope } from '../../plan/scope.ts';
import { putJsonArtifact } from '../../store/artifacts.ts';
import { isAuxiliary } from '../../workspace/index/purpose.ts';
import { previewAlerts } from './alerts/launch.ts';
import { planAuditors } from './plan/auditors.ts';
import { planRechecks } from './plan/rechecks.ts';
import { concludeSurvey, planSurvey } from './plan/survey.ts';
import { planVerifiers } from './plan/verifiers.ts';
import { scanOnce, withUnstoredScan } from './scan.ts';
import type { AuditorTask } from './types.ts';

const USUAL = {
  surveyor: { calls: 4, growthTokens: 5000, outputTokens: 2000 },
  wholeAuditor: { calls: 1.2, growthTokens: 1000, outputTokens: 0, outputShare: 0.25 },
  unitAuditor: { calls: 2, growthTokens: 3000, outputTokens: 300, outputShare: 0.03 },
  rereader: { calls: 1.3, growthTokens: 3000, outputTokens: 200, outputShare: 0.03 },
  researcher: { calls: 5, growthTokens: 3000, outputTokens: 1000 },
  verifier: { calls: 1.4, growthTokens: 1000, outputTokens: 0, outputShare: 0.2 },
  lead: { calls: 1.1, growthTokens: 1000, outputTokens: 200 },
} satisfies Record<string, Conversation>;

const VERIFIERS = { name: 'verifiers', role: 'verifier', isForPanel: true, usual: USUAL.verifier };

/** For each first auditor. A program that is shown whole is shown whole to its verifier too. */
const VERIFIERS_EACH = { whole: 1.1, unit: 0.3 };
/** A deep audit makes up to four more passes, and verifies what each adds. */
const DEEP = { passes: 2.5, verifiers: 1.5, researchersAUnit: 0.3, mostResearchers: 90 };
const SURVEY_TOKENS = 1500;
const RESEARCH_TOKENS = 4000;
const LEAD_TOKENS = { least: 1800, share: 0.04, most: 15_000 };

export async function estimateAudit(context: RunContext, scope: Scope): Promise<Workload> {
  const { signal } = new AbortController();
  const empty = { ledger: [], notes: [], actions: [], epoch: 1, damage: [], budget: {}, signal };
  // A panel's stages are counted for one of its models.
  const manifest = { ...context.manifest, panel: undefined };
  const planning = await withUnstoredScan({ ...context, ...empty, manifest, scope });
  if (manifest.alerts) {
    const verifiers = { ...VERIFIERS, agents: await plannedAgents(context, await planVerifiers(planning)) };
    const stages = [verifiers, await recheckers(planning), leadAfter(verifiers)];
    return { ...(await previewAlerts(context, scope, manifest.alerts)), stages, mainRole: 'verifier' };
  }
  const { tasks, surveyors, readers } = await firstReading(planning);
  const units = tasks
    .filter(({ spans }) => spans.length > 0)
    .map((task) => ({ files: task.spans.map(({ path }) => path), tokens: Math.round(sourceTokens(context, task)) }));
  const isWhole = readers.whole.agents.length > 0;
  const auditors = [readers.whole, readers.units].find(({ agents }) => agents.length > 0) ?? readers.checks;
  const isDeep = manifest.depth === 'deep';
  const shipped = units.filter(({ files }) => !files.every(isAuxiliary)).length / Math.max(1, units.length);
  // A reused first reading may be that of a standard audit, which did none of what follows it in a deep one.
  const first = isDeep ? { ...auditors, agents: auditors.agents.map(({ tokens }) => ({ tokens })) } : auditors;
  const followUps = isWhole || tasks.length === 0 ? 0 : Math.min(2, units.length / 10);
  const searches = isDeep && !isWhole ? Math.min(DEEP.mostResearchers, DEEP.researchersAUnit * units.length) : 0;
  const stages: Stage[] = [
    surveyors,
    ...Object.values(readers),
    {
      name: 'later passes',
      role: 'auditor',
      includes: (task) => Boolean(asAuditor(task).lens),
      usual: USUAL.rereader,
      ...(isDeep ? following(first, DEEP.passes * shipped) : { agents: [] }),
      doubt: [1.6, 1.3],
    },
    {
      ...VERIFIERS,
      ...following(first, VERIFIERS_EACH[isWhole ? 'whole' : 'unit'] * (isDeep ? DEEP.verifiers : 1)),
      doubt: isWhole ? [1.5, 1.3] : [2, 2],
    },
    await recheckers(planning),
    {
      name: 'follow-ups',
      role: 'researcher',
      includes: (task) => !('check' in task),
      usual: USUAL.researcher,
      agents: followUps + searches > 0 ? [{ tokens: RESEARCH_TOKENS, count: followUps + searches }] : [],
      follows: auditors.name,
      doubt: [3, 2],
    },
    leadAfter(first),
  ];
  return { units, stages, mainRole: 'auditor' };
}

/** The agents that the plan already holds. */
async function firstReading(planning: Planning) {
  const hasWork = planning.scope.files.length > 0;
  const parts = hasWork ? await planSurvey(planning) : [];
  const survey = parts.length > 0 ? undefined : (await concludeSurvey(planning)).survey;
  const kept = survey && (await putJsonArtifact(planning.store, survey));
  const tasks = hasWork ? await planAuditors(planning, (await scanOnce(planning)).candidates, kept) : [];
  async function stage(name: string, role: string, usual: Conversation, includes: (task: Task) => boolean) {
    const planned = await plannedAgents(
      planning,
      tasks.filter((task) => task.role === role && includes(task)),
    );
    // A new survey goes into every request.
    const agents = parts.length > 0 ? planned.map(({ tokens }) => ({ tokens: tokens + SURVEY_TOKENS })) : planned;
    return { name, role, usual, includes, agents };
  }
  const isFirst = (isWhole: boolean) => (task: Task) =>
    !asAuditor(task).lens && isWhole === Boolean(asAuditor(task).isWhole);
  const merger = parts.length > 1 ? [{ tokens: parts.length * SURVEY_TOKENS }] : [];
  const surveyors = [...(await plannedAgents(planning, parts)), ...merger];
  return {
    tasks,
    surveyors: { name: 'survey', role: 'surveyor', usual: USUAL.surveyor, agents: surveyors },
    readers: {
      checks: await stage('repository checks', 'researcher', USUAL.researcher, (task) => 'check' in task),
      whole: await stage('auditor of the whole', 'auditor', USUAL.wholeAuditor, isFirst(true)),
      units: await stage('auditors', 'auditor', USUAL.unitAuditor, isFirst(false)),
    },
  };
}

/** Of the baseline's findings, only those that are not reported again are checked. */
async function recheckers(planning: Planning): Promise<Stage> {
  const all = await plannedAgents(planning, await planRechecks(planning));
  const agents = all.map((agent) => ({ ...agent, count: 0.5 }));
  return { name: 'rechecks', role: 'rechecker', usual: USUAL.verifier, agents, doubt: [3, 2] };
}

function leadAfter({ agents }: Stage): Stage {
  const tokens = Math.min(LEAD_TOKENS.most, LEAD_TOKENS.least + LEAD_TOKENS.share * volumeOf(agents));
  const lead = agents.length > 0 ? [{ tokens, isReused: agents.every(({ isReused }) => isReused) }] : [];
  return { name: 'lead', role: 'lead', usual: USUAL.lead, agents: lead, doubt: [1.3, 1.5] };
}

function asAuditor(task: Task): Partial<AuditorTask> {
  return task as AuditorTask;
}
