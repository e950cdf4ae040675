// What a deep audit adds: more passes, a search for the variants of each flaw, and auditors' leads on one another's code.
import type { Planning } from '../../../agents/planning/assign.ts';
import { oneLine } from '../../../agents/prompt.ts';
import type { ResearcherTask, Task } from '../../../contracts/agent.ts';
import { groupBy, uniqueBy } from '../../../contracts/collections.ts';
import type { Finding } from '../../../contracts/findings.ts';
import type { Span } from '../../../contracts/snapshot.ts';
import { describeSpan, overlaps } from '../../../findings/spans.ts';
import type { Judged } from '../../../record/judge.ts';
import { isDone, researchersOf } from '../../../record/ledger.ts';
import { isAuxiliary } from '../../../workspace/index/purpose.ts';
import { judgeSoFar } from '../judge.ts';
import { type Lens, lenses } from '../lenses.ts';
import { latestOfPasses, passesOf } from '../passes.ts';
import { surveyOf } from '../program-map.ts';
import { knownLine } from '../roles/shared.ts';
import { type AuditorTask, auditorsOf, ownersOf } from '../types.ts';
import { isShownWhole } from './units.ts';

const MAX_VARIANT_SEARCHES = 40;
const MAX_LEADS = 50;
const EXAMPLES_EACH = 8;

interface VariantsTask extends ResearcherTask {
  /** The check and the CWE that it searches for. */
  variantsOf?: string;
}

/** Every unit that ships is read once more through this lens, unless the pass before added nothing. */
export async function planPass(planning: Planning, lens: Lens): Promise<AuditorTask[]> {
  const judged = await judgeSoFar(planning);
  const before = lenses[lenses.indexOf(lens) - 1];
  const passes = passesOf(planning.ledger, judged.findings);
  const isWanted = !before || passes.some(({ name, added }) => name === lens || (name === before && added > 0));
  return isWanted ? rereaders(planning, judged, lens) : [];
}

/** A researcher for each class of confirmed flaw. A program that is shown whole needs no search, only one more reading. */
export async function planVariants(planning: Planning): Promise<Task[]> {
  const judged = await judgeSoFar(planning);
  const confirmed = judged.findings.filter(({ status }) => status === 'confirmed');
  if (confirmed.length === 0) return [];
  if (isShownWhole(planning)) return rereaders(planning, judged, 'variants');
  const survey = await surveyOf(planning);
  const searched = new Set(
    researchersOf(planning.ledger).flatMap(({ task }) => (task as VariantsTask).variantsOf ?? []),
  );
  const classes = [...groupBy(confirmed, ({ check, cwe }) => `${check} ${cwe}`)].filter(
    ([name]) => !searched.has(name),
  );
  return classes.slice(0, MAX_VARIANT_SEARCHES - searched.size).map(([variantsOf, group]): VariantsTask => {
    const quoted = group
      .slice(0, EXAMPLES_EACH)
      .map((finding) => `${knownLine(finding)}\n  ${oneLine(finding.evidence[0]?.quote ?? '')}`);
    const known = [...quoted, ...group.slice(EXAMPLES_EACH, 100).map(knownLine)].join('\n');
    const question = `Where else is the same mistake made as in these confirmed findings? Search for it, and report only new places.\n${known}`;
    return { role: 'researcher', question, spans: [], survey, variantsOf };
  });
}

/** An auditor's open questions about another's code go to a researcher that starts from that owner's unit. */
export async function planLeads(planning: Planning): Promise<ResearcherTask[]> {
  const { ledger } = planning;
  const survey = await surveyOf(planning);
  const taken = new Set(researchersOf(ledger).flatMap(({ task }) => task.settles ?? []));
  const unitOf = new Map(ownersOf(ledger).flatMap(({ task }) => task.spans.map(({ path }) => [path, task] as const)));
  const leads = auditorsOf(ledger).flatMap(({ task, result }) =>
    (result?.openQuestions ?? []).flatMap((question) => {
      const theirs = question.paths.filter((path) => task.spans.every((span) => span.path !== path));
      const owner = theirs.map((path) => unitOf.get(path)).find(Boolean);
      return owner && !taken.has(question.id) ? { ...question, owner } : [];
    }),
  );
  const distinct = uniqueBy(leads, ({ id }) => id);
  const byOwner = groupBy(distinct, ({ owner }) => owner.agent);
  return [...byOwner.values()].slice(0, MAX_LEADS).map((group) => {
    const isNamed = ({ path }: Span) => Number(group.some(({ paths }) => paths.includes(path)));
    return {
      role: 'researcher',
      question: group.map(({ question, paths }) => `${question} (${paths.join(', ')})`).join('\n'),
      spans: (group[0]?.owner.spans ?? []).toSorted((a, b) => isNamed(b) - isNamed(a)),
      settles: group.map(({ id }) => id),
      survey,
    };
  });
}

/** An auditor for each reviewed unit that has not had this pass. One that an earlier epoch left is planned as it was. */
function rereaders({ ledger }: Planning, { findings, dropped }: Judged, lens: AuditorTask['lens']): AuditorTask[] {
  const known = [...findings, ...dropped.filter(({ by }) => by === 'verifier')];
  const unitOf = ({ task }: { task: AuditorTask }) => task.spans.map(describeSpan).join();
  const begun = latestOfPasses(ledger).filter(({ task }) => task.lens === lens);
  const taken = new Set(begun.map(unitOf));
  const fresh = ownersOf(ledger)
    .filter((entry) => isDone(entry) && !taken.has(unitOf(entry)))
    .filter(({ task }) => task.spans.some(({ path }) => !isAuxiliary(path)))
    .map(({ task: { spans, survey, isWhole } }): AuditorTask => {
      const isHere = (finding: Finding) =>
        isWhole || finding.sites?.some((site) => spans.some((span) => overlaps(span, site)));
      return {
        role: 'auditor',
        spans,
        candidates: [],
        survey,
        isWhole,
        lens,
        known: known.filter(isHere).map(withFix),
      };
    });
  return [...begun.filter((entry) => !isDone(entry)).map(({ task }) => task), ...fresh];
}

/** Enough of a known finding to tell whether a flaw nearby is part of it. */
function withFix(finding: Finding): string {
  const { sites = [], fix } = finding;
  const others = sites.slice(1).map(describeSpan).join(', ');
  return [knownLine(finding), others && `also ${oneLine(others, 200)}`, fix && `fix: ${oneLine(fix, 160)}`]
    .filter(Boolean)
    .join('; ');
}
