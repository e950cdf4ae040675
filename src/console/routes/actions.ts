import { Hono } from 'hono';
import { z } from 'zod';
import { decideInBackground } from '../../client/control/background.ts';
import { pendingOf, viewAction, waitingActions } from '../../client/inspect/actions.ts';
import { testsOfAction } from '../../client/inspect/workings.ts';
import type { Session } from '../../client/session.ts';
import { UsageError } from '../../contracts/errors.ts';
import { globFor } from '../../contracts/paths.ts';
import { MAX_GLOBS } from '../../contracts/protocol/actions.ts';
import { pageOf } from '../../reports/browse.ts';
import type { ActionPage, Approval } from '../api.ts';
import { bodyOf, Offset, queryOf, small, Text } from '../input.ts';
import type { Viewers } from '../viewers.ts';

const Verdict = {
  decision: z.enum(['approve', 'reject', 'revise']),
  /** Whole and never optional: it is what the person had on screen. */
  digest: z.string().length(64),
  note: z.string().trim().optional(),
  /** Paths, not globs. */
  leftOut: z.array(Text).optional(),
  rebase: z.boolean().optional(),
};

export function actionRoutes(session: Session, viewers: Viewers): Hono {
  return new Hono()
    .get('/approvals', async (context) => {
      const approvals = (await waitingActions(session)).map(([manifest, action]): Approval => {
        const { path, playbook } = manifest.request;
        return { ...pendingOf(manifest, action), path, playbook: playbook.name };
      });
      return context.json(approvals);
    })
    .get('/runs/:run/actions/:id', async (context) => {
      const { viewer, id } = await viewers.ownerOf(context.req.param('run'), context.req.param('id'));
      const view = await viewAction(viewer.session, viewer.manifest, id);
      const isBranch = view.kind === 'create_branch';
      return context.json({
        ...view,
        files: pageOf(view.files, { ...queryOf(context, { offset: Offset }), limit: 25 }),
        tests: await testsOfAction(viewer, id),
        canRevise: viewer.manifest.models !== null,
        canNarrow: isBranch && view.files.length > 1,
        base: (isBranch && viewer.manifest.checkout?.branch) || undefined,
      } satisfies ActionPage);
    })
    .post('/runs/:run/actions/:id/decide', small, async (context) => {
      const { leftOut, ...verdict } = await bodyOf(context, Verdict);
      if (leftOut && leftOut.length > MAX_GLOBS)
        throw new UsageError(`At most ${MAX_GLOBS} files can be unticked. For more, give \`muster revise\` a glob.`);
      const { manifest } = await viewers.stored(context.req.param('run'));
      const choice = { ...verdict, except: leftOut?.map(globFor), action: context.req.param('id') };
      await decideInBackground(session, manifest, choice);
      return context.json({});
    });
}
