import { z } from 'zod';
import { runContextOf } from '../../agents/run-context.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import type { Ref } from '../../contracts/snapshot.ts';
import { requireScope } from '../../launch/request.ts';
import { putArtifact, putJsonArtifact } from '../../store/artifacts.ts';
import { requireShell } from '../../workspace/commands/shell.ts';
import { readCodeowners } from '../../workspace/owners.ts';
import { withSource } from '../../workspace/snapshot/bundled.ts';
import { takeSnapshot } from '../../workspace/snapshot/take.ts';
import type { KindLaunch, LaunchContext } from '../kind.ts';
import { inspectCheckout } from './checkout.ts';
import { estimateMigration } from './estimate.ts';
import { renameIn } from './plan/renaming.ts';
import { firstPlan } from './plan/units.ts';
import { migrationOf } from './playbook.ts';
import { type MigrationOptions, migrationRequest, requestFromAudit, toolchainsAt } from './request.ts';

const [Text, Flag] = [z.string().optional(), z.boolean().optional()];

export const migrationLaunch: KindLaunch<MigrationOptions> = {
  options: {
    playbook: Text,
    goal: Text,
    test: Text,
    setup: Text,
    from: Text,
    finding: z.array(z.string()).optional(),
    branch: Text,
    split: z.enum(['owners', 'folders']).optional(),
    reviewPlan: Flag,
    reviewPilot: Flag,
    untilMerged: Flag,
    sandbox: Flag,
  },

  suggest: async (path) => (await toolchainsAt(path)).map(({ setup, test }) => ({ setup, test })),

  async request(context, options) {
    requireShell();
    const { from } = options;
    return from === undefined ? migrationRequest(context, options) : requestFromAudit(context, from, options);
  },

  async freeze(context, { request, models }, parent) {
    const checkout = await inspectCheckout(context, request, models, parent);
    return {
      checkout,
      snapshot: parent?.snapshot ?? (await takeSnapshot(context, request.path, { committedOnly: true })),
    };
  },

  async prepare(context, manifest) {
    const scope = await requireScope(context, manifest);
    const plan = await withSource(context, manifest, (snapshot) =>
      firstPlan(runContextOf(manifest, context, snapshot), scope),
    );
    return { plan: await putJsonArtifact(context.store, plan), codeowners: await codeownersFor(context, manifest) };
  },

  checkWithoutModel(request, remedy) {
    const { rewrites, rename, prepare, finish, planned, goal } = migrationOf({ request });
    if (rewrites.length + rename.length > 0 || prepare?.run || finish?.run || (planned && renameIn(goal))) return;
    throw new UsageError(
      `This migration has no rewrites or renames, so it needs a model. ${remedy}. --dry-run shows the plan without one.`,
    );
  },

  estimate: estimateMigration,
};

async function codeownersFor(
  { store }: LaunchContext,
  { request, snapshot: { origin } }: Manifest,
): Promise<Ref | undefined> {
  if (request.split !== 'owners') return undefined;
  const text = await readCodeowners(origin.repository ?? '', origin.commit ?? '');
  if (text !== undefined) return putArtifact(store, text);
  throw new UsageError(`${origin.repository} has no CODEOWNERS at HEAD. Commit one, or use --split folders.`);
}
