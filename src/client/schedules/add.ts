import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { ScheduleSpec } from '@temporalio/client';
import { z } from 'zod';
import { type Depth, depths } from '../../contracts/choices.ts';
import { UsageError } from '../../contracts/errors.ts';
import { type LaunchOptions, launchOptions, limitOptions } from '../../launch/options.ts';
import { builtInNames } from '../../launch/playbooks.ts';
import { existingPath } from '../../launch/request.ts';
import { faultOfAddress, looksLikeAddress, nameOf, placeOfAddress } from '../../workspace/git/address.ts';
import { noteRemote, remoteOfFolder } from '../../workspace/git/clones.ts';
import type { Session } from '../session.ts';
import { findSchedule, queueOf, type Schedule, writeSchedule } from './files.ts';
import { prepareNight } from './fire.ts';
import { handleOf, unlessGone } from './manage.ts';

export interface ScheduleOptions
  extends Pick<LaunchOptions, 'id' | 'include' | 'exclude' | 'model' | 'budgetUsd' | 'budgetTokens' | 'concurrency'> {
  /** Five fields, in this machine's time zone. By default every night at 2. */
  cron?: string;
  /** In its place: a length of time, such as 6h. */
  every?: string;
  playbook?: string;
  depth?: Depth;
  dismissals?: string;
}

const Text = z.string().optional();
export const scheduleOptions = {
  ...limitOptions,
  ...z.object(launchOptions).pick({ id: true, include: true, exclude: true, model: true }).shape,
  cron: Text,
  every: Text,
  playbook: Text,
  depth: z.enum(depths).optional(),
  dismissals: Text,
};

/** A machine that was off or asleep at the time still has its run, if it is back within this long. */
const CATCH_UP = '12 hours';
const NIGHTLY = '0 2 * * *';
const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };
const MAX_EVERY_SECONDS = 366 * 86_400;

/** `target` is a campaign's file, or a folder or git address to audit. All that can be checked now is. */
export async function addSchedule(session: Session, target: string, given: ScheduleOptions): Promise<Schedule> {
  const { home, server } = session;
  const { id, cron, every, ...options } = given;
  const [spec, when] = timingOf(cron, every);
  const isAddress = looksLikeAddress(target);
  const fault = isAddress && faultOfAddress(target);
  if (fault) throw new UsageError(`That address cannot be used: ${fault}.`);
  const path = isAddress
    ? placeOfAddress(target)
    : await existingPath(target, 'Name a folder, a git address or a campaign file.');
  const isCampaign = !isAddress && statSync(path).isFile();
  const stem = isCampaign ? basename(path).replace(/\.ya?ml$/, '') : basename(path);
  const name = checkName(id ?? nameOf(stem).slice(0, 20));
  if (await findSchedule(home, name))
    throw new UsageError(`There is a schedule ${name} already. Choose another --id, or remove it first.`);
  if (isCampaign && (options.playbook ?? options.dismissals) !== undefined)
    throw new UsageError("A campaign's playbook and dismissals are named in its file. Leave those flags out.");

  const folder = { name: nameOf(basename(path)), address: target };
  let remote: Schedule['remote'];
  if (isAddress) remote = await noteRemote(home, name, folder);
  else if (!isCampaign) remote = await remoteOfFolder(home, name, folder.name, path);
  const schedule: Schedule = {
    format: 1,
    name,
    target: isAddress && remote ? remote.address : path,
    when,
    server,
    ...(isCampaign
      ? { kind: 'campaign', options: { ...options, file: path } }
      : { kind: 'audit', options: { ...(await withAbsolutePaths(options)), path }, remote }),
    since: new Date().toISOString(),
  };
  const { manifest } = await prepareNight(session, schedule, { at: schedule.since });
  if (manifest.models && !options.budgetUsd && !options.budgetTokens)
    throw new UsageError(
      'Nobody watches a scheduled run, so each needs a ceiling. Give --budget-usd or --budget-tokens.',
    );

  await createOnServer(session, schedule, spec, cron);
  await writeSchedule(home, { ...schedule, since: new Date().toISOString() });
  return schedule;
}

async function createOnServer(session: Session, schedule: Schedule, spec: ScheduleSpec, cron?: string): Promise<void> {
  const { name } = schedule;
  const { client } = await session.temporal();
  const taskQueue = await queueOf(session.home);
  const scheduleId = `${taskQueue}-${name}`;
  await (await handleOf(session, schedule)).delete().catch(unlessGone); // An add that was killed may have left one.
  const handle = await client.schedule
    .create({
      scheduleId,
      spec,
      action: { type: 'startWorkflow', workflowType: 'night', workflowId: scheduleId, taskQueue, args: [name] },
      policies: { overlap: 'SKIP', catchupWindow: CATCH_UP },
    })
    .catch((error) => {
      const said = Object(error.cause).details;
      if (!/cron|spec/i.test(said ?? error.message)) throw error;
      throw new UsageError(`--cron is not valid (${said ?? error.message}). Give five fields, such as "${NIGHTLY}".`);
    });
  if ((await handle.describe()).info.nextActionTimes.length === 0) {
    await handle.delete();
    throw new UsageError(`--cron "${cron}" names a time that never comes. Check its day and month.`);
  }
}

/** It starts the id of each run, and those of a campaign's runs add to that. */
function checkName(name: string): string {
  if (/^[A-Za-z0-9][\w.-]{0,19}$/.test(name)) return name;
  throw new UsageError(`"${name}" cannot be a schedule's name. Use up to 20 letters, digits, ".", "_" and "-".`);
}

function timingOf(cron: string | undefined, every: string | undefined): [ScheduleSpec, when: string] {
  if (every === undefined) {
    const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
    const fields = (cron ?? NIGHTLY).trim();
    return [{ cronExpressions: [fields], timezone: timeZone }, `${fields} (${timeZone})`];
  }
  const [, count, unit = ''] = /^(\d+) ?([smhd])$/.exec(every.trim()) ?? [];
  const seconds = Number(count) * (UNIT_SECONDS[unit] ?? 0);
  if (cron !== undefined) throw new UsageError('Give either --cron or --every.');
  if (seconds >= 1 && seconds <= MAX_EVERY_SECONDS)
    return [{ intervals: [{ every: seconds * 1000 }] }, `every ${count}${unit}`];
  throw new UsageError('--every takes a whole number and a unit, such as 30m, 6h or 7d, of at most 366d.');
}

/** The worker runs in another folder. */
async function withAbsolutePaths<Options extends ScheduleOptions>({ playbook, dismissals, ...rest }: Options) {
  const isFile =
    playbook !== undefined &&
    !(await builtInNames()).includes(playbook) &&
    (/[./\\]/.test(playbook) || statSync(playbook, { throwIfNoEntry: false }));
  return { ...rest, playbook: isFile ? resolve(playbook) : playbook, dismissals: dismissals && resolve(dismissals) };
}
