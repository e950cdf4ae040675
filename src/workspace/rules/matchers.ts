// The three kinds of rule. Each matcher takes a batch of files and adds what it finds to the rule's run.

import { setImmediate } from 'node:timers/promises';
import { chunks } from '../../contracts/collections.ts';
import { messageOf } from '../../contracts/errors.ts';
import type { Rule } from '../../contracts/playbook.ts';
import type { Span } from '../../contracts/snapshot.ts';
import { isProviderToken, PRIVATE_KEY } from '../secrets/formats.ts';
import type { ViewedFile } from '../source.ts';
import { lineCounter } from '../text.ts';
import { type AstQuery, astGrep, InvalidQuery, queryProblem, type TextFile } from './ast-grep.ts';
import { isAmong, isCode, languagesIn, namedLanguages } from './languages.ts';
import { withinTimeLimit } from './time-limit.ts';

const FILES_PER_REGEX_RUN = 100;
const MAX_SLOW_FILES = 3;

/** One rule's progress through the files. */
export interface RuleRun {
  rule: Rule;
  covers(path: string): boolean;
  hits: (Span & { detail?: string })[];
  failures: { path?: string; reason: string }[];
  /** For an ast-grep rule: the languages tried, each with the reason why it does not compile there, if so. */
  languages: Map<string, string | undefined>;
}

export function matchSecrets({ rule, covers, hits }: RuleRun, files: ViewedFile[]): void {
  for (const { path, secrets } of files.filter((file) => file.secrets.length > 0 && covers(file.path))) {
    for (const { line, kind } of secrets) {
      if (rule.secrets === 'tokens' && !isProviderToken(kind)) continue;
      const last = hits.at(-1);
      const sameKey = kind === PRIVATE_KEY && last?.detail === kind && last.path === path && line <= last.endLine + 1;
      if (sameKey) last.endLine = line;
      else hits.push({ path, startLine: line, endLine: line, detail: kind });
    }
  }
}

/** The expression sees a whole file with LF line ends; `^` and `$` hold at every line. */
export function regexOf({ regex = '', flags = '' }: Pick<Rule, 'regex' | 'flags'>): RegExp {
  // Other engines take their flags inside the expression.
  const [prefix = '', inline = ''] = /^\(\?([ims]+)\)/.exec(regex) ?? [];
  return new RegExp(regex.slice(prefix.length), [...new Set(`gm${flags}${inline}`)].join(''));
}

export async function matchRegex(run: RuleRun, files: TextFile[]): Promise<void> {
  const regex = regexOf(run.rule);
  const covered = files.filter(({ path }) => run.covers(path));
  const attempt = async (group: TextFile[]): Promise<void> => {
    if (run.failures.length > MAX_SLOW_FILES) return;
    await setImmediate();
    const spans = withinTimeLimit(() => group.flatMap((file) => spansOf(regex, file)));
    if (spans) for (const span of spans) run.hits.push(span);
    else if (group.length > 1) for (const file of group) await attempt([file]);
    else noteSlowFile(run, group[0]?.path);
  };
  for (const group of chunks(covered, FILES_PER_REGEX_RUN)) await attempt(group);
}

function noteSlowFile({ failures }: RuleRun, path: string | undefined): void {
  failures.push({ path, reason: 'the regular expression took over a second' });
  if (failures.length === MAX_SLOW_FILES)
    failures.push({ reason: `given up after ${MAX_SLOW_FILES} slow files; simplify the regular expression` });
}

function spansOf(regex: RegExp, { path, text }: TextFile): Span[] {
  const spans: Span[] = [];
  const lineAt = lineCounter(text);
  for (const { 0: found, index } of text.matchAll(regex)) {
    if (index === text.length) break;
    // A `\s*` at either end would otherwise draw in the neighbouring lines.
    const start = index + Math.max(0, found.search(/\S/));
    const span = {
      path,
      startLine: lineAt(start),
      endLine: lineAt(Math.max(start, index + found.trimEnd().length - 1)),
    };
    if (span.startLine !== spans.at(-1)?.startLine) spans.push(span);
  }
  return spans;
}

/** All rules share one scan, so that each file is parsed once. */
export async function matchAst(runs: RuleRun[], files: TextFile[], signal?: AbortSignal): Promise<void> {
  const queries = runs.flatMap((run) => queriesOf(run, files));
  try {
    await scan(queries, files, signal).catch(async (error) => {
      if (!(error instanceof InvalidQuery)) throw error;
      for (const query of queries) query.run.languages.set(query.language, await queryProblem(query));
      await scan(queries.filter(compiles), files, signal);
    });
  } catch (error) {
    signal?.throwIfAborted();
    for (const run of new Set(queries.map((query) => query.run))) run.failures.push({ reason: messageOf(error) });
  }
}

type RunQuery = AstQuery & { run: RuleRun };

function queriesOf(run: RuleRun, files: TextFile[]): RunQuery[] {
  const named = namedLanguages(run.rule);
  const present = [...new Set(files.filter(({ path }) => run.covers(path)).flatMap(({ path }) => languagesIn(path)))];
  // Most patterns are also valid as prose or data, where a match means nothing.
  const inferred = (language: string) => isCode(language) || run.rule.files !== undefined || !present.some(isCode);
  const chosen = present.filter((language) => (named ? isAmong(language, named) : inferred(language)));
  for (const language of chosen) run.languages.set(language, run.languages.get(language));
  return chosen.map((language) => ({ run, syntax: run.rule, language })).filter(compiles);
}

function compiles({ run, language }: RunQuery): boolean {
  return run.languages.get(language) === undefined;
}

async function scan(queries: RunQuery[], files: TextFile[], signal?: AbortSignal): Promise<void> {
  const isWanted = (path: string) => {
    const languages = languagesIn(path);
    return queries.some(({ run, language }) => languages.includes(language) && run.covers(path));
  };
  const wanted = files.filter(({ path }) => isWanted(path));
  if (wanted.length === 0) return;
  for (const { query, path, startLine, endLine } of await astGrep(queries, wanted, signal)) {
    const run = queries[query]?.run;
    if (run?.covers(path)) run.hits.push({ path, startLine, endLine });
  }
}
