import type { RunContext } from '../../../agents/run-context.ts';
import type { Review, ReviewedFile } from '../../../contracts/actions.ts';
import type { Changes } from '../../../contracts/changes.ts';
import { counted, sum } from '../../../contracts/collections.ts';
import { putJsonArtifact } from '../../../store/artifacts.ts';
import { maskedDiff } from '../../../workspace/editing/diff.ts';
import { risksOf } from '../../../workspace/editing/risks.ts';

const MAX_RISKS_NAMED = 20;

/** The changes as an approver reads them: the risky first, then a model's others, then what rules made. */
export async function reviewChanges(
  { store, workspace }: RunContext,
  untouched: Changes,
  changes: Changes,
  byModel: ReadonlySet<string>,
  byLearning: ReadonlySet<string> = new Set(),
): Promise<Review> {
  const diffs = await maskedDiff(await workspace.draft(untouched), await workspace.draft(changes));
  const rank = ({ risks, byRule }: ReviewedFile) => (risks.length > 0 ? 0 : 2) + Number(byRule);
  const files = diffs
    .map(
      (diff): ReviewedFile => ({
        ...diff,
        risks: risksOf(diff),
        byRule: !byModel.has(diff.path),
        ...(byLearning.has(diff.path) && !byModel.has(diff.path) && { learned: true }),
      }),
    )
    .sort((a, b) => rank(a) - rank(b));
  const risky = files.filter(({ risks }) => risks.length > 0);
  const size = `+${sum(files, ({ added }) => added)} -${sum(files, ({ removed }) => removed)}`;
  return {
    warnings: [
      ...risky.slice(0, MAX_RISKS_NAMED).map(({ path, risks }) => `${path}: ${risks.join('; ')}`),
      ...(risky.length > MAX_RISKS_NAMED ? [`${risky.length - MAX_RISKS_NAMED} more files have risky edits.`] : []),
    ],
    facts: [
      [
        'Changes',
        `${counted(files.length, 'file')}, ${size}; ${files.filter(({ byRule }) => byRule).length} made without a model`,
      ],
    ],
    diff: await putJsonArtifact(store, files),
    changes: await putJsonArtifact(store, changes),
    ...(Object.keys(untouched).length > 0 && { base: await putJsonArtifact(store, untouched) }),
  };
}
