import { parseJson } from '../../contracts/json.ts';
import type { ToolCall } from '../../contracts/model.ts';
import { isRecord } from '../../contracts/protocol/fields.ts';
import { type Files, type Row, rowsOf } from './rows.ts';

/** The numbers of lines in a model's own words: one, a range or a list, after a word that announces them. */
const IN_WORDS =
  /(?:\b(?:[Ll]ines?|[Rr]ows?|[Ll]n|[Aa]t|[Oo]n)\W{0,3}|\bL|\S:)\d+(?:(?:[-–,&/ ]|to|and|or|through){1,8}L?\d+)*|\d+\|/g;
/** From lines this near each other, such as a guard and its handler, a model takes them to belong together. */
const NEAR_LINES = 5;

type Pair = [before: Row, now: Row];

/** Where the lines that an earlier agent saw stand now. */
export class Moves {
  private readonly byPath = new Map<string, Map<number, number>>();

  constructor(private readonly files: Files) {}

  /** Whether all that was shown `before` is shown `now`, with nothing added but asides. Notes where its lines went. */
  async follow(before: string, now: string): Promise<boolean> {
    const old = rowsOf(before, this.files);
    const pairs: Pair[] = [];
    let added = 0;
    for (const row of before === now ? old : rowsOf(now, this.files)) {
      const next = old[pairs.length];
      // A line that was code may now lie in a comment, with the same text.
      if (next?.text === row.text && next.asideIn === row.asideIn) {
        if (!keepsDistance(pairs.at(-1), [next, row], added)) return false;
        pairs.push([next, row]);
        added = 0;
      } else if (row.asideIn && (await this.files.asidesIn(row.asideIn)).has(row.text.trim())) added++;
      else return false;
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
    const parsed = parseJson(args);
    let hasMoved = false;
    for (const { range, key, shifts } of this.rangeEndsIn(parsed)) {
      if (shifts[0] !== 0) range[key] = Math.max(1, Number(range[key]) + shifts[0]);
      hasMoved ||= shifts[0] !== 0;
    }
    return hasMoved ? JSON.stringify(parsed) : args;
  }

  /**
   * Whether code cannot correct a reply: its words give the number of a line that has moved, or it reads up to a line
   * that may have been counted from either of two which have moved apart.
   */
  outdate(text: string, calls: ToolCall['arguments'][]): boolean {
    const args = calls.map(parseJson);
    const words = [text, ...[...valuesIn(args)].filter((value) => typeof value === 'string')].join('\n');
    const numbers = (words.match(IN_WORDS)?.join(' ').match(/\d+/g) ?? []).map(Number);
    return (
      [...this.byPath.values()].some((lines) => numbers.some((line) => (lines.get(line) ?? line) !== line)) ||
      this.rangeEndsIn(args).some(({ range, shifts: [above, below] }) => above !== below && !('quote' in range))
    );
  }

  /** A read from the top of a file stays there, so that it shows what has been added above. */
  private rangeEndsIn(args: unknown) {
    return [...valuesIn(args)].filter(isRecord).flatMap((range) => {
      const lines = this.byPath.get(String(range.path).replace(/^\.\//, ''));
      const isFromTop = Number(range.startLine) === 1 && !('quote' in range);
      return (isFromTop ? ['endLine'] : ['startLine', 'endLine']).flatMap((key) =>
        lines && Number(range[key]) > 0 ? { range, key, shifts: shiftsAround(lines, Number(range[key])) } : [],
      );
    });
  }
}

function keepsDistance(previous: Pair | undefined, pair: Pair, added: number): boolean {
  const [before, now] = pair.map(({ places: [place] }, side) => {
    const [path, line = 0] = previous?.[side]?.places[0] ?? [];
    return place && place[0] === path ? place[1] - line : Infinity;
  }) as [number, number];
  return before === now - added || Math.min(Math.abs(before), Math.abs(now)) > NEAR_LINES;
}

/** How far the nearest lines that were seen, above and below, have moved. */
function shiftsAround(lines: Map<number, number>, line: number): [above: number, below: number] {
  const seen = [...lines.keys()].sort((a, b) => a - b);
  const [above, below] = [seen.findLast((each) => each <= line), seen.find((each) => each >= line)];
  const shiftOf = (each = line) => (lines.get(each) ?? each) - each;
  return [shiftOf(above ?? below), shiftOf(below ?? above)];
}

function* valuesIn(value: unknown): Generator<unknown> {
  yield value;
  if (typeof value === 'object' && value !== null) for (const each of Object.values(value)) yield* valuesIn(each);
}
