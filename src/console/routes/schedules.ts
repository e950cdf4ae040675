import { Hono } from 'hono';
import { z } from 'zod';
import { withOwnSession } from '../../client/control/background.ts';
import { addSchedule, scheduleOptions } from '../../client/schedules/add.ts';
import { listSchedules } from '../../client/schedules/list.ts';
import { removeSchedule, setPaused } from '../../client/schedules/manage.ts';
import type { Session } from '../../client/session.ts';
import { bodyOf, small, TypedPath } from '../input.ts';
import { withProjectDismissals } from './launch.ts';

const NIGHTS_SHOWN = 30;

const Form = {
  ...scheduleOptions,
  target: TypedPath,
  playbook: TypedPath.optional(),
  dismissals: TypedPath.optional(),
  projectDismissals: z.boolean().optional(),
};

export function scheduleRoutes(session: Session): Hono {
  const act = (work: (own: Session) => Promise<unknown>) => withOwnSession(session, work).then(() => ({}));
  return new Hono()
    .get('/schedules', async (context) =>
      context.json(await withOwnSession(session, (own) => listSchedules(own, NIGHTS_SHOWN))),
    )
    .post('/schedules', small, async (context) => {
      const { target, ...options } = await bodyOf(context, Form);
      return context.json(await act((own) => addSchedule(own, target, withProjectDismissals(target, options))));
    })
    .post('/schedules/:name/:verb{pause|resume|remove}', async (context) => {
      const { name, verb } = context.req.param();
      return context.json(
        await act((own) => (verb === 'remove' ? removeSchedule(own, name) : setPaused(own, name, verb === 'pause'))),
      );
    });
}
