import { type ScheduleHandle, ScheduleNotFoundError } from '@temporalio/client';
import { someOf } from '../../contracts/collections.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Session } from '../session.ts';
import { findSchedule, queueOf, removeFiles, type Schedule, scheduleNames, writeSchedule } from './files.ts';

/** A run that is under way goes on. */
export async function setPaused(session: Session, name: string, isPaused: boolean): Promise<void> {
  const schedule = await requireSchedule(session, name);
  const handle = await handleOf(session, schedule);
  await (isPaused ? handle.pause() : handle.unpause()).catch((error) => {
    unlessGone(error);
    throw new UsageError(`Temporal no longer has the schedule ${name}. Remove it, and add it again.`);
  });
  const now = new Date().toISOString();
  if (isPaused !== Boolean(schedule.pausedAt))
    await writeSchedule(session.home, {
      ...schedule,
      ...(isPaused ? { pausedAt: now } : { since: now, pausedAt: undefined }),
    });
}

/** Its runs stay. */
export async function removeSchedule(session: Session, name: string): Promise<void> {
  await requireName(session, name);
  const server = (await findSchedule(session.home, name).catch(() => undefined))?.server ?? session.server;
  await (await handleOf(session, { name, server })).delete().catch(unlessGone);
  await removeFiles(session.home, name);
}

export async function handleOf(
  session: Session,
  { name, server }: Pick<Schedule, 'name' | 'server'>,
): Promise<ScheduleHandle> {
  session.requireServer(server, `The schedule ${name} was added`);
  return (await session.temporal()).client.schedule.getHandle(`${await queueOf(session.home)}-${name}`);
}

export function unlessGone(error: unknown): undefined {
  if (!(error instanceof ScheduleNotFoundError)) throw error;
}

export async function requireSchedule(session: Session, name: string): Promise<Schedule> {
  await requireName(session, name);
  return (await findSchedule(session.home, name)) as Schedule;
}

async function requireName({ home }: Session, name: string): Promise<void> {
  const names = await scheduleNames(home);
  if (!names.includes(name))
    throw new UsageError(
      `There is no schedule "${name}". ${names.length > 0 ? `There are: ${someOf(names)}.` : 'Add one with `muster schedule add`.'}`,
    );
}
