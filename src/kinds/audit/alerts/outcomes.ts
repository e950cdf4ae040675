import { countBy, counted, someOf } from '../../../contracts/collections.ts';
import type { Alert, FileCoverage } from '../../../contracts/report.ts';
import { idsOf } from '../../../findings/identity.ts';
import type { Assessment } from '../../../record/assessment.ts';
import type { Judged } from '../../../record/judge.ts';
import type { RunRecord } from '../../../record/record.ts';
import { describeAlerts } from '../../../reports/outcomes.ts';
import { getJsonArtifact } from '../../../store/artifacts.ts';
import { unlessDamaged } from '../../../store/store.ts';
import { lastFailureOf, verifiersOf } from '../types.ts';
import type { TakenAlerts } from './take.ts';

type Part = Pick<Assessment, 'files' | 'gaps' | 'notices' | 'alerts' | 'scanners' | 'summary' | 'summaryForLead'>;

/** Gives every alert its outcome. */
export async function assessAlerts(record: RunRecord, ref: string, { findings, dropped }: Judged): Promise<Part> {
  const taken = await unlessDamaged(getJsonArtifact<TakenAlerts>(record.store, ref), record.damage);
  const byId = new Map(
    [...dropped, ...findings].flatMap((finding) => idsOf(finding).map((id) => [id, finding] as const)),
  );
  const unjudgedBecause = lastFailureOf(verifiersOf(record.ledger)) ?? 'not reached yet';
  const alerts = (taken?.alerts ?? []).map(({ candidate, problem, ...alert }): Alert => {
    const { id: finding, verdict } = byId.get(candidate?.id ?? '') ?? {};
    if (!verdict) return { ...alert, outcome: 'not_judged', reason: problem ?? unjudgedBecause, finding };
    return { ...alert, outcome: verdict.verdict, reason: verdict.reason, finding };
  });
  const unjudged = alerts.filter(({ outcome }) => outcome === 'not_judged');
  const paths = new Set(taken?.alerts.flatMap(({ path, candidate }) => (candidate ? path : [])));
  const files = [...new Set([...record.scope.files.map(({ path }) => path), ...paths])].map(
    (path): FileCoverage =>
      paths.has(path)
        ? { path, status: 'scanned', reason: 'only its alerts were judged' }
        : { path, status: 'excluded', reason: 'no alert to judge' },
  );
  const failed = taken?.failedTools ?? [];
  const summary = describeAlerts(alerts);
  return {
    alerts,
    scanners: taken?.scanners,
    files,
    summary,
    summaryForLead: `${summary} Those with one cause are one finding.`,
    gaps: [
      ...countBy(unjudged, ({ reason }) => reason).map(
        ([reason, count]) => `${counted(count, 'alert')} not judged: ${reason}.`,
      ),
      ...(failed.length > 0 ? [`${someOf(failed)} did not finish its scan, so alerts may be missing.`] : []),
    ],
    notices: ["Only the scanner's alerts were judged. Nothing else was searched for."],
  };
}
