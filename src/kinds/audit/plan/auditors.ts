import type { Planning } from '../../../agents/planning/assign.ts';
import type { ResearcherTask, Task } from '../../../contracts/agent.ts';
import { groupBy } from '../../../contracts/collections.ts';
import type { Finding } from '../../../contracts/findings.ts';
import type { Manifest } from '../../../contracts/manifest.ts';
import { checksOf } from '../../../contracts/manifest.ts';
import type { Ref, Span } from '../../../contracts/snapshot.ts';
import { overlaps, subtract } from '../../../findings/spans.ts';
import { halve } from '../../../plan/units.ts';
import { type Entry, researchersOf, researchOf } from '../../../record/ledger.ts';
import { Coverage } from '../coverage.ts';
import { surveyOf } from '../program-map.ts';
import { scanOnce } from '../scan.ts';
import { type AuditorTask, auditorsOf, ownersOf } from '../types.ts';
import type { UnitPlanning } from './units.ts';
import { auditUnits, isShownWhole } from './units.ts';

/** An auditor for each unit, and a researcher for each check of the whole repository. */
export async function planAuditors(
  planning: UnitPlanning & Pick<Planning, 'ledger'>,
  candidates: Finding[] = [],
  survey?: Ref,
): Promise<(AuditorTask | ResearcherTask)[]> {
  const { manifest, ledger } = planning;
  const readers = [...ownersOf(ledger), ...researchersOf(ledger)];
  const isPlanned = readers.some(({ task }) => task.role === 'auditor' || task.check);
  if (isPlanned) return readers.filter(({ result }) => !result).map(({ task }) => task);

  const hasFileChecks = checksOf(manifest).some(({ scope }) => scope === 'file');
  const auditors = (hasFileChecks ? await auditUnits(planning, candidates) : []).map(auditorsWith(candidates, survey));
  if (hasFileChecks && isShownWhole(planning)) return auditors.map((task) => ({ ...task, isWhole: true }));
  // The researchers take longest, so they go first.
  return [...repositoryResearchers(manifest, survey), ...auditors];
}

function repositoryResearchers(manifest: Manifest, survey: Ref | undefined): ResearcherTask[] {
  return checksOf(manifest)
    .filter(({ scope }) => scope === 'repository')
    .map(({ id, description }) => ({
      role: 'researcher',
      question: `Does the repository as a whole fail the check ${id}? ${description}`,
      spans: [],
      check: id,
      survey,
    }));
}

/** Fresh agents for what was skipped or failed. Halves are tried apart, so that one hard file cannot sink the rest. */
export async function planGaps(planning: Planning): Promise<Task[]> {
  const { ledger, epoch } = planning;
  const coverage = new Coverage(ledger);
  const survey = await surveyOf(planning);
  const auditorOf = auditorsWith((await scanOnce(planning)).candidates, survey);
  const handedOn = new Map<string, Span[]>();
  const tasks: Task[][] = [];
  for (const entry of ownersOf(ledger).toReversed()) {
    const { task, result, batch } = entry;
    const gaps = task.spans.flatMap((span) =>
      coverage.gapsIn(span).flatMap((gap) => subtract(gap, handedOn.get(gap.path) ?? [])),
    );
    for (const span of task.spans.filter((each) => coverage.lacksLinesOf(each.path)))
      handedOn.set(span.path, [...(handedOn.get(span.path) ?? []), span]);
    if (gaps.length === 0 || !result) continue;

    const overflowed = result.stop?.cause === 'overflow';
    const parts = overflowed || (gaps.length > 1 && batch.epoch === epoch) ? halve(gaps) : [gaps];
    const isSplit = parts.length > 1;
    if ((overflowed && isSplit) || earnsAnotherTry(entry, epoch, isSplit)) tasks.push(parts.map(auditorOf));
  }
  const questions = researchOf(ledger).filter((entry) => entry.result?.stop && earnsAnotherTry(entry, epoch, false));
  // The workflow has counted these as ended, so their results have been lost from the store since.
  const lost = [...auditorsOf(ledger), ...researchersOf(ledger)].filter(
    ({ result, batch }) => !result && batch.phase === 'audit',
  );
  const hasLostChecks =
    ownersOf(ledger).some(({ task, result }) => task.isWhole && result?.stop) &&
    !researchersOf(ledger).some(({ task }) => task.check);
  const researchers = hasLostChecks ? repositoryResearchers(planning.manifest, survey) : [];
  return [...[...lost, ...questions].map(({ task }) => task), ...researchers, ...tasks.reverse().flat()];
}

/** One more try in each epoch, unless it would only be the request that was refused. */
function earnsAnotherTry({ batch, result }: Entry, epoch: number, isSplit: boolean): boolean {
  if (batch.epoch < epoch) return true;
  const cause = result?.stop?.cause;
  return batch.phase === 'audit' && (isSplit || (cause !== 'refusal' && cause !== 'overflow'));
}

function auditorsWith(candidates: Finding[], survey?: Ref): (spans: Span[]) => AuditorTask {
  const byPath = groupBy(candidates, ({ evidence }) => evidence[0]?.path ?? '');
  const within = (span: Span) =>
    (byPath.get(span.path) ?? []).filter(({ evidence }) => evidence.some((cited) => overlaps(cited, span)));
  return (spans) => ({ role: 'auditor', spans, candidates: spans.flatMap(within), survey });
}
