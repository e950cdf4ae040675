import { Hono } from 'hono';
import { z } from 'zod';
import { cancelNow, pauseNow, resumeInBackground } from '../../client/control/background.ts';
import { adviseBudget } from '../../client/inspect/remaining.ts';
import type { Session } from '../../client/session.ts';
import { limitOptions } from '../../launch/options.ts';
import { listRuns, rowOf } from '../../record/summary.ts';
import { pageOf, searchFor } from '../../reports/browse.ts';
import { titleOf } from '../../reports/wording.ts';
import { atMost, bodyOf, Offset, queryOf, small, Text } from '../input.ts';
import { outlineOf } from '../outline.ts';
import type { Viewers } from '../viewers.ts';

const MAX_BUNDLE_MB = 256;

export function runRoutes(session: Session, viewers: Viewers): Hono {
  const manifestOf = async (run: string) => (await viewers.stored(run)).manifest;
  return new Hono()
    .get('/runs', async (context) => {
      const { text, offset } = queryOf(context, { text: Text.optional(), offset: Offset });
      const matches = searchFor(text);
      const runs = (await listRuns(session)).filter((it) =>
        matches([titleOf(it), it.run, it.playbook, it.path, it.status].join(' ')),
      );
      return context.json(
        pageOf(
          runs.map((run) => rowOf(session, run)),
          { offset, limit: 25 },
        ),
      );
    })
    .post('/bundles', atMost(MAX_BUNDLE_MB), async (context) =>
      context.json({ run: await viewers.addBundle(Buffer.from(await context.req.arrayBuffer())) }),
    )
    .get('/runs/:run', async (context) => context.json(await (await viewers.get(context.req.param('run'))).detail()))
    .get('/runs/:run/outline', async (context) =>
      context.json(await outlineOf(await viewers.get(context.req.param('run')))),
    )
    .get('/runs/:run/budget', async (context) =>
      context.json(await adviseBudget(await viewers.stored(context.req.param('run')))),
    )
    .get('/runs/:run/agents', async (context) => {
      const shape = {
        phase: Text.optional(),
        text: Text.optional(),
        failed: z.stringbool().optional(),
        offset: Offset,
      };
      const viewer = await viewers.get(context.req.param('run'));
      return context.json(await viewer.agents({ ...queryOf(context, shape), limit: 40 }));
    })
    .get('/runs/:run/replay', async (context) => {
      const viewer = await viewers.get(context.req.param('run'));
      return context.json(await viewer.frame(queryOf(context, { at: Offset }).at ?? 0));
    })
    .post('/runs/:run/pause', async (context) => {
      await pauseNow(session, await manifestOf(context.req.param('run')));
      return context.json({});
    })
    .post('/runs/:run/resume', small, async (context) => {
      const limits = await bodyOf(context, limitOptions);
      await resumeInBackground(session, await manifestOf(context.req.param('run')), limits);
      return context.json({});
    })
    .post('/runs/:run/cancel', async (context) => {
      await cancelNow(session, await manifestOf(context.req.param('run')));
      return context.json({});
    });
}
