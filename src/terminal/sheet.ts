import { formatNumber, printable } from '../reports/text.ts';
import { columnsOf, type Screen } from './screen.ts';

const GAP = '  ';

/** Blocks of lines, with a blank line between those that are not empty. */
export function sheet(blocks: string[][]): string {
  const filled = blocks.filter((block) => block.length > 0);
  return filled.map((block) => `${block.join('\n')}\n`).join('\n');
}

export function titled(screen: Screen, title: string, lines: string[]): string[] {
  return lines.length > 0 ? [screen.heading(printable(title)), ...lines] : [];
}

export function labelled(screen: Screen, facts: [label: string, value: string][]): string[] {
  const width = Math.max(0, ...facts.map(([label]) => label.length)) + 2;
  return facts.flatMap(([label, value]) => screen.prose(screen.paint.dim(printable(label).padEnd(width)), value));
}

export function exclusion(screen: Screen, reason: string, files: number): string[] {
  const { dim } = screen.paint;
  return screen.wrap(
    dim('  excluded '),
    dim(`${formatNumber(files)} × ${printable(reason).replace(/^excluded /, '')}`),
  );
}

interface Layout {
  indent?: string;
  /** Columns from this one on are set to the right. */
  figuresFrom?: number;
}

/** Lines up outside text under a head, which is the first row. */
export function table(screen: Screen, rows: string[][], layout: Layout = {}): string[] {
  const [head = [], ...body] = aligned(screen, rows, layout);
  return [...head.map((line) => screen.paint.dim(line)), ...body.flat()];
}

/** The lines of each row. The columns that a terminal has no room for go on under the rest. */
export function aligned(screen: Screen, rows: string[][], { indent = '', figuresFrom = Infinity }: Layout): string[][] {
  const cells = rows.map((row) => row.map(printable));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((most, row) => Math.max(most, columnsOf(row[column] ?? '')), 0),
  );
  const room = screen.tableWidth - indent.length;
  const starts = lineStarts(widths, room);
  function pad(cell: string, column: number): string {
    const spaces = ' '.repeat((widths[column] ?? 0) - columnsOf(cell));
    return column < figuresFrom ? cell + spaces : spaces + cell;
  }
  return cells.map((row) =>
    starts.flatMap((start, index) => {
      const text = row
        .map(pad)
        .slice(start, starts[index + 1])
        .join(GAP)
        .trimEnd();
      const hang = index > 0 ? GAP : '';
      return text ? screen.fold(text, room - hang.length).map((line) => indent + hang + line) : [];
    }),
  );
}

/** The first column of each line of a row. */
function lineStarts(widths: number[], room: number): number[] {
  const starts = [0];
  let used = -GAP.length;
  for (const [column, width] of widths.entries()) {
    used += GAP.length + width;
    if (column === 0 || used <= room) continue;
    starts.push(column);
    used = GAP.length + width;
  }
  return starts;
}
