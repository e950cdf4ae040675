import { UsageError } from '../contracts/errors.ts';
import type { Finding } from '../contracts/findings.ts';
import type { Span } from '../contracts/snapshot.ts';
import { shortHash } from '../store/artifacts.ts';
import type { Source } from '../workspace/source.ts';

export const FINDING_ID = /\bF-[0-9a-f]{4,}\b/g;

/**
 * Names a finding by its check, its file and the source lines that it is anchored at, never by a model's words or by
 * line numbers. Equal lines in one file are told apart by their order.
 */
export async function identify(source: Source, check: string, anchor: Span): Promise<{ id: string; lineHash: string }> {
  const { lines } = await source.read(anchor.path);
  const own = lines.slice(anchor.startLine - 1, anchor.endLine).map(normalizeLine);
  let earlier = 0;
  for (let start = 0; start < anchor.startLine - 1; start++) {
    if (own.every((line, offset) => normalizeLine(lines[start + offset] ?? '') === line)) earlier++;
  }
  const lineHash = `${shortHash(own, 16)}:${earlier + 1}`;
  return { id: findingId(check, anchor.path, lineHash), lineHash };
}

export function findingId(...parts: string[]): string {
  return `F-${shortHash(parts, 10)}`;
}

/** A line without what differs between formatters, or between stores: spacing, and the keys of masked secrets. */
export function normalizeLine(line: string): string {
  return line.replace(/(MASKED_\d+_CHARS)_[0-9a-f]+/g, '$1').replace(/\s+/g, '');
}

export function idsOf({ id, mergedIds = [] }: Pick<Finding, 'id' | 'mergedIds'>): string[] {
  return [id, ...mergedIds];
}

/** The item with this id, or the only one whose id starts so. */
export function pick<T extends { id: string; mergedIds?: string[] }>(
  items: readonly T[],
  id: string,
  what: string,
  run: string,
): T {
  const exact = items.find((item) => idsOf(item).includes(id));
  const [only, ...others] = exact ? [exact] : items.filter((item) => id !== '' && item.id.startsWith(id));
  if (!only) throw new UsageError(`Run ${run} has no ${what} "${id}". See \`muster report ${run}\`.`);
  if (others.length === 0) return only;
  const some = [only, ...others].slice(0, 5).map((item) => item.id);
  throw new UsageError(`"${id}" could mean ${some.join(' or ')}. Give more of the id.`);
}
