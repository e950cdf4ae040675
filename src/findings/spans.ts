import { compareText } from '../contracts/collections.ts';
import type { Evidence, Finding } from '../contracts/findings.ts';
import type { Span } from '../contracts/snapshot.ts';

export function overlaps(a: Span, b: Span): boolean {
  return a.path === b.path && a.startLine <= b.endLine && b.startLine <= a.endLine;
}

export function contains(outer: Span, inner: Span): boolean {
  return outer.path === inner.path && outer.startLine <= inner.startLine && inner.endLine <= outer.endLine;
}

/** The same lines, in order, as few spans as possible. */
export function unite(spans: readonly Span[]): Span[] {
  const united: Span[] = [];
  for (const { path, startLine, endLine } of spans.toSorted(bySpan)) {
    const last = united.at(-1);
    if (last?.path === path && startLine <= last.endLine + 1) last.endLine = Math.max(last.endLine, endLine);
    else united.push({ path, startLine, endLine });
  }
  return united;
}

/** The lines of `span` that none of `covered` holds. */
export function subtract(span: Span, covered: readonly Span[]): Span[] {
  const left: Span[] = [];
  let startLine = span.startLine;
  for (const cover of unite(covered.filter((other) => overlaps(span, other)))) {
    if (cover.startLine > startLine) left.push({ path: span.path, startLine, endLine: cover.startLine - 1 });
    startLine = cover.endLine + 1;
  }
  return startLine > span.endLine ? left : [...left, { path: span.path, startLine, endLine: span.endLine }];
}

export function bySpan(a: Span, b: Span): number {
  return compareText(a.path, b.path) || a.startLine - b.startLine;
}

export function describeSpan({ path, startLine, endLine }: Span): string {
  return startLine === endLine ? `${path}:${startLine}` : `${path}:${startLine}-${endLine}`;
}

/** The places to change that are not among its evidence. */
export function otherSites({ evidence, sites = [] }: Pick<Finding, 'evidence' | 'sites'>): Evidence[] {
  return sites.filter((site) => !evidence.some((cited) => contains(cited, site)));
}
