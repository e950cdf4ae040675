import { stripVTControlCharacters } from 'node:util';
import pc from 'picocolors';
import stringWidth from 'string-width';
import wrapAnsi, { type Options as WrapOptions } from 'wrap-ansi';
import { printableLines } from '../reports/text.ts';

const MIN_WIDTH = 20;
const DEFAULT_WIDTH = 80;
/** Longer lines of prose are hard to read. */
const MAX_WIDTH = 120;

export interface TerminalStyle {
  color: boolean;
  width: number;
  /** Only a person's tables are folded to fit. In a pipe a row stays on one line, for grep and awk. */
  isTerminal?: boolean;
}

type Paint = (text: string) => string;

/** Lays text out for a terminal. Only `prose` makes its text printable: the rest take text that may be coloured. */
export class Screen {
  readonly paint: ReturnType<typeof pc.createColors>;
  readonly width: number;
  readonly tableWidth: number;

  constructor({ color, width, isTerminal }: TerminalStyle) {
    this.paint = pc.createColors(color);
    // Some terminals report no columns at all.
    this.width = Math.min(MAX_WIDTH, Math.max(MIN_WIDTH, width || DEFAULT_WIDTH));
    this.tableWidth = isTerminal ? Math.max(this.width, width) : Infinity;
  }

  /** Wraps one line after a prefix, and hangs the rest under its start. */
  wrap(prefix: string, text: string): string[] {
    const indent = columnsOf(prefix);
    const rows = rowsOf(text, this.width - indent, {});
    return rows.map((row, index) => ((index === 0 ? prefix : ' '.repeat(indent)) + row).trimEnd());
  }

  /** Wraps outside text of any number of lines. */
  prose(prefix: string, text: string, paint: Paint = String): string[] {
    if (text.trim() === '') return [];
    const hanging = ' '.repeat(columnsOf(prefix));
    return printableLines(text.trim()).flatMap((line, index) => this.wrap(index ? hanging : prefix, paint(line)));
  }

  /** Breaks a line at the edge, keeping its spaces. */
  fold(text: string, columns: number): string[] {
    return rowsOf(text, columns, { wordWrap: false, trim: false });
  }

  /** Cuts a line short if it would wrap. */
  clip(text: string): string {
    return columnsOf(text) <= this.width ? text : `${this.fold(text, this.width - 1)[0]}…`;
  }

  heading(title: string, paint: Paint = String): string {
    const rule = '─'.repeat(Math.max(0, this.width - columnsOf(title) - 1));
    return this.clip(`${this.paint.bold(paint(title))} ${this.paint.dim(rule)}`.trimEnd());
  }
}

function rowsOf(text: string, columns: number, options: WrapOptions): string[] {
  if (columnsOf(text) <= columns) return [text];
  return wrapAnsi(text, Math.max(2, columns), { hard: true, ...options }).split('\n');
}

/** Measuring graphemes is slow, and most lines are ASCII with a few of our own marks. */
export function columnsOf(text: string): number {
  const bare = stripVTControlCharacters(text);
  return /^[ -~·×…›─│●✓]*$/.test(bare) ? bare.length : stringWidth(bare);
}
