import { countBy, counted, someOf } from '../../contracts/collections.ts';
import type { Finding } from '../../contracts/findings.ts';
import { checksOf } from '../../contracts/manifest.ts';
import type { FileCoverage } from '../../contracts/report.ts';
import { type Assessment, fileGaps, type KindAssessment, researchGaps } from '../../record/assessment.ts';
import { judge } from '../../record/judge.ts';
import type { RunRecord } from '../../record/record.ts';
import { runKey } from '../../store/runs.ts';
import { isSourceName, languageOf } from '../../workspace/rules/languages.ts';
import { nameForRules } from '../../workspace/source.ts';
import { Coverage, scannedFiles } from './coverage.ts';
import { lapseNotices, setAside } from './dismissals.ts';
import { hasRules, readScan, type Scan } from './scan.ts';
import { verifiersOf } from './types.ts';
import { verdictsOf } from './verdicts.ts';

export async function assessAudit(record: RunRecord): Promise<KindAssessment> {
  const scan = await readScan(record);
  const { findings, dropped } = setAside(
    record.manifest,
    judge(record.ledger, scan?.candidates, verdictsOf(record.ledger)),
  );
  const covered = record.manifest.models ? withModel(record, findings, scan) : withRulesAlone(record, scan);
  const notices = [...covered.notices, ...lapseNotices(record.manifest)];
  const lost = `The rules' matches, in ${runKey(record.manifest.run, 'scan.json')}, are damaged or missing. Resuming the run finds them again.`;
  const gaps = !scan && record.ledger.length > 0 ? [lost, ...covered.gaps] : covered.gaps;
  return { findings, dropped, ...covered, gaps, notices, ...summarize(findings, covered.files) };
}

type CoverageAndGaps = Pick<Assessment, 'files' | 'gaps' | 'notices'>;

function withModel(record: RunRecord, findings: Finding[], scan?: Scan): CoverageAndGaps {
  const { manifest, scope, ledger } = record;
  const coverage = new Coverage(ledger);
  const files = checksOf(manifest).some((check) => check.scope === 'file')
    ? scope.files.map((file) => coverage.of(file))
    : scope.files.map(
        ({ path }): FileCoverage => ({ path, status: 'excluded', reason: 'no check is asked of single files' }),
      );
  const unjudged = findings.filter((finding) => !finding.verdict).length;
  const cause = verifiersOf(ledger).findLast(({ result }) => result?.stop)?.result?.stop?.message;
  const verification =
    unjudged === 0 ? [] : [`${counted(unjudged, 'finding')} not verified${cause ? `: ${cause}` : ''}.`];
  // An auditor reads a file whether or not a rule could.
  return { files, gaps: [...fileGaps(files), ...researchGaps(ledger), ...verification], notices: ruleFailures(scan) };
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

function summarize(findings: Finding[], files: FileCoverage[]): Pick<Assessment, 'summary' | 'summaryForLead'> {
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
