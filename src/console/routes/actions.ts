import { Hono } from 'hono';
import { z } from 'zod';
import { decideInBackground } from '../../client/control/background.ts';
import { pendingActions, viewAction } from '../../client/inspect/actions.ts';
import type { Session } from '../../client/session.ts';
import { UsageError } from '../../contracts/errors.ts';
import { pageOf } from '../../reports/browse.ts';
import type { ActionPage } from '../api.ts';
import { bodyOf, Offset, queryOf, small } from '../input.ts';
import type { Viewers } from '../viewers.ts';

const Verdict = {
  decision: z.enum(['approve', 'reject', 'revise']),
  /** Whole and never optional: it is what the person had on screen. */
  digest: z.string().length(64),
  note: z.string().trim().optional(),
};

export function actionRoutes(session: Session, viewers: Viewers): Hono {
  return new Hono()
    .get('/approvals', async (context) => context.json(await pendingActions(session)))
    .get('/runs/:run/actions/:id', async (context) => {
      const viewer = await viewers.get(context.req.param('run'));
      const view = await viewAction(viewer.session, viewer.manifest, context.req.param('id'));
      const { tests, actions } = await viewer.report();
      // The report has only the latest test, which says nothing of changes that were offered before it.
      const isTested = view.id === actions.findLast(({ kind }) => kind === 'create_branch')?.id;
      return context.json({
        ...view,
        files: pageOf(view.files, { ...queryOf(context, { offset: Offset }), limit: 25 }),
        tests: isTested && view.status !== 'revised' ? tests : undefined,
        canRevise: viewer.manifest.models !== null,
      } satisfies ActionPage);
    })
    .post('/runs/:run/actions/:id/decide', small, async (context) => {
      const verdict = await bodyOf(context, Verdict);
      if (verdict.decision === 'revise' && !verdict.note) throw new UsageError('Say in the note what should change.');
      const { manifest } = await viewers.stored(context.req.param('run'));
      await decideInBackground(session, manifest, { ...verdict, action: context.req.param('id') });
      return context.json({});
    });
}
