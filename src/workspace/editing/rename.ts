import { UsageError } from '../../contracts/errors.ts';
import { escapeRegExp } from '../text.ts';

const WILDCARD = /(\*\*\/|\*\*|\*|\?|\{[^{}]*,[^{}]*\})/;
const MAX_WILDCARDS = 6;
const EXPRESSIONS: Record<string, string> = { '**/': '(?:.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]' };

export interface Rename {
  from: string;
  to: string;
}

/** Applies each rename in turn, so that one can move a folder and the next change a suffix. */
export function renamedPath(path: string, renames: readonly Rename[]): string {
  const bare = (text: string) => text.replace(/^\.\//, '');
  return renames.reduce((current, { from, to }) => {
    const rename = WILDCARD.test(from) ? byGlob : byText;
    return rename(current, bare(from), bare(to));
  }, path);
}

function byText(path: string, from: string, to: string): string {
  if (path === from) return to;
  const asFolder = (text: string) => text.replace(/(?<=[^/])$/, '/');
  if (path.startsWith(asFolder(from))) return asFolder(to === '.' ? '' : to) + path.slice(asFolder(from).length);
  // `a.js` is not the end of `data.js`.
  const isSuffix = path.endsWith(/^[._-]/.test(from) ? from : `/${from}`);
  return isSuffix ? path.slice(0, -from.length) + to : path;
}

function byGlob(path: string, from: string, to: string): string {
  const parts = from.split(WILDCARD);
  const wildcards = parts.filter((_, index) => index % 2 === 1);
  const refuse = (why: string) => new UsageError(`The rename from "${from}" to "${to}" is not valid: ${why}.`);
  if (wildcards.length > MAX_WILDCARDS) throw refuse(`use at most ${MAX_WILDCARDS} wildcards`);
  const source = parts
    .map((part, index) => (index % 2 === 0 ? escapeRegExp(part) : `(${expressionOf(part)})`))
    .join('');
  // As with other globs, one with no slash holds at any depth.
  const match = new RegExp(`^(${from.includes('/') ? '' : '(?:.*/)?'})${source}$`, 's').exec(path);
  if (!match) return path;
  const [, folder = '', ...values] = match;
  const unused = wildcards.map((wildcard, index) => ({ wildcard, value: values[index] ?? '' }));
  const take = (wildcard: string) => {
    const index = unused.findIndex((each) => each.wildcard === wildcard);
    return index < 0 ? undefined : unused.splice(index, 1)[0]?.value;
  };
  const filled = to.replace(new RegExp(WILDCARD, 'g'), (wildcard) => {
    // A last `**` is the same as `**/*`.
    const value = take(wildcard) ?? (wildcard === '**' ? take('**/')?.concat(take('*') ?? '') : undefined);
    if (value === undefined) throw refuse(`give "from" a ${wildcard} for each one in "to"`);
    return value;
  });
  return folder + filled;
}

function expressionOf(wildcard: string): string {
  return EXPRESSIONS[wildcard] ?? wildcard.slice(1, -1).split(',').map(escapeRegExp).join('|');
}
