import type { ScheduleDescription } from '@temporalio/client';
import { msToTs, tsToDate } from '@temporalio/common';
import { compareText, countBy } from '../../contracts/collections.ts';
import type { Night, ScheduleSummary } from '../../contracts/schedule.ts';
import { kindOf } from '../../kinds/kind.ts';
import { reportOf } from '../../record/runs.ts';
import { describeNews, newsOf } from '../../reports/announcement.ts';
import { findManifest } from '../../store/runs.ts';
import { unlessDamaged } from '../../store/store.ts';
import { workerOf } from '../hosting/wakes.ts';
import type { Session } from '../session.ts';
import { type Fired, readLog, type Schedule, scheduleNames } from './files.ts';
import { handleOf, requireSchedule, unlessGone } from './manage.ts';

const NIGHTS_SHOWN = 7;
/** A time this recent may not have reached the worker yet. */
const GRACE_MS = 15_000;

/** `count` is how many of each one's latest nights are given. */
export async function listSchedules(session: Session, count = NIGHTS_SHOWN): Promise<ScheduleSummary[]> {
  const summaries: ScheduleSummary[] = [];
  for (const name of await scheduleNames(session.home)) summaries.push(await showSchedule(session, name, count));
  return summaries;
}

export async function showSchedule(session: Session, name: string, count = NIGHTS_SHOWN): Promise<ScheduleSummary> {
  const schedule = await requireSchedule(session, name);
  const { target, when } = schedule;
  const described = await (await handleOf(session, schedule)).describe().catch(unlessGone);
  const fired = (await readLog(session.home, name)).fired.slice(-count);
  const nights = described ? await notFired(session, schedule, described, fired, count) : [];
  for (const each of fired) nights.push(await nightOf(session, each));
  const status = described ? (described.state.paused ? 'paused' : 'active') : 'lost';
  const next = status === 'active' ? described?.info.nextActionTimes.find((time) => +time > Date.now()) : undefined;
  return {
    name,
    target,
    when,
    status,
    next: next?.toISOString(),
    hasWorker: (await workerOf(session)) !== undefined,
    nights: nights.sort((a, b) => compareText(b.at, a.at)).slice(0, count),
  };
}

async function nightOf(session: Session, { at, run, failure, skipped }: Fired): Promise<Night> {
  if (failure || skipped) return { at, run, outcome: failure ? 'failed' : 'skipped', reason: failure ?? skipped ?? '' };
  if (!run) return { at, outcome: 'running', reason: 'It is being launched.' };
  const manifest = await unlessDamaged(findManifest(session.store, run));
  const report = manifest && (await unlessDamaged(reportOf(session, manifest)));
  if (!manifest || !report)
    return { at, run, outcome: 'failed', reason: 'Its run cannot be read from this store any more.' };
  const news = describeNews(report) || `Nothing new. ${kindOf(session, manifest).wording.outcome(report)}`;
  const { added, fixed } = newsOf(report);
  const severities = Object.fromEntries(countBy(report.findings, ({ severity }) => severity));
  const findings = { severities, added: added.length, fixed: fixed.length };
  return { at, run, outcome: report.status, reason: report.gaps[0] ?? news, findings };
}

/** Temporal knows when the schedule was due, even for times at which no server was running. */
async function notFired(
  session: Session,
  schedule: Schedule,
  described: ScheduleDescription,
  fired: Fired[],
  count: number,
): Promise<Night[]> {
  const { client, namespace } = await session.temporal();
  const oldest = fired.length < count ? undefined : fired[0]?.at;
  const fromMs = Math.max(Date.parse(schedule.since), oldest ? Date.parse(oldest) : 0);
  const untilMs = schedule.pausedAt ? Date.parse(schedule.pausedAt) : Date.now() - GRACE_MS;
  if (untilMs <= fromMs) return [];
  const { startTime: times } = await client.workflowService.listScheduleMatchingTimes({
    namespace,
    scheduleId: described.scheduleId,
    startTime: msToTs(fromMs),
    endTime: msToTs(untilMs),
  });
  const open = described.info.runningActions.map(({ workflow }) => workflow.workflowId);
  return times.flatMap((time): Night[] => {
    const at = tsToDate(time).toISOString();
    if (fired.some((each) => each.at === at)) return [];
    if (open.some((id) => id.endsWith(`${at.slice(0, 19)}Z`)))
      return [{ at, outcome: 'due', reason: 'It waits for `muster worker`.' }];
    const isOverlap = fired.some(({ startedAt, endedAt = at }) => startedAt <= at && at <= endedAt);
    return [
      isOverlap
        ? { at, outcome: 'skipped', reason: 'The run before had not ended.' }
        : { at, outcome: 'missed', reason: '`muster worker` was not running.' },
    ];
  });
}
