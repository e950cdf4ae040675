import type { Planning } from '../../agents/planning/assign.ts';
import type { Finding } from '../../contracts/findings.ts';
import { checksOf, type Manifest } from '../../contracts/manifest.ts';
import type { Check } from '../../contracts/playbook.ts';
import { mergeByCause } from '../../findings/causes.ts';
import { quoteSpan } from '../../findings/evidence.ts';
import { identify } from '../../findings/identity.ts';
import { mergeFindings } from '../../findings/merge.ts';
import type { RunRecord } from '../../record/record.ts';
import { getJsonArtifact } from '../../store/artifacts.ts';
import { runKey } from '../../store/runs.ts';
import { checksummed, getJson, unlessDamaged } from '../../store/store.ts';
import { runRules } from '../../workspace/rules/rules.ts';
import type { TakenAlerts } from './alerts/take.ts';

/** What the playbook's rules found, and where they could not look. */
export interface Scan {
  candidates: Finding[];
  failures: { rule: string; path?: string; reason: string }[];
}

/** By the run's manifest. A scan never changes once it is stored. */
const scans = new WeakMap<Manifest, Scan>();

/** Undefined until the rules have run, and where their matches are lost. */
export async function readScan({ manifest, store }: Pick<RunRecord, 'manifest' | 'store'>): Promise<Scan | undefined> {
  const found = scans.get(manifest) ?? (await unlessDamaged(getJson<Scan>(store, runKey(manifest.run, 'scan.json'))));
  if (found) scans.set(manifest, found);
  return found;
}

type Scanning = Pick<Planning, 'manifest' | 'store' | 'source' | 'scope'> & { signal?: AbortSignal };

/** Runs the rules, unless their matches are stored and sound. */
export async function scanOnce(context: Scanning): Promise<Scan> {
  const known = await readScan(context);
  if (known) return known;
  const found = await scanAnew(context);
  await context.store.put(runKey(context.manifest.run, 'scan.json'), checksummed(found));
  return found;
}

/** For a run that may never be launched. Only the copy of the manifest that this returns knows the scan. */
export async function withUnstoredScan(planning: Planning): Promise<Planning> {
  const manifest = { ...planning.manifest };
  scans.set(manifest, await scanAnew(planning));
  return { ...planning, manifest };
}

async function scanAnew({ manifest, source, scope, store, signal }: Scanning): Promise<Scan> {
  if (manifest.alerts) {
    const { alerts } = await getJsonArtifact<TakenAlerts>(store, manifest.alerts);
    // Alerts of one class on one line are one candidate.
    return { candidates: mergeByCause(alerts.flatMap(({ candidate }) => candidate ?? [])), failures: [] };
  }
  const paths = scope.files.map(({ path }) => path);
  const { matches, failures } = await runRules(source, checksOf(manifest), paths, { signal });
  const candidates: Finding[] = [];
  for (const match of matches) {
    const anchor = await quoteSpan(source, match);
    candidates.push({
      ...(await identify(source, match.check, anchor)),
      check: match.check,
      severity: match.severity,
      title: match.message,
      explanation: '',
      status: 'candidate',
      evidence: [anchor],
      absences: [],
      sources: [`rule:${match.rule}`],
      cwe: match.cwe,
    });
  }
  return { candidates: mergeFindings(candidates), failures };
}

/** A check for hard-coded credentials gets the masker's matches, with or without rules of its own. */
export function hasRules({ rules, cwe }: Check): boolean {
  return rules.length > 0 || cwe === 798;
}
