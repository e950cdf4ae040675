import { severities } from '../../contracts/choices.ts';
import { compareText } from '../../contracts/collections.ts';
import type { Severity } from '../../contracts/findings.ts';
import type { Check, Rule } from '../../contracts/playbook.ts';
import type { Span } from '../../contracts/snapshot.ts';
import { scopeMatcher } from '../globs.ts';
import { nameForRules, readBatches, type Source, type ViewedFile } from '../source.ts';
import { namedLanguages } from './languages.ts';
import { matchAst, matchRegex, matchSecrets, type RuleRun } from './matchers.ts';

const BATCH_BYTES = 16 * 1024 * 1024;
const MAX_MATCHES_PER_RULE = 5000;
const MAX_MATCHES = 20_000;
const HARD_CODED_CREDENTIALS_CWE = 798;

interface RuleMatch extends Span {
  check: string;
  rule: string;
  severity: Severity;
  message: string;
  cwe?: number;
}

/** A rule that did not run, or not everywhere, or whose matches were cut. */
interface RuleFailure {
  rule: string;
  path?: string;
  reason: string;
}

interface CheckRun extends RuleRun {
  id: string;
  check: Check;
  cut: number;
}

/** Runs the checks' rules on the real text of `paths`. Matches are ordered by path, line and rule. */
export async function runRules(
  source: Source,
  checks: readonly Check[],
  paths: readonly string[],
  { signal }: { signal?: AbortSignal } = {},
): Promise<{ matches: RuleMatch[]; failures: RuleFailure[] }> {
  const runs = startRuns(checks);
  if (runs.length === 0) return { matches: [], failures: [] };
  // A script `run` goes by `run.sh`, unless another file does.
  const nameOf = (path: string) => {
    const name = nameForRules(source.file(path) ?? { path });
    return source.file(name) ? path : name;
  };
  const names = paths.map(nameOf);
  const pathOf = new Map(names.flatMap((name, index) => (name === paths[index] ? [] : [[name, paths[index]]])));
  const underPath = <T extends { path?: string }>(item: T): T =>
    item.path ? { ...item, path: pathOf.get(item.path) ?? item.path } : item;
  for await (const files of readBatches(source, paths, BATCH_BYTES)) {
    await matchBatch(
      runs,
      files.map((file) => ({ ...file, path: nameOf(file.path) })),
      signal,
    );
    for (const run of runs) tidyHits(run);
  }
  // Where there are too many, the most severe rules keep theirs.
  let room = MAX_MATCHES;
  for (const run of runs.toSorted((a, b) => severities.indexOf(severityOf(a)) - severities.indexOf(severityOf(b)))) {
    run.cut += run.hits.splice(room).length;
    room -= run.hits.length;
  }
  return {
    matches: runs.flatMap(matchesOf).map(underPath).sort(byPlace),
    failures: runs.flatMap((run) => failuresOf(run, names)).map(underPath),
  };
}

export function isAstRule(rule: Rule): boolean {
  return rule.pattern !== undefined || rule.rule !== undefined;
}

function startRuns(checks: readonly Check[]): CheckRun[] {
  return checks.flatMap((check) => {
    const needsSecrets = check.cwe === HARD_CODED_CREDENTIALS_CWE && !check.rules.some((rule) => rule.secrets);
    const rules: Rule[] = needsSecrets ? [...check.rules, { secrets: true }] : check.rules;
    return rules.map((rule, index) => {
      const id = rule.id ?? (rule.secrets ? 'secrets' : `${check.id}-${index + 1}`);
      return { id, check, rule, covers: scopeMatcher(rule), hits: [], failures: [], languages: new Map(), cut: 0 };
    });
  });
}

async function matchBatch(runs: CheckRun[], files: ViewedFile[], signal?: AbortSignal): Promise<void> {
  const texts = files.map(({ path, lines, real = lines }) => ({
    path,
    text: real.length > 0 ? `${real.join('\n')}\n` : '',
  }));
  const matchHere = async () => {
    for (const run of runs) {
      signal?.throwIfAborted();
      if (run.rule.secrets) matchSecrets(run, files);
      if (run.rule.regex === undefined) continue;
      await matchRegex(run, texts).catch((error) => {
        if (!(error instanceof SyntaxError)) throw error;
        if (run.failures.length === 0) run.failures.push({ reason: error.message });
      });
    }
  };
  await Promise.all([
    matchAst(
      runs.filter(({ rule }) => isAstRule(rule)),
      texts,
      signal,
    ),
    matchHere(),
  ]);
}

/** Leaves one hit for a line, in order, up to the limit. */
function tidyHits(run: CheckRun): void {
  run.hits = run.hits
    .sort(byPlace)
    .filter((hit, index, all) => hit.path !== all[index - 1]?.path || hit.startLine !== all[index - 1]?.startLine);
  run.cut += run.hits.splice(MAX_MATCHES_PER_RULE).length;
}

function matchesOf(run: CheckRun): RuleMatch[] {
  const { id, check, rule } = run;
  return run.hits.map(({ detail, ...span }) => {
    const message = rule.message ?? (detail ? `Hard-coded ${detail}` : check.description);
    return { check: check.id, rule: id, severity: severityOf(run), message, cwe: rule.cwe, ...span };
  });
}

function failuresOf(run: CheckRun, paths: readonly string[]): RuleFailure[] {
  const failures = [...run.failures, ...languageProblems(run, paths).map((reason) => ({ reason }))];
  if (run.cut > 0)
    failures.push({ reason: `${run.cut} matches after the first ${run.hits.length} were left out; narrow the rule` });
  return failures.map((failure) => ({ rule: run.id, ...failure }));
}

/** A rule that names no language needs to fit only one of those in scope. */
function languageProblems({ rule, languages, covers }: CheckRun, paths: readonly string[]): string[] {
  if (!isAstRule(rule)) return [];
  const named = namedLanguages(rule);
  const invalid = [...languages].filter(([, problem]) => problem !== undefined);
  const describe = ([language, problem]: [string, string | undefined]) => `not valid for ${language}: ${problem}`;
  if (named) return invalid.filter(([language]) => named.includes(language)).map(describe);
  if (languages.size > 0) return invalid.length === languages.size ? invalid.map(describe) : [];
  return paths.some(covers) ? ['ast-grep parses none of the files in scope; use a "regex" rule'] : [];
}

function severityOf({ rule, check }: CheckRun): Severity {
  return rule.severity ?? check.severity;
}

function byPlace(a: Span, b: Span): number {
  return compareText(a.path, b.path) || a.startLine - b.startLine || a.endLine - b.endLine;
}
