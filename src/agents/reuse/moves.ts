import { parseJson } from '../../contracts/json.ts';
import type { ToolCall } from '../../contracts/model.ts';
import { isRecord } from '../../contracts/protocol/fields.ts';
import { type Files, type Row, rowsOf } from './rows.ts';

/** The numbers of lines in a model's own words: one, a range or a list, after a word that announces them. */
const IN_WORDS =
  /(?:\b(?:[Ll]ines?|[Rr]ows?|[Ll]n\.?|[Aa]t|[Oo]n):? ?\(?|\bL|\w:)\d+(?:(?:[-–,&/ ]|to|and|or|through){1,8}L?\d+)*|\d+\|/g;

/** Where the lines that an earlier agent saw stand now. */
export class Moves {
  private readonly byPath = new Map<string, Map<number, number>>();

  constructor(private readonly files: Files) {}

  /** Whether all that was shown `before` is shown `now`, with nothing added but asides. Notes where its lines went. */
  async follow(before: string, now: string): Promise<boolean> {
    const old = rowsOf(before, this.files);
    const pairs: [Row, Row][] = [];
    for (const row of before === now ? old : rowsOf(now, this.files)) {
      const next = old[pairs.length];
      // A line that was code may now lie in a comment, with the same text.
      if (next?.text === row.text && next.asideIn === row.asideIn) pairs.push([next, row]);
      else if (!row.asideIn || !(await this.files.asidesIn(row.asideIn)).has(row.text.trim())) return false;
    }
    if (pairs.length < old.length) return false;
    for (const [{ places }, moved] of pairs) {
      for (const [index, [path, line]] of places.entries())
        this.byPath.set(path, (this.byPath.get(path) ?? new Map()).set(line, moved.places[index]?.[1] ?? line));
    }
    return true;
  }

  /**
   * A call's arguments, with each `startLine` and `endLine` moved as the nearest line above it has. A read from the top of
   * a file stays there, so that it shows what has been added above.
   */
  apply(args: ToolCall['arguments']): string {
    let hasMoved = false;
    const moved = JSON.stringify(parseJson(args), (_, value) => {
      const lines = isRecord(value) && this.byPath.get(String(value.path).replace(/^\.\//, ''));
      if (!lines) return value;
      const copy = { ...value };
      const isFromTop = Number(value.startLine) === 1 && !('quote' in value);
      for (const key of isFromTop ? ['endLine'] : ['startLine', 'endLine']) {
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
    const numbers = (words.match(IN_WORDS)?.join(' ').match(/\d+/g) ?? []).map(Number);
    return [...this.byPath.values()].some((lines) => numbers.some((line) => (lines.get(line) ?? line) !== line));
  }
}

function shiftAt(lines: Map<number, number>, line: number): number {
  const seen = [...lines.keys()].sort((a, b) => a - b);
  const nearest = seen.findLast((each) => each <= line) ?? seen[0] ?? line;
  return (lines.get(nearest) ?? nearest) - nearest;
}
