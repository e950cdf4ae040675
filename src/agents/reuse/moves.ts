import { parseJson } from '../../contracts/json.ts';
import type { ToolCall } from '../../contracts/model.ts';
import { isRecord } from '../../contracts/protocol/fields.ts';
import { type Files, type Row, rowsOf } from './rows.ts';

/** A line's number in a model's own words. */
const IN_WORDS = /(?:\b[Ll]ines? |\bL|\w:)(\d+)(?:(?:-| to | and )(\d+))?|(\d+)\|/g;

/** Where the lines that an earlier agent saw stand now. */
export class Moves {
  private readonly byPath = new Map<string, Map<number, number>>();

  constructor(private readonly files: Files) {}

  /** Whether all that was shown `before` is shown `now`, with nothing added but asides. Notes where its lines went. */
  follow(before: string, now: string): boolean {
    const old = rowsOf(before, this.files);
    const pairs: [Row, Row][] = [];
    for (const row of before === now ? old : rowsOf(now, this.files)) {
      const next = old[pairs.length];
      if (next?.text === row.text) pairs.push([next, row]);
      else if (!row.isAside) return false;
    }
    if (pairs.length < old.length) return false;
    for (const [{ places }, moved] of pairs) {
      for (const [index, [path, line]] of places.entries())
        this.byPath.set(path, (this.byPath.get(path) ?? new Map()).set(line, moved.places[index]?.[1] ?? line));
    }
    return true;
  }

  /** A call's arguments, with each `startLine` and `endLine` moved as the nearest line above it has. */
  apply(args: ToolCall['arguments']): string {
    let hasMoved = false;
    const moved = JSON.stringify(parseJson(args), (_, value) => {
      const lines = isRecord(value) && this.byPath.get(String(value.path).replace(/^\.\//, ''));
      if (!lines) return value;
      const copy = { ...value };
      for (const key of ['startLine', 'endLine']) {
        const shift = Number(copy[key]) > 0 ? shiftAt(lines, Number(copy[key])) : 0;
        if (shift !== 0) copy[key] = Math.max(1, Number(copy[key]) + shift);
        hasMoved ||= shift !== 0;
      }
      return copy;
    });
    return hasMoved ? moved : args;
  }

  /** Whether these words give the number of a line that has moved. Code cannot correct that. */
  outdate(words: string): boolean {
    const numbers = [...words.matchAll(IN_WORDS)].flatMap(([, ...each]) => each.filter(Boolean).map(Number));
    return [...this.byPath.values()].some((lines) => numbers.some((line) => (lines.get(line) ?? line) !== line));
  }
}

function shiftAt(lines: Map<number, number>, line: number): number {
  const seen = [...lines.keys()].sort((a, b) => a - b);
  const nearest = seen.findLast((each) => each <= line) ?? seen[0] ?? line;
  return (lines.get(nearest) ?? nearest) - nearest;
}
