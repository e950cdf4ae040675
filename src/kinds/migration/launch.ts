import { z } from 'zod';
import { preambleOf } from '../../agents/conversation.ts';
import { runContextOf } from '../../agents/run-context.ts';
import type { ReviewedFile } from '../../contracts/actions.ts';
import { sum } from '../../contracts/collections.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import type { Ref } from '../../contracts/snapshot.ts';
import { estimateTokens } from '../../contracts/tokens.ts';
import { requireScope } from '../../launch/request.ts';
import { tokensOf } from '../../plan/units.ts';
import { getJsonArtifact, putArtifact, putJsonArtifact } from '../../store/artifacts.ts';
import { requireShell } from '../../workspace/commands/shell.ts';
import { readCodeowners } from '../../workspace/owners.ts';
import { withSource } from '../../workspace/snapshot/bundled.ts';
import { takeSnapshot } from '../../workspace/snapshot/take.ts';
import type { KindLaunch, LaunchContext } from '../kind.ts';
import { inspectCheckout } from './checkout.ts';
import { whyUnplanned, withFields } from './plan/plan.ts';
import { previewRules } from './plan/preview.ts';
import { renameIn } from './plan/renaming.ts';
import { firstPlan } from './plan/units.ts';
import { migrationOf } from './playbook.ts';
import { type MigrationOptions, migrationRequest, requestFromAudit } from './request.ts';
import type { Plan } from './types.ts';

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
    sandbox: Flag,
  },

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

  async estimate(context, scope) {
    const { manifest, source, store } = context;
    const plan = manifest.plan ? await getJsonArtifact<Plan>(store, manifest.plan) : await firstPlan(context, scope);
    const playbook = withFields(migrationOf(manifest), plan.fields);
    const { facts, warnings, diff = '' } = await previewRules(context, playbook, plan.units.flat());
    const hasRules = playbook.rewrites.length + playbook.rename.length > 0;
    const units = plan.units.map((files) => ({
      files,
      tokens: sum(
        files.flatMap((path) => source.file(path) ?? []),
        tokensOf,
      ),
    }));
    const preamble = estimateTokens(JSON.stringify(preambleOf({ role: 'migrator' }, context)).length);
    const planned = new Set(plan.units.flat());
    return {
      units,
      excluded: scope.files.flatMap(({ path }) =>
        planned.has(path) ? [] : { path, status: 'excluded', reason: whyUnplanned(manifest) },
      ),
      changes: await getJsonArtifact<ReviewedFile[]>(store, diff),
      notices: [
        ...(playbook.planned
          ? ["This is code's own plan, from the names in the goal. With a model, a planner starts from it."]
          : []),
        ...(plan.remarks ?? []),
        ...(hasRules ? facts.map(([label, value]) => `${label}: ${value}.`) : []),
        ...warnings,
      ],
      requestTokens: units.map(({ tokens }) => preamble + tokens),
      // Rules may do all of it.
      least: [{ capability: 'edit', count: 0, outputTokens: 0 }],
      most: [{ capability: 'edit', count: 6, outputTokens: 1500 }],
    };
  },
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
