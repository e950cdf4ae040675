import type { Planning } from '../../../agents/planning/assign.ts';
import type { ResearcherTask, Task } from '../../../contracts/agent.ts';
import { groupBy } from '../../../contracts/collections.ts';
import type { Finding } from '../../../contracts/findings.ts';
import { checksOf, type Manifest } from '../../../contracts/manifest.ts';
import type { Ref, Span } from '../../../contracts/snapshot.ts';
import { overlaps, subtract } from '../../../findings/spans.ts';
import { halve } from '../../../plan/units.ts';
import { type Entry, researchersOf, researchOf } from '../../../record/ledger.ts';
import { Coverage } from '../coverage.ts';
import { surveyOf } from '../program-map.ts';
import { scanOnce } from '../scan.ts';
import { type AuditorTask, auditorsOf, ownersOf } from '../types.ts';
import { auditUnits, hasFileChecks, isShownWhole, type UnitPlanning } from './units.ts';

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

  if (!hasFileChecks(manifest)) return repositoryResearchers(manifest, survey);
  const auditors = (await auditUnits(planning, candidates)).map(auditorsWith(candidates, survey));
  if (isShownWhole(planning)) return auditors.map((task) => ({ ...task, isWhole: true }));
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

/** Fresh agents for what was skipped or failed. */
export async function planGaps(planning: Planning): Promise<Task[]> {
  const { manifest, ledger, epoch } = planning;
  const survey = await surveyOf(planning);
  const { candidates } = await scanOnce(planning);
  // The workflow has counted these as ended, so their results have been lost from the store since.
  const lost = [...auditorsOf(ledger), ...researchersOf(ledger)].filter(
    ({ result, batch }) => !result && batch.phase === 'audit',
  );
  const questions = researchOf(ledger).filter((entry) => entry.result?.stop && earnsAnotherTry(entry, epoch, false));
  const hasLostChecks =
    ownersOf(ledger).some(({ task, result }) => task.isWhole && result?.stop) &&
    !researchersOf(ledger).some(({ task }) => task.check);
  return [
    ...[...lost, ...questions].map(({ task }) => task),
    ...(hasLostChecks ? repositoryResearchers(manifest, survey) : []),
    ...unitsToRetry(planning).map(auditorsWith(candidates, survey)),
  ];
}

/** The lines that auditors have left unreviewed. Halves are tried apart, so that one hard file cannot sink the rest. */
function unitsToRetry({ ledger, epoch }: Planning): Span[][] {
  const coverage = new Coverage(ledger);
  const handedOn = new Map<string, Span[]>();
  const retries: Span[][][] = [];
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
    if ((overflowed && isSplit) || earnsAnotherTry(entry, epoch, isSplit)) retries.push(parts);
  }
  return retries.reverse().flat();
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
