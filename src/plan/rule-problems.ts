// What a playbook's schema cannot tell: whether its globs, expressions and rules work.
import pLimit from 'p-limit';
import { messageOf } from '../contracts/errors.ts';
import type { Rule } from '../contracts/playbook.ts';
import { globMatcher } from '../workspace/globs.ts';
import { queryProblem } from '../workspace/rules/ast-grep.ts';
import { extensionOf, isCode, languageNamed, languages, namedLanguages } from '../workspace/rules/languages.ts';
import { regexOf } from '../workspace/rules/matchers.ts';
import { isAstRule, runRules } from '../workspace/rules/rules.ts';
import { type Source, viewOf } from '../workspace/source.ts';
import { type Problem, suggest } from './problems.ts';

const RULES_AT_ONCE = 4;

type Path = Problem['path'];

/** Each rule comes with the path at which the playbook has it. */
export async function problemsOfRules(rules: (readonly [Readonly<Path>, Rule])[]): Promise<Problem[]> {
  const limit = pLimit(RULES_AT_ONCE);
  const problems = await Promise.all(
    rules.map(async ([path, rule]) =>
      (await limit(ruleProblems, rule)).map((problem) => ({ ...problem, path: [...path, ...problem.path] })),
    ),
  );
  return problems.flat();
}

async function ruleProblems(rule: Rule): Promise<Problem[]> {
  const problems = [
    ...globProblems(['files'], rule.files),
    ...globProblems(['exclude'], rule.exclude),
    ...regexProblems(['regex'], rule),
    ...(isAstRule(rule) ? await astProblems(rule) : []),
  ];
  return problems.length > 0 ? problems : exampleProblems(rule);
}

export function globProblems(path: Path, globs: string[] = []): Problem[] {
  return globs.flatMap((glob, index) => thrownBy([...path, index], () => globMatcher([glob])));
}

export function regexProblems(path: Path, rule: Pick<Rule, 'regex' | 'flags'>): Problem[] {
  return thrownBy(path, () => regexOf(rule));
}

function thrownBy(path: Path, attempt: () => unknown): Problem[] {
  try {
    attempt();
    return [];
  } catch (error) {
    return [{ path, message: messageOf(error) }];
  }
}

async function astProblems(rule: Rule): Promise<Problem[]> {
  const unknown = rule.language?.find((name) => !languageNamed(name));
  if (unknown)
    return [{ path: ['language'], message: `ast-grep does not parse "${unknown}". ${suggest(unknown, languages)}` }];
  const path = [rule.pattern === undefined ? 'rule' : 'pattern'];
  const named = namedLanguages(rule);
  let firstProblem: string | undefined;
  for (const language of named ?? languages) {
    const problem = await queryProblem({ syntax: rule, language });
    if (named && problem) return [{ path, message: `not valid for ${language}: ${problem}` }];
    if (!named && !problem) return [];
    firstProblem ??= problem;
  }
  return firstProblem ? [{ path, message: `not valid for any language: ${firstProblem}` }] : [];
}

/** An example counts as matched if the rule matches it in any of its languages. */
async function exampleProblems({ examples, files: _files, exclude: _exclude, ...rule }: Rule): Promise<Problem[]> {
  if (!examples) return [];
  const extensions = isAstRule(rule) ? (namedLanguages(rule) ?? languages.filter(isCode)).map(extensionOf) : ['txt'];
  const cases = (['match', 'skip'] as const).flatMap((list) =>
    examples[list].map((text, index) => ({ list, index, text })),
  );
  const source = sourceOf(
    cases.flatMap(({ text }, at) => extensions.map((extension) => [`${at}.${extension}`, text] as const)),
  );
  const check = { id: 'examples', severity: 'info', description: '', scope: 'file' } as const;
  const { matches, failures } = await runRules(
    source,
    [{ ...check, rules: [rule] }],
    source.files.map(({ path }) => path),
  );
  if (failures[0]) return [{ path: ['examples'], message: failures[0].reason }];
  const matched = new Set(matches.map(({ path }) => Number.parseInt(path, 10)));
  return cases
    .filter(({ list }, at) => matched.has(at) !== (list === 'match'))
    .map(({ list, index }) => ({
      path: ['examples', list, index],
      message: list === 'match' ? 'the rule does not match this example' : 'the rule matches this example',
    }));
}

function sourceOf(texts: (readonly [path: string, text: string])[]): Source {
  const views = new Map(texts.map(([path, text]) => [path, viewOf(Buffer.from(text), 'examples', { path })]));
  const files = texts.map(([path, text]) => ({
    path,
    mode: '100644',
    blob: null,
    bytes: text.length,
    lines: views.get(path)?.lines.length ?? 0,
  }));
  return {
    files,
    file: (path) => files.find((file) => file.path === path),
    read: async (path) => views.get(path) ?? { lines: [], secrets: [] },
  };
}
