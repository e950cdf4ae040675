import { countBy, counted, someOf } from '../../contracts/collections.ts';
import type { Finding } from '../../contracts/findings.ts';
import { checksOf, type Since } from '../../contracts/manifest.ts';
import type { FileCoverage } from '../../contracts/report.ts';
import { idsOf } from '../../findings/identity.ts';
import { bySeverity } from '../../findings/merge.ts';
import { type Assessment, fileGaps, type KindAssessment, researchGaps } from '../../record/assessment.ts';
import type { Judged } from '../../record/judge.ts';
import { followUpsOf, openQuestionsOf, researchAnswers } from '../../record/questions.ts';
import type { RunRecord } from '../../record/record.ts';
import { runKey } from '../../store/runs.ts';
import { isSourceName, languageOf } from '../../workspace/rules/languages.ts';
import { nameForRules } from '../../workspace/source.ts';
import { assessAlerts } from './alerts/outcomes.ts';
import { Coverage, scannedFiles } from './coverage.ts';
import { lapseNotices, setAside } from './dismissals.ts';
import { judgeAudit } from './judge.ts';
import { passesOf, passGaps } from './passes.ts';
import { hasFileChecks, plainDataIn } from './plan/units.ts';
import { programMapOf } from './program-map.ts';
import { rechecksOf } from './rechecks.ts';
import { hasRules, readScan, type Scan } from './scan.ts';
import { decisionsOf, lastFailureOf, verifiersOf } from './types.ts';

const PLAIN_DATA = 'plain data: matched against rules; no model read it';

export async function assessAudit(record: RunRecord): Promise<KindAssessment> {
  const scan = await readScan(record);
  const { manifest } = record;
  const rechecks = rechecksOf(record.ledger);
  const { findings, dropped } = withStillThere(
    setAside(manifest, judgeAudit(record, scan?.candidates)),
    rechecks.stillThere,
  );
  const covered = manifest.alerts
    ? await assessAlerts(record, manifest.alerts, { findings, dropped })
    : manifest.models
      ? withModel(record, findings, scan)
      : withRulesAlone(record, scan);
  const notices = [...covered.notices, ...lapseNotices(manifest)];
  const lost = `The rules' matches, in ${runKey(manifest.run, 'scan.json')}, are damaged or missing. Resuming the run finds them again.`;
  const gaps = [...(!scan && record.ledger.length > 0 ? [lost] : []), ...covered.gaps, ...rechecks.gaps];
  const summary = summarize(findings, covered.files, manifest.request.since);
  return {
    findings,
    dropped,
    ...summary,
    ...covered,
    gaps,
    notices,
    rechecks: rechecks.verdicts,
    ...leadsAssessment(record),
  };
}

/** A baseline's finding that is still there stays in the report, and so in the next baseline. */
function withStillThere(judged: Judged, stillThere: Finding[]): Judged {
  const reported = new Set(judged.findings.flatMap(idsOf));
  const added = stillThere.filter(({ id }) => !reported.has(id));
  if (added.length === 0) return judged;
  const confirmed = new Set(stillThere.map(({ id }) => id));
  return {
    findings: [...judged.findings, ...added].sort(bySeverity),
    dropped: judged.dropped.filter(({ id }) => !confirmed.has(id)),
  };
}

/** While a later lead is at work, or if it has failed, the summary is the one before. */
function leadsAssessment({ manifest, ledger }: RunRecord): Partial<Assessment> {
  if (!manifest.depth) return {};
  const decisions = decisionsOf(ledger);
  const closed = decisions.flatMap(({ task, result }) =>
    (result?.closed ?? []).map((each) => ({ ...each, by: task.agent })),
  );
  return {
    decision: decisions.at(-1)?.result,
    openQuestions: openQuestionsOf(ledger, [
      ...researchAnswers(ledger),
      { questions: [], paths: [], settles: closed.map(({ id }) => id) },
    ]),
    followUps: [...followUpsOf(ledger), ...closed.map(({ question, answer, by }) => ({ question, answer, by }))],
  };
}

type CoverageAndGaps = Pick<Assessment, 'files' | 'gaps' | 'notices' | 'entryPoints' | 'survey' | 'passes'>;

