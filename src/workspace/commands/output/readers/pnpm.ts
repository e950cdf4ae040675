const HEAD = /^(\S+ [\w:.-]+)\$ /;
const LINE = /^(\S+ [\w:.-]+):(?: |$)/;
const CLOSING = /^\S+:\n\s*ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL\s.*\nExit status \d+$/gm;

/** `pnpm -r` mixes its packages' lines, each behind a prefix. This gives the output of each that did not succeed, whole. */
export function withoutPnpmPrefixes(text: string): string {
  const open = new Map<string, string[]>();
  const scripts = new Set<string[]>();
  const parts: string[][] = [];
  for (const line of text.split('\n')) {
    const [, started] = HEAD.exec(line) ?? [];
    const [prefix = '', script = ''] = LINE.exec(line) ?? [];
    const [own, rest] = [open.get(script), line.slice(prefix.length)];
    if (started) {
      const lines: string[] = [];
      parts.push(lines);
      scripts.add(lines);
      open.set(started, lines);
    } else if (own) own.push(rest);
    else parts.push([line]);
  }
  if (open.size === 0) return text;
  return parts
    .flatMap((lines) => {
      const end = scripts.has(lines) && lines.at(-1);
      return end === 'Done' ? [] : end === 'Failed' ? lines.slice(0, -1) : lines;
    })
    .join('\n')
    .replace(CLOSING, '');
}
