import { Hono } from 'hono';
import { z } from 'zod';
import { dismiss, undoDismissal } from '../../client/control/remember.ts';
import { showCall } from '../../client/inspect/calls.ts';
import { explain } from '../../client/inspect/explain.ts';
import { findingStates } from '../../contracts/browsing.ts';
import { Severity } from '../../contracts/findings.ts';
import { dismissalsFileOf } from '../../record/dismissed.ts';
import { findingOf, listFindings, viewFinding } from '../findings.ts';
import { bodyOf, Offset, queryOf, small, Text } from '../input.ts';
import type { Viewers } from '../viewers.ts';

const Filter = {
  severity: Severity.optional(),
  standing: z.enum(findingStates).optional(),
  check: Text.optional(),
  owner: Text.optional(),
  text: Text.optional(),
  offset: Offset,
};

const Dismissing = {
  reason: z.string().trim().min(1).max(4000),
  acceptRisk: z.boolean().optional(),
  until: Text.optional(),
};

/** Findings, and the chain from each down to its calls. */
export function findingRoutes(viewers: Viewers): Hono {
  const ownerOf = ({ run, id }: { run: string; id: string }) => viewers.ownerOf(run, id);
  return new Hono()
    .get('/runs/:run/findings', async (context) =>
      context.json(await listFindings(viewers, context.req.param('run'), { ...queryOf(context, Filter), limit: 50 })),
    )
    .get('/runs/:run/findings/:id', async (context) =>
      context.json(await viewFinding(await ownerOf(context.req.param()))),
    )
    .post('/runs/:run/findings/:id/dismiss', small, async (context) => {
      const { reason, ...options } = await bodyOf(context, Dismissing);
      const { viewer, id } = await ownerOf(context.req.param());
      const dismissals = dismissalsFileOf(viewer.session, viewer.manifest);
      return context.json(await dismiss(viewer, id, reason, { ...options, dismissals }));
    })
    .post('/runs/:run/findings/:id/reopen', async (context) => {
      const { viewer, id } = await ownerOf(context.req.param());
      await undoDismissal(viewer, await findingOf(viewer, id));
      return context.json({});
    })
    .get('/runs/:run/explanation', async (context) =>
      context.json(await explain(await viewers.get(context.req.param('run')), queryOf(context, { id: Text }).id)),
    )
    .get('/runs/:run/calls/:id', async (context) =>
      context.json(await showCall(await viewers.get(context.req.param('run')), context.req.param('id'))),
    );
}
