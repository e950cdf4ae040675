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
import type { LaunchOptions } from '../../launch/options.ts';
import { listPlaybooks } from '../../launch/playbooks.ts';
import type { Draft, LaunchChoices } from '../api.ts';
import { bodyOf, small } from '../input.ts';

/** Well within the day for which `muster gc` spares a snapshot that no run has. */
const DRAFT_MS = 3_600_000;

/** The options that the page may give. Outward actions, the user's own code and waiving the sandbox take the command line. */
const OFFERED =
  'path playbook goal test branch since dismissals include exclude model concurrency budgetUsd budgetTokens'.split(' ');
const Form = {
  kind: z.enum(['audit', 'migration']),
  ...Object.fromEntries(OFFERED.map((name) => [name, z.unknown().optional()])),
};

/** A launch takes two steps, so that what is launched is what was estimated. */
export function launchRoutes(session: Session): Hono {
  const drafts = new LRUCache<string, Launch>({ max: 20, ttl: DRAFT_MS });
  return new Hono()
    .get('/playbooks', async (context) =>
      context.json({ folder: process.cwd(), playbooks: await listPlaybooks(session) } satisfies LaunchChoices),
    )
    .post('/drafts', small, async (context) => {
      const { launch, draft } = await draftOf(session, await bodyOf(context, Form));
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

async function draftOf({ env }: Session, { kind, ...options }: LaunchOptions & { kind: string }) {
  const notices: string[] = [];
  const session = await Session.open({ env, notify: (line) => notices.push(line) });
  const launch = await prepareLaunch(session, kindNamed(session, kind).launch, options);
  const { manifest } = launch;
  const { units, excluded, ...figures } = await estimate(session, manifest);
  const draft: Draft = {
    ...figures,
    draft: manifest.nonce,
    units: units.length,
    excluded: countBy(excluded, ({ reason }) => reason),
    notices,
  };
  return { launch, draft };
}
