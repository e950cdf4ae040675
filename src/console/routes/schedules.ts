import { rmSync, statSync } from 'node:fs';
import { Hono } from 'hono';
import { z } from 'zod';
import { withOwnSession } from '../../client/control/background.ts';
import { createMemoryFile } from '../../client/control/memory-file.ts';
import { addSchedule, scheduleOptions } from '../../client/schedules/add.ts';
import { listSchedules } from '../../client/schedules/list.ts';
import { removeSchedule, setPaused } from '../../client/schedules/manage.ts';
import type { Session } from '../../client/session.ts';
import { dismissalsFileIn } from '../../record/dismissed.ts';
import { bodyOf, small, TypedPath, withProjectDismissals } from '../input.ts';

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
      const form = await bodyOf(context, Form);
      return context.json(await act((own) => add(own, form)));
    })
    .post('/schedules/:name/:verb{pause|resume|remove}', async (context) => {
      const { name, verb } = context.req.param();
      return context.json(
        await act((own) => (verb === 'remove' ? removeSchedule(own, name) : setPaused(own, name, verb === 'pause'))),
      );
    });
}

/** A night works in a clone, so it can be dismissed from only if its schedule has a file from the start. */
async function add(session: Session, { target, ...form }: z.infer<z.ZodObject<typeof Form>>): Promise<void> {
  const isFolder = statSync(target, { throwIfNoEntry: false })?.isDirectory();
  const projectDismissals = form.projectDismissals && isFolder && !form.dismissals;
  const file = dismissalsFileIn(target);
  const isNew = projectDismissals && (await createMemoryFile(file));
  await addSchedule(session, target, withProjectDismissals(target, { ...form, projectDismissals })).catch((error) => {
    if (isNew) rmSync(file);
    throw error;
  });
}
