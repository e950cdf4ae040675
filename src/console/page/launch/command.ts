import { flagOf } from '../../../contracts/command.ts';

/** A command line for a POSIX shell. */
export function commandOf(words: string[], options: Record<string, unknown>): string {
  const flags = Object.entries(options).flatMap(([name, value]) => {
    if (value === undefined) return [];
    if (typeof value === 'boolean') return flagOf(value ? name : `no-${name}`);
    return [value].flat().flatMap((each) => [flagOf(name), String(each)]);
  });
  return ['muster', ...words, ...flags].map(quoted).join(' ');
}

/** A leading ~/ stays outside the quotes, for the shell to expand. */
function quoted(word: string): string {
  const [, home = '', rest = ''] = /^(~\/)?(.*)$/s.exec(word) ?? [];
  return home + (/^[\w./:@=,+-]+$/.test(rest) ? rest : `'${rest.replaceAll("'", `'\\''`)}'`);
}
