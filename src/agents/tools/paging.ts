import { z } from 'zod';

export const Cursor = z.coerce.number().int().min(0).optional().describe('From the end of the page before');

/** How many lines from the start fit a page. At least one does, so that reading always moves on. */
export function linesThatFit(lines: readonly string[], pageBytes: number): number {
  let bytes = 0;
  const over = lines.findIndex((line) => {
    bytes += Buffer.byteLength(line) + 6;
    return bytes > pageBytes;
  });
  return over < 0 ? lines.length : Math.max(1, over);
}

/** One page of a list, which says how to get the next. `total` may be more than `lines` holds, and less than there are. */
export function page(
  lines: readonly string[],
  cursor: number,
  pageBytes: number,
  total = lines.length,
  mayBeMore = false,
): string {
  if (total === 0) return 'None.';
  if (cursor >= total) return `There are only ${total}.`;
  const rest = lines.slice(cursor);
  const end = cursor + linesThatFit(rest, pageBytes);
  const more = end < total ? [`(${total - end}${mayBeMore ? '+' : ''} more: call again with cursor ${end}.)`] : [];
  return [...lines.slice(cursor, end), ...more].join('\n');
}
