import type { Changes } from '../../../contracts/changes.ts';
import type { Fix } from '../../../contracts/report.ts';
import { describeSpan } from '../../../findings/spans.ts';
import { outcomeOfFix } from '../../../reports/outcomes.ts';
import { capitalize } from '../../../reports/text.ts';
import { applyDelta, filterDelta } from '../../../workspace/editing/delta.ts';
import { changesBetween } from '../../../workspace/editing/merge.ts';
import { commitMessage } from '../result/commits.ts';
import type { Layer, MigrationPlanning } from '../stack.ts';
import type { FixerTask } from './types.ts';

/** One commit for each finding, with its test, among those of the stages. `paths` are all that the branch changes. */
export async function fixCommits({ stack, workspace, store }: MigrationPlanning, fixes: Fix[], paths: Set<string>) {
  const commits: { message: string; changes: Changes }[] = [];
  let tree = await workspace.draft(stack.untouched);
  for (const layer of stack.result.layers) {
    const edits = filterDelta(layer.edits, (path) => paths.has(path));
    const next = await workspace.draft(applyDelta(tree.changes, edits));
    const changes = await changesBetween(store, tree, next);
    if (Object.keys(changes).length > 0) commits.push({ message: messageOf(layer, fixes), changes });
    tree = next;
  }
  return commits;
}

function messageOf({ task, result }: Layer, fixes: Fix[]): string {
  const { finding } = task as Partial<FixerTask>;
  const fix = fixes.find((each) => each.finding === finding?.id);
  if (!finding || !fix) return commitMessage(`${capitalize(task.stage)} the shared files`, result.summary);
  const { word, reason } = outcomeOfFix(fix);
  const facts = [
    finding.severity,
    finding.cwe && `CWE-${finding.cwe}`,
    ...finding.evidence.slice(0, 1).map(describeSpan),
  ];
  return commitMessage(
    `Fix ${finding.id}: ${finding.title}`,
    [
      `${finding.title} (${facts.filter(Boolean).join(', ')})`,
      `Edited by a model, which says:\n${result.summary}`,
      `${capitalize(word)}. ${reason}`,
    ].join('\n\n'),
  );
}
