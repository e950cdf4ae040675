import { shortHash } from '../store/artifacts.ts';

const MAX_LINE_CHARS = 20_000;
const KEPT_CHARS = 2000;
/** An embedded picture or font, or any other string of that length. */
const DATA = /(?<![\w+/=-])[\w+/=-]{2000,}|(?<=")[^"]{2000,}(?=")|(?<=')[^']{2000,}(?=')/g;

export const CUT = /\[… \d+ characters cut, [0-9a-f]{8}\]/g;

/** An overlong line without its data, or else only its start. The mark's hash lets a diff show a change behind it. */
export function shorten(line: string): string {
  if (line.length <= MAX_LINE_CHARS) return line;
  const bare = withoutData(line);
  return bare.length > MAX_LINE_CHARS ? startOf(bare, KEPT_CHARS) : bare;
}

/** Whether `shorten` has to cut more than data. */
export function losesCode(line: string): boolean {
  return line.length > MAX_LINE_CHARS && withoutData(line).length > MAX_LINE_CHARS;
}

function withoutData(line: string): string {
  return line.replace(DATA, (data) => startOf(data, 40));
}

function startOf(text: string, kept: number): string {
  return `${text.slice(0, kept).toWellFormed()}[… ${text.length - kept} characters cut, ${shortHash(text, 8)}]`;
}
