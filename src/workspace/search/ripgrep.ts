import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text as readText } from 'node:stream/consumers';
import type { Part } from './packed-text.ts';

export interface Hit {
  part: Part;
  /** In the part. */
  line: number;
  text: string;
}

/** With one thread, the hits come in order. */
const FLAGS = [
  ...['--no-config', '--threads=1', '--text', '--encoding=none', '--no-unicode'],
  ...['--with-filename', '--no-heading', '--line-number', '--color=never', '--file=-'],
];

/** The lines of the parts that match, some at a time. Leaving the loop early ends the search. */
export async function* ripgrep(pattern: string, folder: string, parts: Part[]): AsyncGenerator<Hit[]> {
  const { rgPath } = await import('@vscode/ripgrep');
  const byName = new Map(parts.map((part) => [part.name, part]));
  const child = spawn(rgPath, [...FLAGS, ...byName.keys()], { cwd: folder, windowsHide: true });
  const ended = Promise.all([once(child, 'close'), readText(child.stderr)]);
  ended.catch(() => {}); // It is awaited below, unless the caller has had enough.
  child.stdin.on('error', () => {}).end(`${pattern}\n`);
  try {
    let rest = '';
    // Not by readline, which also ends a line at a carriage return.
    for await (const chunk of child.stdout.setEncoding('utf8')) {
      const rows = `${rest}${chunk}`.split('\n');
      rest = rows.pop() ?? '';
      yield rows.flatMap((row) => {
        const [head = '', name = '', line] = /^(\w+):(\d+):/.exec(row) ?? [];
        const part = byName.get(name);
        return part ? { part, line: Number(line), text: row.slice(head.length) } : [];
      });
    }
    const [[status, killedBy], said] = await ended;
    if (status !== 0 && status !== 1)
      throw new Error(`ripgrep ended with ${status ?? killedBy}: ${said.slice(0, 300)}`);
  } finally {
    child.kill();
  }
}
