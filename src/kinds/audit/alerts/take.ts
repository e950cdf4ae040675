// Holds each alert against the snapshot, once, at launch.
import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { oneLine } from '../../../agents/prompt.ts';
import { uniqueBy } from '../../../contracts/collections.ts';
import type { Evidence, Finding } from '../../../contracts/findings.ts';
import type { Manifest } from '../../../contracts/manifest.ts';
import type { Check } from '../../../contracts/playbook.ts';
import type { Alert, Report } from '../../../contracts/report.ts';
import { quoteSpan } from '../../../findings/evidence.ts';
import { identify, normalizeLine } from '../../../findings/identity.ts';
import { describeSpan, overlaps } from '../../../findings/spans.ts';
import { planScope } from '../../../plan/scope.ts';
import { Repository } from '../../../workspace/git/repository.ts';
import { changedFrom } from '../../../workspace/git/since.ts';
import { locateTarget } from '../../../workspace/git/target.ts';
import { maskSecrets } from '../../../workspace/secrets/masking.ts';
import type { Snapshot } from '../../../workspace/source.ts';
import { decodeText, splitLines } from '../../../workspace/text.ts';
import { pathFinder } from './paths.ts';
import type { Place, RawAlert, ScannerRun } from './read.ts';

const MAX_STEPS = 8;
const MAX_MESSAGE_CHARS = 2000;

/** It has either the candidate that a verifier is to judge, or why there is none. */
type TakenAlert = Omit<Alert, 'outcome' | 'reason' | 'finding'> & { candidate?: Finding; problem?: string };

export interface TakenAlerts {
  alerts: TakenAlert[];
  /** The scanners that say that they did not finish. */
  failedTools: string[];
  scanners: NonNullable<Report['scanners']>;
}

/** The snapshot, as one run of a scanner names and saw its files. */
interface ScannedFiles {
  snapshot: Snapshot;
  files: FileReader;
  pathOf(uri: string): string;
  /** Since the scanned commit. */
  changed: Set<string>;
  /** By path: why it is out of scope. */
  leftOut: Map<string, string>;
}

/** A check for each rule that has an alert. */
export function checksFor(runs: ScannerRun[]): Check[] {
  return uniqueBy(
    runs.flatMap(({ alerts }) => alerts),
    ({ rule }) => rule.id,
  ).map(({ rule, severity, cwe }) => ({ ...rule, severity, cwe, scope: 'file', rules: [] }));
}

export async function takeAlerts(
  runs: ScannerRun[],
  manifest: Manifest,
  snapshot: Snapshot,
  maskKey: string,
): Promise<TakenAlerts> {
  const { folder, origin } = await locateTarget(manifest.request.path);
  const target = { folder, prefix: origin.prefix, has: (path: string) => snapshot.file(path) !== undefined };
  const { excluded } = planScope(snapshot.files, manifest.request);
  const leftOut = new Map(
    excluded.flatMap(({ path, cause, reason }) => (cause === 'by default' ? [] : [[path, reason]])),
  );
  const alerts: TakenAlert[] = [];
  for (const run of runs) {
    const uris = run.alerts.flatMap(({ place }) => place?.uri ?? []);
    const pathOf = pathFinder(uris, target);
    const changed = await changedSinceScan(manifest, run.revision);
    const scanned = { snapshot, files: new FileReader(snapshot, maskKey), pathOf, changed, leftOut };
    for (const alert of run.alerts) alerts.push(await takeAlert(alert, run, scanned));
  }
  const scanners = uniqueBy(
    runs.map(({ tool, category }) => ({ tool, category })),
    (each) => JSON.stringify(each),
  );
  return {
    alerts,
    scanners,
    failedTools: [...new Set(runs.flatMap(({ tool, hasFailed }) => (hasFailed ? tool : [])))],
  };
}

async function takeAlert(alert: RawAlert, { tool, category }: ScannerRun, scanned: ScannedFiles): Promise<TakenAlert> {
  const { snapshot, files, pathOf } = scanned;
  const { rule, place, severity, cwe } = alert;
  const path = place ? pathOf(place.uri) : '';
  const problem = place ? await problemWith(place, scanned) : 'it names no file';
  const message = oneLine(await files.masked(alert.message, path), MAX_MESSAGE_CHARS);
  const common = {
    tool,
    rule: rule.id,
    path: path.slice(0, 1000),
    line: place?.startLine,
    message,
    severity,
    cwe,
    scanner: { ...alert.scanner, category },
  };
  if (problem || !place) return { ...common, problem };
  const steps = await quoteFlow(alert.flow, scanned);
  const anchor = await quoteAt(snapshot, path, place);
  return { ...common, candidate: await candidateOf(snapshot, tool, { ...alert, message }, anchor, steps) };
}

