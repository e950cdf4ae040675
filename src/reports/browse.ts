// Filters and pages of a report.

import type { FileFilter, FindingFilter, FindingLine, Page, Paging, Region } from '../contracts/browsing.ts';
import { compareText, groupBy } from '../contracts/collections.ts';
import type { DroppedFinding, Finding } from '../contracts/findings.ts';
import type { FileCoverage, Report } from '../contracts/report.ts';
import { filesByStatus, isGap, placeOf } from './wording.ts';

/** The map goes as deep into the tree as it can with this many regions. */
export const MAX_REGIONS = 60;
const MAX_OUTPUT_CHARS = 20_000;

/** An offset past the end gives the last page. */
export function pageOf<T>(items: readonly T[], { offset: asked = 0, limit }: Paging): Page<T> {
  const offset = asked < items.length ? asked : Math.max(0, Math.ceil(items.length / limit) - 1) * limit;
  return { total: items.length, offset, limit, items: items.slice(offset, offset + limit) };
}

/** Whether a text has each word of the search, in any case. */
export function searchFor(search = ''): (text: string) => boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}

/** What a user's workflow returned, as text. */
export function outputOf({ output, summary, run }: Report): string | undefined {
  if (output === summary) return undefined;
  const text = typeof output === 'string' ? output : JSON.stringify(output ?? undefined, null, 2);
  if (!text || text.length <= MAX_OUTPUT_CHARS) return text;
  return `${text.slice(0, MAX_OUTPUT_CHARS).toWellFormed()}\n… The rest is in \`muster report ${run} --json\`.`;
}

export function browseFindings(report: Report, filter: FindingFilter): Page<FindingLine> {
  const page = pageOf(filterFindings(report, filter), filter);
  return { ...page, items: page.items.map(findingLine) };
}

export function filterFindings(report: Report, filter: Omit<FindingFilter, keyof Paging>): Finding[] {
  const { severity, standing, check, owner, text } = filter;
  const matches = searchFor(text);
  const pool: Finding[] =
    standing === 'dropped' ? report.dropped : report.findings.filter(({ status }) => !standing || status === standing);
  return pool.filter(
    (finding) =>
      (!severity || finding.severity === severity) &&
      (!check || finding.check === check) &&
      (!owner || isOwnedBy(finding, owner)) &&
      matches([finding.id, finding.title, finding.check, ...finding.evidence.map(placeOf)].join(' ')),
  );
}

/** A name counts with or without its @, in any case. */
export function isOwnedBy({ owners = [] }: Pick<Finding, 'owners'>, owner: string): boolean {
  const plain = (name: string) => name.replace(/^@/, '').toLowerCase();
  return owners.map(plain).includes(plain(owner));
}

export function findingLine(finding: Finding | DroppedFinding): FindingLine {
  const { id, check, severity, title, fate, owners, status, evidence } = finding;
  const standing = 'by' in finding ? 'dropped' : status;
  return { id, check, severity, title, fate, owners, standing, place: evidence[0] ? placeOf(evidence[0]) : '' };
}

/** Gaps first. */
export function browseFiles(report: Report, filter: FileFilter): Page<FileCoverage> {
  const matches = searchFor(filter.text);
  const files = filesIn(report, filter).filter(
    ({ path, status }) => status === (filter.status ?? status) && matches(path),
  );
  return pageOf(
    filesByStatus({ coverage: { files } }).flatMap(([, group]) => group),
    filter,
  );
}

export function filesIn({ coverage }: Report, { folder, flat }: Pick<FileFilter, 'folder' | 'flat'>): FileCoverage[] {
  return coverage.files.filter(({ path }) => path.startsWith(folder) && !(flat && path.includes('/', folder.length)));
}

/** The regions under a folder, those with the most gaps first. There may be more than fit on the map. */
export function mapCoverage(report: Report, folder: string): Region[] {
  const files = filesIn(report, { folder });
  const cutAt = (depth: number) => groupBy(files, ({ path }) => folder + foldersOf(path.slice(folder.length), depth));
  let groups = cutAt(1);
  for (let depth = 2; [...groups].some(([name, group]) => hasSubfolders(name, group)); depth++) {
    const finer = cutAt(depth);
    if (finer.size > MAX_REGIONS) break;
    groups = finer;
  }
  const names = [...groups.keys()].sort();
  const parents = new Set(names.filter((name, index) => names[index + 1]?.startsWith(name)));
  return [...groups]
    .map(([name, group]) => regionOf(name, group, !parents.has(name)))
    .sort((a, b) => b.gaps - a.gaps || compareText(a.folder, b.folder));
}

export function regionOf(folder: string, files: FileCoverage[], isWhole = true): Region {
  return {
    folder,
    isWhole,
    files: files.length,
    gaps: files.filter(({ status }) => isGap(status)).length,
    counts: filesByStatus({ coverage: { files } }).map(([status, group]) => [status, group.length]),
  };
}

function foldersOf(path: string, depth: number): string {
  const names = path.split('/').slice(0, -1).slice(0, depth);
  return names.map((name) => `${name}/`).join('');
}

function hasSubfolders(folder: string, files: FileCoverage[]): boolean {
  return files.some(({ path }) => path.includes('/', folder.length));
}
