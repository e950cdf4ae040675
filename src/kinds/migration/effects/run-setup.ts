import type { Review } from '../../../contracts/actions.ts';
import { UsageError } from '../../../contracts/errors.ts';
import { confinesSetup } from '../../../contracts/manifest.ts';
import type { Ref } from '../../../contracts/snapshot.ts';
import type { Effect } from '../../../effects/effect.ts';

export interface SetupArgs {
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