async function problemWith(place: Place, { snapshot, files, pathOf, changed, leftOut }: ScannedFiles) {
  const path = pathOf(place.uri);
  if (/^(?:\.\.)?\//.test(path)) return 'its file is outside the folder that was audited';
  if (!snapshot.file(path)) return 'its file is gone, or git ignores it';
  if (leftOut.has(path)) return `its file is left out (${leftOut.get(path)})`;
  if (changed.has(path) || !fits(place, await files.read(path))) return 'its file has changed since the scan';
  return undefined;
}

/** Of a long flow, the first step and the last ones. */
async function quoteFlow(flow: Place[], scanned: ScannedFiles): Promise<Evidence[]> {
  const steps = flow.length > MAX_STEPS ? [...flow.slice(0, 1), ...flow.slice(1 - MAX_STEPS)] : flow;
  const quotes: Evidence[] = [];
  for (const step of steps) {
    if (await problemWith(step, scanned)) continue;
    const quote = await quoteAt(scanned.snapshot, scanned.pathOf(step.uri), step);
    quotes.push(step === flow[0] ? { ...quote, role: 'source' } : quote);
  }
  return quotes;
}

async function candidateOf(
  snapshot: Snapshot,
  tool: string,
  alert: RawAlert,
  anchor: Evidence,
  steps: Evidence[],
): Promise<Finding> {
  const { rule, message, severity, cwe, place } = alert;
  const [title = message] = message.split(/(?<=[.!?]) (?=[A-Z])/, 1);
  const whole = place?.startLine ? '' : 'The alert is about the whole file.';
  return {
    ...(await identify(snapshot, rule.id, anchor)),
    check: rule.id,
    severity,
    title: oneLine(title, 200),
    explanation: `${title.length > 200 ? message : message.slice(title.length)} ${whole}`.trim(),
    status: 'candidate',
    evidence: uniqueBy([anchor, ...steps.filter((step) => !overlaps(step, anchor))], describeSpan),
    absences: [],
    sources: [`rule:${tool}/${rule.id}`],
    cwe,
  };
}

/** With no region, the first line that holds anything. */
async function quoteAt(snapshot: Snapshot, path: string, place: Place): Promise<Evidence> {
  const { lines } = await snapshot.read(path);
  const { startLine = Math.max(1, 1 + lines.findIndex((line) => line.trim() !== '')), endLine = startLine } = place;
  return quoteSpan(snapshot, { path, startLine, endLine: Math.max(startLine, endLine) });
}

/** Whether the file is as far as can be told the one that was scanned. A snippet may be less or more than its region. */
function fits({ startLine: line = 1, seen, sha256 }: Place, file: RealFile): boolean {
  const { startLine = 1, endLine = startLine, text: snippet = '' } = seen;
  if (sha256 && !file.hashes.includes(sha256.toLowerCase())) return false;
  const wanted = normalizeLine(snippet);
  const last = Math.max(endLine, startLine + snippet.trimEnd().split('\n').length - 1);
  const own = normalizeLine(file.lines.slice(startLine - 1, last).join(''));
  return line <= file.lines.length && own.includes(wanted);
}

/** The files that differ from the scanned commit, where the repository has it. */
async function changedSinceScan({ request, snapshot: { origin } }: Manifest, revision = ''): Promise<Set<string>> {
  const commit =
    origin.repository &&
    /^[0-9a-f]{7,64}$/.test(revision) &&
    (await new Repository(origin.repository).resolve(revision));
  return new Set(commit ? await changedFrom(request.path, commit) : []);
}

interface RealFile {
  lines: string[];
  /** Of its bytes, and of its text with either kind of line end. */
  hashes: string[];
  secrets: { value: string; placeholder: string }[];
}

/** Files as the scanner saw them: unmasked. Nothing of them may be stored. */
class FileReader {
  private readonly recent = new LRUCache<string, Promise<RealFile>>({
    max: 200,
    memoMethod: (path) => this.load(path),
  });

  constructor(
    private readonly snapshot: Snapshot,
    private readonly maskKey: string,
  ) {}

  read(path: string): Promise<RealFile> {
    return this.recent.memo(path);
  }

  /** A scanner's message may repeat the secret that it has found. */
  async masked(text: string, path: string): Promise<string> {
    const file = this.snapshot.file(path);
    const { secrets = [] } = file && !file.unreadable ? await this.read(path) : {};
    return maskSecrets(
      secrets.reduce((rest, { value, placeholder }) => rest.replaceAll(value, placeholder), text),
      this.maskKey,
    ).text;
  }

  private async load(path: string): Promise<RealFile> {
    const bytes = await this.snapshot.bytes(path);
    const text = decodeText(bytes)?.text ?? '';
    const forms = [bytes, ...['\n', '\r\n'].map((end) => text.replace(/\r?\n/g, end))];
    return {
      lines: splitLines(text),
      hashes: forms.map((form) => createHash('sha256').update(form).digest('hex')),
      secrets: maskSecrets(text, this.maskKey, path).secrets.sort((a, b) => b.value.length - a.value.length),
    };
  }
}
