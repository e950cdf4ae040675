// Rewrites by regular expression, for what a syntax tree does not reach: parts of names, comments and documents.
import type { Rewrite } from '../../contracts/playbook.ts';
import { regexOf } from '../rules/matchers.ts';
import { withinTimeLimit } from '../rules/time-limit.ts';
import { Refusal } from './refusal.ts';
import type { Splice } from './splice.ts';

/** In the fix, `$1` to `$9` stand for groups, `$&` for the whole match and `$$` for a dollar sign. */
export function textSplices(text: string, { regex, fix }: Rewrite): Splice[] {
  const found = withinTimeLimit(() => [...text.matchAll(regexOf({ regex }))]);
  if (!found) throw new Refusal('too_slow', `/${regex}/ takes too long`, 'Simplify the expression.');
  return found.flatMap((match) => {
    const filled = String(fix).replace(/\$([$&1-9])/g, (_, name) =>
      name === '$' ? name : (match[name === '&' ? 0 : Number(name)] ?? ''),
    );
    return filled === match[0] ? [] : { start: match.index, end: match.index + match[0].length, text: filled };
  });
}
