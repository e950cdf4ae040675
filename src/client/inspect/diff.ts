import type { Comparison } from '../../contracts/comparison.ts';
import { baselineFor } from '../../findings/baseline.ts';
import { compare } from '../../findings/compare.ts';
import { openReport } from '../../record/open.ts';
import { reportOf } from '../../record/runs.ts';
import { withSource } from '../../workspace/snapshot/bundled.ts';
import type { Session } from '../session.ts';
import { openRun } from './open.ts';

/** `after` is a run or a bundle, since its files tell what has changed. `before` may be a report's JSON too. */
export async function diffRuns(session: Session, before: string, after: string): Promise<Comparison> {
  const earlier = await openReport(session, before);
  const later = await openRun(session, after);
  const report = await reportOf(later.session, later.manifest);
  const { origin } = later.manifest.snapshot;
  const baseline = await withSource(later.session, later.manifest, (source) => baselineFor(earlier, origin, source));
  return compare(baseline, report);
}
