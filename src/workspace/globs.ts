import { LRUCache } from 'lru-cache';
import picomatch from 'picomatch';
import { messageOf, UsageError } from '../contracts/errors.ts';

const MAX_GLOB_LENGTH = 1000;
/** Each wildcard multiplies the work of a failing match. */
const MAX_WILDCARDS_IN_A_NAME = 6;

/** The rules of a playbook repeat the same few globs. */
const compiled = new LRUCache<string, (path: string) => boolean>({ max: 1000, memoMethod: compile });

/**
 * Matches paths much as `.gitignore` does: a glob with no slash holds at any depth, a folder stands for all under it,
 * and `!glob` takes paths away. No globs match nothing. Throws a UsageError for a malformed one.
 */
export function globMatcher(globs: readonly string[]): (path: string) => boolean {
  const isNegated = (glob: string) => /^![^(]/.test(glob);
  const wanted = globs.filter((glob) => !isNegated(glob)).map((glob) => compiled.memo(glob));
  const unwanted = globs.filter(isNegated).map((glob) => compiled.memo(glob.slice(1)));
  if (wanted.length === 0 && unwanted.length > 0) wanted.push(() => true);
  return (path) => wanted.some((matches) => matches(path)) && !unwanted.some((matches) => matches(path));
}

/** Matches what a playbook or a rule is for: its `files`, or all if it names none, without its `exclude`. */
export function scopeMatcher({
  files,
  exclude = [],
}: {
  files?: string[];
  exclude?: string[];
}): (path: string) => boolean {
  const included = files ? globMatcher(files) : () => true;
  const excluded = globMatcher(exclude);
  return (path) => included(path) && !excluded(path);
}

function compile(glob: string): (path: string) => boolean {
  // A backslash before a name is a Windows separator; before punctuation it is an escape.
  const slashed = glob.replace(/\\(?=\w|\*)/g, '/');
  const body = slashed.replace(/^(?:\.?\/)+/, '').replace(/\/$/, '');
  if (body === '' || body === '.') return () => true;
  const anyDepth = !slashed.slice(0, -1).includes('/');
  const literal = (path: string) => (anyDepth ? path.split('/').includes(body) : `${path}/`.startsWith(`${body}/`));
  const pattern = anyDepth ? `**/${body}` : body;
  // `src/*` and `*.js` are about files, even where a folder has a matching name.
  const namesFolder = slashed.endsWith('/') || !/(?:^|\/)\*(?:\.[^/]*)?$/.test(body);
  const expressions = (namesFolder ? [pattern, `${pattern}/**`] : [pattern]).map((each) => toRegExp(each, glob));
  return (path) => expressions.some((expression) => expression.test(path)) || literal(path);
}

function toRegExp(pattern: string, glob: string): RegExp {
  const refuse = (why: string) => new UsageError(`The glob "${glob.slice(0, 100)}" is not valid: ${why}.`);
  if (glob.length > MAX_GLOB_LENGTH) throw refuse(`keep it under ${MAX_GLOB_LENGTH} characters`);
  if (pattern.split(/[/,]/).some((name) => name.split(/\*+/).length > MAX_WILDCARDS_IN_A_NAME + 1)) {
    throw refuse(`use at most ${MAX_WILDCARDS_IN_A_NAME} wildcards in a name`);
  }
  // Parentheses are part of a name, as in `app/(shop)/**`, unless they follow an operator.
  const escaped = pattern.replace(/(?<![\\@?!+*])\(([^()|]*)\)/g, '\\($1\\)');
  try {
    return picomatch.makeRe(escaped, { dot: true, strictBrackets: true, strictSlashes: true, debug: true, flags: 's' });
  } catch (error) {
    throw refuse(messageOf(error).replace(/ - use.*/, ''));
  }
}
