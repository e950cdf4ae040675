// From another scanner's SARIF files to alerts, whose paths are still the scanner's.
import { readFile, stat } from 'node:fs/promises';
import { oneLine } from '../../../agents/prompt.ts';
import { sum } from '../../../contracts/collections.ts';
import { messageOf, UsageError } from '../../../contracts/errors.ts';
import type { Severity } from '../../../contracts/findings.ts';
import { isRecord } from '../../../contracts/protocol/fields.ts';
import type { ScannerFields } from '../../../contracts/report.ts';
import { conflictIn, decodeText } from '../../../workspace/text.ts';
import {
  type SarifArtifactLocation,
  type SarifLocation,
  SarifLog,
  type SarifResult,
  type SarifRule,
  type SarifRun,
} from './sarif-schema.ts';

const MAX_FILE_BYTES = 100 * 1024 ** 2;
const MAX_ALERTS = 20_000;
const MAX_BASE_DEPTH = 10;
const MAX_MESSAGE_CHARS = 20_000;

const BY_LEVEL: Record<string, Severity> = { error: 'high', warning: 'medium', note: 'low', none: 'info' };
/** The least `security-severity` of each, as GitHub has it. */
const BY_SCORE: [number, Severity][] = [
  [9, 'critical'],
  [7, 'high'],
  [4, 'medium'],
  [0.1, 'low'],
];

/** One run of one scanner. */
export interface ScannerRun {
  tool: string;
  category?: string;
  hasFailed: boolean;
  /** The commit that was scanned. */
  revision?: string;
  alerts: RawAlert[];
}

export interface RawAlert {
  rule: { id: string; description: string };
  message: string;
  severity: Severity;
  cwe?: number;
  place?: Place;
  /** From where the input enters to the alert's own place. */
  flow: Place[];
  scanner: ScannerFields;
}

export interface Place {
  uri: string;
  startLine?: number;
  endLine?: number;
  /** What the scanner saw at or around it. */
  seen: { startLine?: number; endLine?: number; text?: string };
  sha256?: string;
}

export async function readAlertFiles(files: string[]): Promise<ScannerRun[]> {
  const runs: SarifRun[] = [];
  for (const file of new Set(files)) {
    runs.push(...(await readSarif(file)));
    if (sum(runs, ({ results }) => results.length) > MAX_ALERTS)
      throw new UsageError(
        `With ${file} there are over 20,000 alerts, which is the limit. Scan with fewer rules, or one folder at a time.`,
      );
  }
  return runs.map((run) => ({
    tool: oneLine(run.tool.driver.name ?? 'scanner', 100),
    category: run.automationDetails?.id?.slice(0, 500),
    hasFailed: run.invocations?.some(({ executionSuccessful }) => executionSuccessful === false) ?? false,
    revision: run.versionControlProvenance?.[0]?.revisionId,
    alerts: run.results.filter(isAlert).map(alertReader(run)),
  }));
}

async function readSarif(file: string): Promise<SarifRun[]> {
  const refuse = (
    cause: string,
    next = 'Have the scanner write SARIF 2.1.0, as with `semgrep --sarif` or `bandit -f sarif`.',
  ) => new UsageError(`${file} ${cause}. ${next}`);
  const unreadable = (error: NodeJS.ErrnoException) =>
    Promise.reject(refuse(`cannot be read (${error.code})`, 'Check the path.'));
  const stats = await stat(file).catch(unreadable);
  if (!stats.isFile()) throw refuse('is not a file', 'Give --alerts once for each SARIF file.');
  if (stats.size > MAX_FILE_BYTES) throw refuse('is over the limit of 100 MB', 'Scan one folder at a time.');
  const text = decodeText(await readFile(file).catch(unreadable))?.text;
  let json: unknown;
  try {
    json = JSON.parse(text ?? '');
  } catch (error) {
    const conflict = conflictIn(file, text ?? '');
    if (conflict) throw new UsageError(`${conflict}.`);
    const cause = text?.trim() ? oneLine(messageOf(error), 200) : `it is ${text === undefined ? 'binary' : 'empty'}`;
    throw refuse(`is not SARIF, since it is not whole JSON (${cause})`);
  }
  if (!isRecord(json) || !Array.isArray(json.runs)) throw refuse('is JSON but not SARIF: it has no list of "runs"');
  if (typeof json.version === 'string' && !json.version.startsWith('2.1'))
    throw refuse(`is SARIF ${oneLine(json.version, 20)}`);
  const { data, error } = SarifLog.safeParse(json);
  if (data) return data.runs;
  const [issue] = error.issues;
  throw refuse(`is not valid SARIF at ${issue?.path.join('.')}: ${issue?.message}`);
}