function withModel(record: RunRecord, findings: Finding[], scan?: Scan): CoverageAndGaps {
  const { manifest, scope, ledger } = record;
  const coverage = new Coverage(ledger);
  const data = plainDataIn(record);
  const map = programMapOf(record);
  const isAskedOfFiles = hasFileChecks(manifest);
  const files = scope.files.map((file): FileCoverage => {
    const { path } = file;
    if (!isAskedOfFiles) return { path, status: 'excluded', reason: 'no check is asked of single files' };
    return data.has(path) ? { path, status: 'scanned', reason: PLAIN_DATA } : coverage.of(file);
  });
  const unjudged = findings.filter((finding) => !finding.verdict).length;
  const cause = lastFailureOf(verifiersOf(ledger));
  const verification =
    unjudged === 0 ? [] : [`${counted(unjudged, 'finding')} not verified${cause ? `: ${cause}` : ''}.`];
  const dataNotice =
    data.size > 0
      ? [`Set aside as plain data, for the rules alone, unless --include names them: ${someOf([...data])}.`]
      : [];
  return {
    files,
    gaps: [...fileGaps(files), ...researchGaps(ledger), ...passGaps(ledger), ...verification],
    // An auditor reads a file whether or not a rule or the index could.
    notices: [...ruleFailures(scan), ...(map?.notices ?? []), ...dataNotice],
    entryPoints: map && coverage.ofEntryPoints(map.entryPoints, files),
    survey: map?.survey,
    passes: manifest.depth === 'deep' ? passesOf(ledger, findings) : undefined,
  };
}

function withRulesAlone(record: RunRecord, scan?: Scan): CoverageAndGaps {
  const files = scannedFiles(record.scope.files, scan);
  const unchecked = checksOf(record.manifest).filter((check) => !hasRules(check));
  const unparsed = record.scope.files.filter((file) => isSourceName(file.path) && !languageOf(nameForRules(file)));
  const notices = [
    'No model was used. Findings are rule matches that nobody has judged, and finding none does not show that the code is clean.',
    ...(unchecked.length > 0
      ? [`Not checked, because they have no rules: ${unchecked.map(({ id }) => id).join(', ')}.`]
      : []),
    ...(unparsed.length > 0
      ? [`No syntax rule could read, so only regular expressions saw: ${someOf(unparsed.map(({ path }) => path))}.`]
      : []),
  ];
  return { files, gaps: [...fileGaps(files), ...ruleFailures(scan)], notices };
}

function ruleFailures(scan?: Scan): string[] {
  const failures = countBy(scan?.failures ?? [], ({ rule, reason }) => `Rule ${rule}: ${reason}`);
  return failures.map(([failure, count]) => (count > 1 ? `${failure} (${count} files).` : `${failure}.`));
}

function summarize(
  findings: Finding[],
  files: FileCoverage[],
  since?: Since,
): Pick<Assessment, 'summary' | 'summaryForLead'> {
  if (since && files.length === 0) return { summary: describeIdle(since) };
  const covered = files.filter(({ status }) => status === 'reviewed' || status === 'scanned').length;
  const severities = [...new Set(findings.map(({ severity }) => severity))].map(
    (severity) => `${findings.filter((finding) => finding.severity === severity).length} ${severity}`,
  );
  const noun = findings.every(({ status }) => status === 'candidate') ? 'candidate' : 'finding';
  const found =
    findings.length === 0 ? 'Nothing found' : `${counted(findings.length, noun)} (${severities.join(', ')})`;
  const extent = covered === files.length ? '' : `the ${covered.toLocaleString('en-US')} covered of `;
  const summary = `${found} in ${extent}${counted(files.length, 'file')}.`;
  return { summary, summaryForLead: extent ? summary : `${found}. Every file in scope was covered.` };
}

function describeIdle({ ref, paths }: Since): string {
  const others = paths.length > 0 ? ` What has changed is gone, or out of scope: ${someOf(paths)}.` : '';
  return `Nothing in scope has changed since ${ref}, so there was nothing to audit.${others}`;
}
