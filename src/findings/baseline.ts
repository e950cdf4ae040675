import type { Baseline } from '../contracts/comparison.ts';
import { UsageError } from '../contracts/errors.ts';
import type { Finding } from '../contracts/findings.ts';
import type { Report } from '../contracts/report.ts';
import type { Origin } from '../contracts/snapshot.ts';
import type { Snapshot } from '../workspace/source.ts';
import { CarryOver } from './carry-over.ts';
import { baselineOf } from './compare.ts';

/** The share of a baseline's files that a checkout in another place must have, to pass for the same project. */
const MIN_SHARED_FILES = 0.25;

/** Against another folder or another project, every finding would look both new and fixed. */
export async function baselineFor(earlier: Report, { path, prefix }: Origin, source: Snapshot): Promise<Baseline> {
  const { run, target, coverage } = earlier;
  requireSameFolder(earlier, prefix);
  if (earlier.filteredBy)
    throw new UsageError(`That report of ${run} is filtered, so the other findings would look new. Use the whole one.`);
  const remaining = coverage.files.filter((file) => source.file(file.path)).length;
  if (target.path !== path && remaining < MIN_SHARED_FILES * coverage.files.length) {
    throw new UsageError(
      `Run ${run} is of ${target.path}, and only ${remaining} of its ${coverage.files.length} files are in ${path}. ` +
        'Compare runs of the same project.',
    );
  }
  const carryOver = new CarryOver(source);
  const findings: Finding[] = [];
  for (const finding of earlier.findings) findings.push(await carryOver.finding(finding));
  return baselineOf({ ...earlier, findings }, source);
}

export function requireSameFolder({ run, target, runs }: Report, prefix: string): void {
  if (runs) throw ofCampaign(run, runs);
  if (target.prefix === prefix) return;
  throw new UsageError(
    `Run ${run} covers ${target.prefix || 'the whole repository'}, not ${prefix || 'the whole repository'}. ` +
      'Compare runs of the same folder; --include narrows a run without changing its paths.',
  );
}

export function ofCampaign(run: string, runs: NonNullable<Report['runs']>): UsageError {
  const example = runs.find((each) => each.run)?.run ?? `${run}.NAME`;
  return new UsageError(`Run ${run} is a campaign. Name the run of one of its repositories, such as ${example}.`);
}
