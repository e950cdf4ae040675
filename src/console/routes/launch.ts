import { Hono } from 'hono';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { launchInBackground } from '../../client/control/background.ts';
import { Session } from '../../client/session.ts';
import { countBy } from '../../contracts/collections.ts';
import { UsageError } from '../../contracts/errors.ts';
import { kindNamed } from '../../kinds/kind.ts';
import { estimate } from '../../launch/estimate.ts';
import { type Launch, prepareLaunch } from '../../launch/launch.ts';
import { type LaunchOptions, launchOptions } from '../../launch/options.ts';
import { listPlaybooks } from '../../launch/playbooks.ts';
import { warnOfBudget } from '../../reports/estimate.ts';
import type { Draft, LaunchChoices } from '../api.ts';
import { bodyOf, queryOf, small, Text, TypedPath, withProjectDismissals } from '../input.ts';

/** Well within the day for which `muster gc` spares a snapshot that no run has. */
const DRAFT_MS = 3_600_000;

const fields = <Schema extends z.ZodType>(names: string, schema: Schema) =>
  Object.fromEntries(names.split(' ').map((name) => [name, schema.optional()]));

/** The options that the page may give. Outward actions, the user's own code and waiving the sandbox take the command line. */
const Form = {
  ...z.object(launchOptions).omit({ allow: true, tools: true, failOn: true }).shape,
  ...fields('path file playbook dismissals baseline from', TypedPath),
  ...fields('alerts', z.array(TypedPath)),
  // The kind checks these.
  ...fields('goal depth since test setup finding branch split reviewPlan reviewPilot question mode panel', z.unknown()),
  kind: z.enum(['audit', 'migration', 'campaign', 'question']),
  projectDismissals: z.boolean().optional(),
};

/** A launch takes two steps, so that what is launched is what was estimated. */
export function launchRoutes(session: Session): Hono {
  const drafts = new LRUCache<string, Launch>({ max: 20, ttl: DRAFT_MS });
  return new Hono()
    .get('/playbooks', async (context) =>
      context.json({ folder: process.cwd(), playbooks: await listPlaybooks(session) } satisfies LaunchChoices),
    )
    .get('/suggestions', async (context) => {
      const { kind, path } = queryOf(context, { kind: Text, path: TypedPath.default('.') });
      // A path that is half typed names nothing yet.
      const suggested = await kindNamed(session, kind)
        .launch.suggest?.(path)
        .catch(() => []);
      return context.json(suggested ?? []);
    })
    .post('/drafts', small, async (context) => {
      const { kind, ...form } = await bodyOf(context, Form);
      const { launch, draft } = await draftOf(session, kind, withProjectDismissals(form.path ?? '.', form));
      drafts.set(draft.draft, launch);
      return context.json(draft);
    })
    .post('/drafts/:draft/launch', async (context) => {
      const launch = drafts.get(context.req.param('draft'));
      if (!launch) throw new UsageError('This estimate has expired. Estimate again, and then launch.');
      await launchInBackground(session, launch);
      return context.json({ run: launch.manifest.run });
    });
}

async function draftOf({ env }: Session, kind: string, options: LaunchOptions) {
  const notices: string[] = [];
  const session = await Session.open({ env, notify: (line) => notices.push(line) });
  const launch = await prepareLaunch(session, kindNamed(session, kind).launch, options);
  const { nonce, request, memory, models, limits } = launch.manifest;
  const { units, excluded, changes: _, ...figures } = await estimate(session, launch.manifest);
  const draft: Draft = {
    ...figures,
    draft: nonce,
    path: request.path,
    units: units.length,
    excluded: countBy(excluded, ({ reason }) => reason),
    notices: [...(models ? warnOfBudget(figures, limits.budget) : []), ...notices, ...(figures.notices ?? [])],
    dismissals: memory && {
      file: request.dismissals ?? '',
      holding: memory.dismissals.length,
      lapsed: memory.lapsed.length + (memory.expired?.length ?? 0),
    },
  };
  return { launch, draft };
}