/** A result may also say that a rule holds, or that an alert has gone. */
function isAlert({ kind, baselineState }: SarifResult): boolean {
  return kind !== 'pass' && kind !== 'notApplicable' && baselineState !== 'absent';
}

function alertReader(run: SarifRun): (result: SarifResult) => RawAlert {
  const { driver, extensions = [] } = run.tool;
  const rules = new Map([...extensions, driver].flatMap((each) => each.rules ?? []).map((rule) => [rule.id, rule]));
  const hashes = new Map(run.artifacts?.map(({ location, hashes }) => [uriOf(run, location), hashes?.['sha-256']]));
  const placeOf = ({
    physicalLocation: { artifactLocation, region, contextRegion } = {},
  }: SarifLocation = {}): Place[] => {
    const uri = uriOf(run, artifactLocation);
    // In a statement of many lines, Bandit gives the region another line's snippet.
    const { snippet, ...lines } =
      (contextRegion?.snippet?.text && contextRegion.startLine ? contextRegion : region) ?? {};
    const { startLine, endLine } = region ?? {};
    return uri ? [{ uri, startLine, endLine, seen: { ...lines, text: snippet?.text }, sha256: hashes.get(uri) }] : [];
  };
  return (result) => {
    const { toolComponent, index = result.ruleIndex, id: named = result.ruleId } = result.rule ?? {};
    const component = extensions[toolComponent?.index ?? -1] ?? driver;
    const rule: SarifRule = rules.get(named ?? '') ?? component.rules?.[index ?? -1] ?? {};
    const id = oneLine(named ?? rule.id ?? 'unnamed', 500);
    const level =
      [result.level, rule.defaultConfiguration?.level].find((each) => each && Object.hasOwn(BY_LEVEL, each)) ??
      'warning';
    const score = Number(result.properties?.['security-severity'] ?? rule.properties?.['security-severity']);
    const [, cwe] = /\bcwe[-/]0*(\d{1,5})\b/i.exec(JSON.stringify([result.properties, rule.properties])) ?? [];
    const message = messageIn(result, rule) || id;
    const { endLine, startColumn, endColumn } = result.locations?.[0]?.physicalLocation?.region ?? {};
    const isSuppressed = result.suppressions?.some(({ status = 'accepted' }) => status === 'accepted');
    return {
      rule: {
        id,
        description: oneLine(rule.fullDescription?.text ?? rule.shortDescription?.text ?? rule.name ?? id, 1000),
      },
      message,
      severity: BY_SCORE.find(([least]) => score >= least)?.[1] ?? BY_LEVEL[level] ?? 'medium',
      cwe: cwe ? Number(cwe) : undefined,
      place: placeOf(result.locations?.[0])[0],
      flow: result.codeFlows?.[0]?.threadFlows[0]?.locations.flatMap(({ location }) => placeOf(location)) ?? [],
      scanner: {
        level,
        region: { endLine, startColumn, endColumn },
        helpUri: rule.helpUri?.slice(0, 2000),
        fingerprints: result.fingerprints,
        partialFingerprints: result.partialFingerprints,
        ...(isSuppressed && { isSuppressed }),
      },
    };
  };
}

function messageIn({ message = {} }: SarifResult, { messageStrings }: SarifRule): string {
  const text = message.text ?? message.markdown ?? messageStrings?.[message.id ?? '']?.text ?? '';
  return text
    .slice(0, MAX_MESSAGE_CHARS)
    .replace(/\{(\d+)\}/g, (whole, nth) => message.arguments?.[nth] ?? whole)
    .replace(/\[([^[\]]+)\]\(\d+\)/g, '$1')
    .trim();
}

/** With the bases that the run defines put before it. One that it does not define is the project's root. */
function uriOf(run: SarifRun, given: SarifArtifactLocation = {}): string | undefined {
  let { uri, uriBaseId } = given.uri === undefined ? (run.artifacts?.[given.index ?? -1]?.location ?? {}) : given;
  for (let depth = 0; uri && uriBaseId && depth < MAX_BASE_DEPTH && !/^(?:[a-z]+:|[/\\])/i.test(uri); depth++) {
    const base: SarifArtifactLocation = run.originalUriBaseIds?.[uriBaseId] ?? {};
    [uri, uriBaseId] = [base.uri ? `${base.uri.replace(/[/\\]$/, '')}/${uri}` : uri, base.uriBaseId];
  }
  return uri;
}
