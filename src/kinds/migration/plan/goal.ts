// Code's own plan for a goal in words. The planner starts from it, and it stands if the planner has none.

import type { RunContext } from '../../../agents/run-context.ts';
import { UsageError } from '../../../contracts/errors.ts';
import { globFor } from '../../../contracts/paths.ts';
import { globMatcher } from '../../../workspace/globs.ts';
import { firstMatches } from '../../../workspace/rules/first-matches.ts';
import { regexOf } from '../../../workspace/rules/matchers.ts';
import { migrationOf, testsWholeProject } from '../playbook.ts';
import { escapeRegex, regexForNames } from '../regex.ts';
import type { PlanFields } from '../types.ts';
import { LOOKS_LIKE_CODE, renameIn, rewritesFor } from './renaming.ts';

/** The most files that are ever given to one migrator as a single change. */
export const MAX_COUPLED_FILES = 100;
const MAX_WORDS = 60;

/** What tells the project's history or terms, or sets up other tools. */
const BYSTANDERS = [
  '{LICENSE,LICENCE,COPYING,NOTICE,AUTHORS,CODEOWNERS,CHANGELOG,CHANGES,HISTORY,CODE_OF_CONDUCT}{,.md,.txt,.rst}',
  '.{editorconfig,gitattributes,gitignore,gitmodules,mailmap}',
];
const WORD = /(`?)([@\w$](?:[\w$./@-]*[\w$])?)(\(?)/g;

export async function planForGoal(context: RunContext, paths: string[]): Promise<PlanFields> {
  const playbook = migrationOf(context.manifest);
  const isBystander = globMatcher(BYSTANDERS);
  const isNamed = (path: string) => playbook.goal.includes(path.replace(/.*\/|(?<=\w)\.\w+$/g, ''));
  const exclude = paths.filter(isBystander).some(isNamed) || paths.every(isBystander) ? [] : BYSTANDERS;
  const candidates = exclude.length > 0 ? paths.filter((path) => !isBystander(path)) : paths;
  const rename = renameIn(playbook.goal);
  const found = await namesInGoal(context, candidates);
  const { names, areOwn } = rename ? { names: [rename.from], areOwn: true } : found;
  if (names.length === 0 || /\b(?:every|each|all)(?: \S+)? files?\b/i.test(playbook.goal)) return { exclude };

  const select = regexForNames(names);
  const selected = [...(await firstMatches(context.source, regexOf({ regex: select }), candidates, 'masked')).keys()];
  const isCoupled = areOwn && testsWholeProject(playbook) && selected.length <= MAX_COUPLED_FILES;
  if (rename && selected.length === 0) {
    if (context.manifest.models) return { exclude };
    throw new UsageError(
      `No file in scope mentions ${rename.from}, so there is nothing to rename. Check its spelling.`,
    );
  }
  return {
    exclude,
    select,
    ...(isCoupled && selected.length > 1 && { groups: [selected.map(globFor)] }),
    ...(rename && { rewrites: rewritesFor(rename) }),
  };
}

/** What the goal is about: the project's own definitions, or else its imports, or else any code that it quotes. */
export async function namesInGoal({ manifest, source, index }: RunContext, paths: string[]) {
  const { goal } = migrationOf(manifest);
  const indexed = await index();
  const occurs = async (regex: string) => (await firstMatches(source, regexOf({ regex }), paths, 'masked')).size > 0;
  for (const text of new Set([oldPartOf(goal), goal])) {
    const words = [...text.matchAll(WORD)]
      .slice(0, MAX_WORDS)
      .map(({ 1: quote, 2: word = '', 3: bracket, index: at }) => ({
        word,
        isCode: Boolean(quote || bracket) || LOOKS_LIKE_CODE.test(word),
        isIntroduced: /\b(?:rename|function|method|class|type|constant) $/i.test(text.slice(0, at)),
      }));
    const own = words
      .filter(({ isCode, isIntroduced }) => isCode || isIntroduced)
      .map(({ word }) => word.replace(/.*\./, ''))
      .filter((name) => indexed.definitionsNamed(name).length > 0);
    const defined: string[] = [];
    for (const name of new Set(own)) if (await occurs(regexForNames([name]))) defined.push(name);
    if (defined.length > 0) return { names: defined, areOwn: true };
    const imported: string[] = [];
    const quoted: string[] = [];
    for (const { word, isCode } of words) {
      const name = escapeRegex(word);
      if (await occurs(`(?:from |import |require\\()['"]${name}['"/]|^(?:from|import) ${name}(?:$|\\.| import| as)`))
        imported.push(word);
      else if (isCode && !source.file(word) && (await occurs(regexForNames([word])))) quoted.push(word);
    }
    const names = [...new Set(imported.length > 0 ? imported : quoted)];
    if (names.length > 0) return { names, areOwn: false };
  }
  return { names: [], areOwn: false };
}

/** The words that name what is to go, where the goal also names what takes its place. */
function oldPartOf(goal: string): string {
  const replaced = /\b(?:instead of|in place of) (.*)/is.exec(goal)?.[1];
  return replaced ?? /^.*?\b(?:replace|rename|from)\b.*?(?= (?:with|to|by) )/is.exec(goal)?.[0] ?? goal;
}
