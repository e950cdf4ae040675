// Cuts lines down to a number of bytes.

const MAX_LINE_LENGTH = 240;
const GAP = '...';
/** The first line of an error, by runner. The first pattern that a failure holds is used. */
const ERRORS = [
  /^E {2,}\S/,
  /^\s*(?:error|diff): |^thread .* panicked at /,
  /^\s*(?:Caused by: )?[\w.$]*(?:Error|Exception|Exit|Interrupt)(?: \[\w+\])?(?::|$)/,
  /^\s+\w+\.go:\d+: /,
];
/** The line of source that failed, or its place. */
const PLACE = /^\s*> |^\S+:\d+: \w+$|^\s*(?:at|❯|location:) .*:\d+/;

/** Keeps a failure's title, its error, and then the lines nearest to those, in their order. */
export function excerptOfFailure(lines: string[], maxBytes: number): string[] {
  if (fitting(lines, maxBytes).length === lines.length) return lines.map(shortened);
  const errors = errorsIn(lines);
  const place = lines.findIndex((line) => PLACE.test(line));
  // What follows an error tells more than what leads to it.
  const distanceOf = (at: number) =>
    Math.min(at * 2, at === place ? 3 : at * 2, ...errors.map((error) => (at < error ? (error - at) * 4 : at - error)));
  const nearestFirst = lines.map((line, at) => ({ line, at, distance: distanceOf(at) }));
  nearestFirst.sort((a, b) => a.distance - b.distance);
  const room = maxBytes - (errors.length + 2) * (GAP.length + 1);
  const { length } = fitting(
    nearestFirst.map(({ line }) => line),
    room,
  );
  const kept = nearestFirst.slice(0, length).sort((a, b) => a.at - b.at);
  return kept.flatMap(({ line, at }, index) =>
    at > (kept[index - 1]?.at ?? -1) + 1 ? [GAP, shortened(line)] : [shortened(line)],
  );
}

/** The first and the last, since either may be the cause of the other. Python may name an error anything, but ends with it. */
function errorsIn(lines: string[]): number[] {
  const pattern = ERRORS.find((error) => lines.some((line) => error.test(line)));
  const isError = (at: number) => pattern?.test(lines[at] ?? '') ?? false;
  const isFirst = (at: number) => pattern !== ERRORS[0] || !/^E\b/.test(lines[at - 1] ?? '');
  const starts = [...lines.keys()].filter((at) => isError(at) && isFirst(at));
  const frame = lines.findLastIndex((line) => /^(?:E +)? {2}File ".*", line \d+/.test(line));
  const raised = frame < 0 ? -1 : lines.findIndex((line, at) => at > frame && /^(?:E {3})?[A-Za-z_][\w.]/.test(line));
  return [...new Set([starts[0] ?? -1, starts.at(-1) ?? -1, raised])].filter((at) => at >= 0);
}

/** The first lines that fit. */
export function fitting(lines: string[], maxBytes: number): string[] {
  const kept: string[] = [];
  let room = maxBytes;
  for (const line of lines) {
    room -= Buffer.byteLength(shortened(line)) + 1;
    if (room < 0) break;
    kept.push(shortened(line));
  }
  return kept;
}

export function shortened(line: string): string {
  return line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH).toWellFormed()}…` : line;
}

export function bytesOf(lines: string[]): number {
  return Buffer.byteLength(lines.join('\n'));
}
