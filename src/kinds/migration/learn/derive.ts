// Proposes rewrites from what diffs have in common. A proposal may well be wrong: `chooseRewrites` checks each.
import { diffArrays } from 'diff';
import { groupBy } from '../../../contracts/collections.ts';
import type { Rewrite } from '../../../contracts/playbook.ts';
import { isCode, languagesIn } from '../../../workspace/rules/languages.ts';
import { escapeRegex } from '../regex.ts';

const MAX_LINE_EDITS = 3000;
const MAX_STATEMENT_CHARS = 600;
/** With the space before it. */
const TOKEN = /\s*(?:(["'`])(?:(?!\1)[^\\\n]|\\.)*\1|[\p{L}\p{N}_$]+|\S)/gu;
const VALUE = /^[\p{L}\p{N}_$"'`]/u;
const HOLE = /\$(?:\$\$)?([A-Z])\b/g;

/** One accepted file. `name` is what tells its language. */
export interface Example {
  name: string;
  before: string;
  after: string;
}

interface ProposedRewrite {
  rewrite: Rewrite;
  /** How many files it was seen in. */
  files: number;
  /** Whether it stands for all changes of its shape, rather than for one. */
  isGeneral: boolean;
}

/** One changed expression or statement, with a hole for each part that it keeps. */
interface Change {
  name: string;
  pattern: string;
  fix: string;
  values: string[];
  /** The whole of what it is part of, before and after. */
  statement: [string, string];
}

/** The most particular first, and then each change by itself, in case its general form does not hold. */
export function deriveRewrites(examples: Example[]): ProposedRewrite[] {
  const changes = examples.flatMap(({ name, before, after }) =>
    changedStatements(before, after).flatMap(([old, now]) => changeOf(name, old, now) ?? []),
  );
  const proposalsBy = (isGeneral: boolean, keyOf: (change: Change) => unknown[]) =>
    [...groupBy(changes, (change) => JSON.stringify(keyOf(change))).values()].map((alike) => ({
      ...inCommon(alike),
      isGeneral,
    }));
  const fixedChars = ({ rewrite }: ProposedRewrite) =>
    String(rewrite.pattern ?? rewrite.regex).replace(HOLE, '').length;
  return [
    ...proposalsBy(true, ({ pattern, fix }) => [bare(pattern), bare(fix)]).sort(
      (a, b) => fixedChars(b) - fixedChars(a),
    ),
    ...proposalsBy(false, ({ pattern, fix, values }) => [pattern, fix, values]),
  ];
}

/** A hole that holds the same in every change is no hole. A name that changed in one statement only is no rename. */
function inCommon(changes: Change[]): Omit<ProposedRewrite, 'isGeneral'> {
  const [{ name, pattern, fix, values, statement }] = changes as [Change];
  const filled = (template: string) =>
    template.replace(HOLE, (hole, letter) => {
      const at = letter.charCodeAt(0) - 65;
      return changes.every((change) => change.values[at] === values[at]) ? (values[at] ?? hole) : hole;
    });
  const isOneStatement =
    isParsed(name) && /^[\w$]+$/.test(pattern) && changes.every((change) => change.statement[0] === statement[0]);
  const [from, to] = isOneStatement ? statement : [filled(pattern), filled(fix)];
  const files = new Set(changes.map((change) => change.name)).size;
  if (to === '') return { files, rewrite: { regex: `^[ \\t]*${escapeRegex(from)}\\n`, fix: '' } };
  if (isParsed(name) && !/[:{]$/.test(from)) return { files, rewrite: { pattern: from, fix: to } };
  return { files, rewrite: { regex: `(?<![\\w$])${escapeRegex(from)}(?![\\w$])`, fix: to.replaceAll('$', '$$$$') } };
}

/** Pairs what a hunk takes away with what it puts there, in order. */
function changedStatements(before: string, after: string): [string, string][] {
  const parts = diffArrays(statementsOf(before), statementsOf(after), { maxEditLength: MAX_LINE_EDITS }) ?? [];
  return parts.flatMap(({ removed, value }, index) => {
    const added = parts[index + 1]?.added ? (parts[index + 1]?.value ?? []) : [];
    if (!removed || (added.length > 0 && added.length !== value.length)) return [];
    return value.map((old, at): [string, string] => [old, added[at] ?? '']);
  });
}

/** Lines, joined for as long as a round or square bracket is open and no block begins. */
function statementsOf(text: string): string[] {
  const statements: string[] = [];
  let depth = 0;
  for (const line of text.split('\n').filter((each) => each.trim() !== '')) {
    statements.push(depth > 0 ? `${statements.pop()}\n${line}` : line.trim());
    for (const token of tokensOf(line)) depth += Number(/^\s*[([]$/.test(token)) - Number(/^\s*[)\]]$/.test(token));
    if (depth < 0 || /[{:]$/.test(line)) depth = 0;
  }
  return statements;
}

function changeOf(name: string, oldText: string, newText: string): Change | undefined {
  if (oldText.length + newText.length > MAX_STATEMENT_CHARS || /\$[A-Z$]/.test(oldText + newText)) return undefined;
  const [old, now] = narrowed(tokensOf(oldText), tokensOf(newText));
  const values: string[] = [];
  const hasHoles = isParsed(name) && now.length > 0 && !/[:{]$/.test(old.join(''));
  for (let start = 0; hasHoles && start < old.length && values.length < 26; start++) {
    for (const { length, isList } of holesAt(old, start)) {
      // A list is kept only if its brackets are.
      const margin = Number(isList);
      const at = indexOfRun(now, old.slice(start - margin, start + length + margin));
      if (at < 0) continue;
      const hole = `${isList ? '$$$' : '$'}${String.fromCharCode(65 + values.length)}`;
      const spaced = (token = '') => token.replace(/\S[\s\S]*/, () => hole);
      values.push(old.splice(start, length, spaced(old[start])).join('').trim());
      now.splice(at + margin, length, spaced(now[at + margin]));
      break;
    }
  }
  const [pattern, fix] = [old.join('').trim(), now.join('').trim()];
  return bare(pattern) === bare(fix) || pattern === ''
    ? undefined
    : { name, pattern, fix, values, statement: [oldText, newText] };
}

/** The innermost call or name that holds all of the difference, or else the whole. */
function narrowed(old: string[], now: string[]): [string[], string[]] {
  const most = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < most && bare(old[head]) === bare(now[head])) head++;
  while (head + tail < most && bare(old.at(-1 - tail)) === bare(now.at(-1 - tail))) tail++;
  for (let start = Math.min(head, old.length - 1); start >= 0; start--) {
    if (!VALUE.test(bare(old[start])) || bare(old[start - 1]) === '.') continue;
    let end = start + 1;
    while (end < old.length && /^[.(]$/.test(old[end]?.trim() ?? ''))
      end = old[end]?.trim() === '.' ? end + 2 : closeOf(old, end) + 1;
    const isWhole = old[end - 1]?.trim() === ')' || old.every((token) => VALUE.test(token.trim()));
    if (isWhole && end <= old.length && end >= old.length - tail)
      return [old.slice(start, end), now.slice(start, now.length - (old.length - end))];
  }
  return [old, now];
}

/** What could be a hole from here, the largest first: all that a bracket holds, an argument, or one value. */
function holesAt(tokens: string[], start: number): { length: number; isList: boolean }[] {
  const [before = '', own = '', after = ''] = [-1, 0, 1].map((offset) => tokens[start + offset]?.trim());
  let end = start;
  while (end < tokens.length && !/^\s*[,)\]}]$/.test(tokens[end] ?? '')) end = closeOf(tokens, end) + 1;
  return [
    { length: /^[([{]$/.test(before) ? closeOf(tokens, start - 1) - start : 0, isList: true },
    { length: /^[([,]$/.test(before) ? end - start : 0, isList: false },
    { length: Number(VALUE.test(own) && before !== '.' && after !== '('), isList: false },
  ].filter(({ length }) => length > 0 && start + length <= tokens.length);
}

/** The index of the bracket that closes the one at `open`; `open` itself for any other token. */
function closeOf(tokens: string[], open: number): number {
  let depth = 0;
  for (let at = open; at < tokens.length; at++) {
    depth += Number(/^\s*[([{]$/.test(tokens[at] ?? '')) - Number(/^\s*[)\]}]$/.test(tokens[at] ?? ''));
    if (depth <= 0) return at;
  }
  return tokens.length;
}

function indexOfRun(tokens: string[], run: string[]): number {
  return tokens.findIndex((_, at) => run.every((token, offset) => tokens[at + offset]?.trim() === token.trim()));
}

function tokensOf(text: string): string[] {
  return text.match(TOKEN) ?? [];
}

function bare(text = ''): string {
  return text.replace(/\s+/g, '');
}

function isParsed(name: string): boolean {
  return languagesIn(name).some(isCode);
}
