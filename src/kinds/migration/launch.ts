import { z } from 'zod';
import { preambleOf } from '../../agents/conversation.ts';
import { sum } from '../../contracts/collections.ts';
import { UsageError } from '../../contracts/errors.ts';
import { estimateTokens } from '../../contracts/tokens.ts';
import { requireScope } from '../../launch/request.ts';
import { tokensOf } from '../../plan/units.ts';
import { getJsonArtifact } from '../../store/artifacts.ts';
import { withSource } from '../../workspace/snapshot/bundled.ts';
import { takeSnapshot } from '../../workspace/snapshot/take.ts';
import type { KindLaunch } from '../kind.ts';
import { inspectCheckout } from './checkout.ts';
import { storePlan, UNSELECTED } from './plan/units.ts';
import { migrationOf } from './playbook.ts';
import { type MigrationOptions, migrationRequest, requestFromAudit } from './request.ts';

const [Text, Flag] = [z.string().optional(), z.boolean().optional()];

export const migrationLaunch: KindLaunch<MigrationOptions> = {
  options: {
    playbook: Text,
    goal: Text,
    test: Text,
    setup: Text,
    from: Text,
    branch: Text,
    reviewPilot: Flag,
    sandbox: Flag,
  },

  request: (context, options) =>
    options.from === undefined ? migrationRequest(context, options) : requestFromAudit(context, options.from, options),

  async freeze(context, { request, models }, parent) {
    const checkout = await inspectCheckout(context, request, models, parent);
    return {
      checkout,
      snapshot: parent?.snapshot ?? (await takeSnapshot(context, request.path, { committedOnly: true })),
    };
  },

  async prepare(context, manifest) {
    const scope = await requireScope(context, manifest);
    const { store } = context;
    return { plan: await withSource(context, manifest, (source) => storePlan({ manifest, source, store }, scope)) };
  },

  checkWithoutModel(request, remedy) {
    const { rewrites, rename, prepare, finish } = migrationOf({ request });
    if (rewrites.length + rename.length > 0 || prepare?.run || finish?.run) return;
    throw new UsageError(`This migration has no rewrites or renames, so it needs a model. ${remedy}.`);
  },

  async estimate(context, scope) {
    const { manifest, source, store } = context;
    const plan = await getJsonArtifact<{ units: string[][] }>(
      store,
      manifest.plan ?? (await storePlan(context, scope)),
    );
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
        planned.has(path) ? [] : { path, status: 'excluded', reason: UNSELECTED },
      ),
      requestTokens: units.map(({ tokens }) => preamble + tokens),
      // Rules may do all of it.
      least: [{ capability: 'edit', count: 0, outputTokens: 0 }],
      most: [{ capability: 'edit', count: 6, outputTokens: 1500 }],
    };
  },
};
