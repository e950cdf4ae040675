import type { Proposal, Review } from '../../../contracts/actions.ts';
import { UsageError } from '../../../contracts/errors.ts';
import { confinesSetup } from '../../../contracts/manifest.ts';
import type { Ref } from '../../../contracts/snapshot.ts';
import type { Effect } from '../../../effects/effect.ts';
import { putJsonArtifact } from '../../../store/artifacts.ts';
import { applyDelta, deltaOf, filterDelta } from '../../../workspace/editing/delta.ts';
import { installsTheSame } from '../../../workspace/editing/package-json.ts';
import { isManifest } from '../../../workspace/editing/risks.ts';
import { migrationOf } from '../playbook.ts';
import { reviewChanges } from '../result/review.ts';
import { type MigrationPlanning, originsOf, pathsByModel } from '../stack.ts';

interface SetupArgs {
  command: string;
  /** The stored `Changes` that it runs on: the manifests that have changed, and nothing else. */
  manifests: Ref;
  review: Review;
}

/** `setup` has the network, so a manifest that a model has written is shown to a person first. */
export const runSetup: Effect<SetupArgs, Omit<SetupArgs, 'review'>> = {
  kind: 'run_setup',

  async preview({ command, manifests, review }, { manifest }) {
    const walls = confinesSetup(manifest) ? "your package managers' settings" : 'no sandbox';
    return {
      ...review,
      title: `Run ${command.includes('\n') ? 'setup' : `\`${command}\``} again, on manifests that a model has changed`,
      plan: { command, manifests },
      facts: [['Command', command], ...review.facts],
      warnings: [`It has the network and ${walls}, and runs whatever these manifests make it install.`],
    };
  },

  repeatable: true,

  async apply({ command, manifests }, { workspace, signal }) {
    const { status, digest, changes = manifests } = await workspace.setUp(manifests, signal);
    if (status !== 'passed')
      throw new UsageError(`\`${command}\` failed, so the tests keep the old dependencies:\n${digest}`);
    return { message: `Ran \`${command}\`.`, data: { manifests, changes } };
  },
};

/** After a model has changed a manifest. Only the manifests go with it: no other code of a model's runs with a network. */
export async function proposeSetup(planning: MigrationPlanning): Promise<Proposal<SetupArgs>[]> {
  const { manifest, stack, store, workspace } = planning;
  const { setup: command } = migrationOf(manifest);
  const { changes, layers } = stack.result;
  const last = layers.findLast((layer) => pathsByModel(layer).some(isManifest));
  if (!command || !last) return [];
  const manifests = applyDelta(stack.untouched, filterDelta(deltaOf(stack.untouched, changes), isManifest));
  const [before, after] = [await workspace.draft(stack.untouched), await workspace.draft(manifests)];
  if (await installsTheSame(before, after)) return [];
  const review = await reviewChanges(planning, stack.untouched, manifests, originsOf(layers, pathsByModel));
  const args = { command, manifests: await putJsonArtifact(store, manifests), review };
  // A `finish` that is done again may make the same manifests. What setup wrote for them would have to be written again.
  if (args.manifests === stack.setUpWith && !stack.hasSetUpWritten) return [];
  return [{ kind: 'run_setup', args, subject: last.task.agent }];
}
