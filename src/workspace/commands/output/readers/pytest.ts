import type { TestCase } from '../../../../contracts/changes.ts';
import { countIn, type Scan, titleOf } from './scan.ts';

const VERDICT = '(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|SUBFAIL(?:ED)?)';
const LISTED = /^([^\s:][^:]*\.(?:py|rst|txt|md)::[^\s[]+(?:\[.*?\](?= |$))?)(?: <- \S+)?(.*)$/;
const LISTED_BY_WORKER = new RegExp(`^\\[gw\\d+\\](?: \\[[ \\d%/]+\\])? ${VERDICT}(?:[[(].*?[\\])])? (\\S[^:]*::.*)$`);
const LISTED_VERDICT = new RegExp(`(?:^| )${VERDICT}(?= *$| *\\[| ?\\()`);
const SECTION = /^=+ (.+) =+$/;
const HEAD = /^_+ (?!_ )(.+) _+$/;
const SUMMARY = /^(FAILED|ERROR|SUBFAIL(?:ED)?) ?((?:\[.*?\] )?(?:\(.*?\) )?)(\S.*)$/;
const TOTALS = /^(?:=+ )?(?:\d+ [a-z ]+, )*\d+ [a-z ]+ in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$/;

/** The tests that `pytest -v` lists. A test has several verdicts if a subtest or its teardown fails. */
export function pytestTests(lines: string[]): TestCase[] {
  const tests: TestCase[] = [];
  const ofThisRun = new Map<string, TestCase>();
  let [isListing, id]: [boolean, string | undefined] = [true, undefined];
  for (const line of lines) {
    const section = SECTION.exec(line)?.[1];
    if (section === 'test session starts') ofThisRun.clear();
    if (section && /^(?:test session|FAILURES|ERRORS|warnings summary|short test summary)/.test(section))
      [isListing, id] = [section === 'test session starts', undefined];
    // A failed subtest may show only in the summary.
    const summarised = isListing ? undefined : ofThisRun.get(idIn(SUMMARY.exec(line)?.[3] ?? ''));
    if (summarised) summarised.status = 'failed';
    if (!isListing) continue;
    const [byWorker, listed] = [LISTED_BY_WORKER.exec(line), LISTED.exec(line)];
    if (/^(?:FAILED|ERROR) [^\s[]/.test(line)) continue;
    id = byWorker?.[2] ?? listed?.[1] ?? id;
    // What a test prints may push its verdict to a later line.
    const verdict = byWorker?.[1] ?? LISTED_VERDICT.exec(listed?.[2] ?? line)?.[1];
    if (!id || !verdict || (!byWorker && !listed && !line.startsWith(verdict))) continue;
    const status = statusOf(verdict);
    const test = ofThisRun.get(id) ?? { ...testOf(id), status };
    if (!ofThisRun.has(id)) tests.push(test);
    ofThisRun.set(id, test);
    if (status === 'failed') test.status = status;
  }
  return tests;
}

function statusOf(verdict: string): TestCase['status'] {
  if (/^(?:PASSED|XPASS)/.test(verdict)) return 'passed';
  return /^(?:SKIP|XFAIL)/.test(verdict) ? 'skipped' : 'failed';
}

function testOf(id: string): { name: string; file: string } {
  const split = id.includes('::') ? id.indexOf('[', id.indexOf('::')) : -1;
  const [file = '', ...names] = (split < 0 ? id : id.slice(0, split)).split('::');
  return { name: titleOf(...names) + (split < 0 ? '' : id.slice(split)), file };
}

/** A failure's report, or its line in the summary. */
interface Mention {
  isError: boolean;
  name: string;
  details: string[];
}

export function readPytestFailures(scan: Scan): void {
  for (const [at, line] of scan.lines.entries()) {
    const conftest = /^ImportError while loading conftest '(.+)'/.exec(line)?.[1];
    const isPastError = (next: string, index: number) => /^E /.test(scan.line(index - 1)) && !/^E\b/.test(next);
    if (conftest) scan.add('load', conftest, scan.takeUntil(at, isPastError));
  }
  if (!scan.has(TOTALS) && !scan.has(/^=+ (?:FAILURES|ERRORS|short test summary info) =+$/)) return;
  const { reports, summaries } = readSections(scan);
  const before = scan.failures.length;
  for (const isError of [true, false]) {
    const ofKind = (mentions: Mention[]) => mentions.filter((mention) => mention.isError === isError);
    addFailures(scan, ofKind(reports), ofKind(summaries));
  }
  const totals = scan.takeRuns(/^=+ test session starts =+$|\[ *\d+%\]$|^=+ (?:FAILURES|ERRORS) =+$/, TOTALS);
  scan.expect(countIn(totals, /(\d+) (?:failed|errors?|subtests failed)\b/g) === scan.failures.length - before);
  scan.expect(scan.takeAll(/^!+ .* !+$/).every((line) => / errors? during collection/.test(line)));
  scan.takeAll(/^\S[^:]*\.py::.*\[ *\d+%\]$|^(?:\S+ )?[.FEsxXu]+ +\[ *\d+%\]$/);
}

function readSections(scan: Scan): { reports: Mention[]; summaries: Mention[] } {
  const reports: Mention[] = [];
  const summaries: Mention[] = [];
  const endsReport = (line: string) => HEAD.test(line) || TOTALS.test(line) || /^={3,} .+ ={3,}$|^!{3,} /.test(line);
  let section = '';
  for (const [at, line] of scan.lines.entries()) {
    section = TOTALS.test(line) ? '' : (SECTION.exec(line)?.[1] ?? section);
    const name = /^(?:FAILURES|ERRORS)$/.test(section) ? HEAD.exec(line)?.[1] : undefined;
    if (name) reports.push({ isError: section === 'ERRORS', name, details: scan.takeUntil(at, endsReport).slice(1) });
    const [, verdict, subtest = '', rest = ''] = (section === 'short test summary info' && SUMMARY.exec(line)) || [];
    if (!verdict) continue;
    const id = idIn(rest);
    const { name: test, file } = testOf(id);
    const details = [rest.slice(id.length + ' - '.length), ...scan.takeIndented(at, 1).slice(1)];
    summaries.push({ isError: verdict === 'ERROR', name: titleOf(file, `${test} ${subtest}`.trim()), details });
  }
  return { reports, summaries };
}

/** The message follows " - ", which a parameter may hold too. */
function idIn(summary: string): string {
  const [dash, bracket] = [summary.indexOf(' - '), summary.indexOf('[')];
  if (dash < 0) return summary;
  if (bracket < 0 || bracket > dash) return summary.slice(0, dash);
  const end = summary.indexOf('] - ');
  return end < 0 ? summary : summary.slice(0, end + 1);
}

/** Only the summary tells a test's file, and only the report the whole error. Options can turn off either. */
function addFailures(scan: Scan, reports: Mention[], summaries: Mention[]): void {
  const isPaired = reports.length === summaries.length;
  for (const [index, { name, details }] of (reports.length > 0 ? reports : summaries).entries()) {
    const [, stage, rest = name] = /^ERROR (collecting|at setup of|at teardown of) (.*)/.exec(name) ?? [];
    const own = reports.length > 0 && stage !== 'collecting' ? rest.replace(/^(\w+)\./, '$1 > ') : rest;
    const title = (isPaired && summaries[index]?.name) || own;
    const isLoad = stage === 'collecting' || (reports.length === 0 && !title.includes(' > '));
    scan.add(isLoad ? 'load' : 'test', stage === 'at teardown of' ? `${title} (teardown)` : title, details);
  }
}
