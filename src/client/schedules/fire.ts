// One firing of a schedule: an ordinary launch, hosted by the worker until it comes to rest.

import { Publisher } from '../../activities/publisher.ts';
import { messageOf } from '../../contracts/errors.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import { hasEnded, type RunState } from '../../contracts/protocol/run-state.ts';
import type { Firing } from '../../contracts/schedule.ts';
import { kindNamed, launchContextWith } from '../../kinds/kind.ts';
import { type Launch, prepareLaunch } from '../../launch/launch.ts';
import { announcementOfNight } from '../../reports/announcement.ts';
import { findManifest, readState } from '../../store/runs.ts';
import { unlessDamaged } from '../../store/store.ts';
import { withClone } from '../../workspace/git/clones.ts';
import { cancel, recordLaunch, start } from '../control/control.ts';
import { driveRun } from '../hosting/drive.ts';
import type { Session } from '../session.ts';
import { type Fired, findSchedule, type Log, readLog, type Schedule, writeLog } from './files.ts';

const MAX_LOGGED = 60;

/** Throws only if `signal` has tripped. Any other failure is the night's outcome. */
export async function runNight(session: Session, { name, at }: Firing, signal: AbortSignal): Promise<void> {
  const { home, store } = session;
  const schedule = await findSchedule(home, name);
  if (!schedule) return;
  const log = await readLog(home, name);
  const earlier = log.fired.filter((fired) => fired.at !== at);
  const night: Fired = log.fired.find((fired) => fired.at === at) ?? { at, startedAt: new Date().toISOString() };
  const save = async (news: Partial<Fired>) => {
    log.fired = [...earlier, Object.assign(night, news)].slice(-MAX_LOGGED);
    if (await findSchedule(home, name)) await writeLog(home, name, log);
  };
  try {
    await save({});
    let manifest = await findManifest(store, runIdOf(name, at));
    const skipped = !manifest && (await makeWay(session, earlier));
    if (skipped) return await save({ skipped, endedAt: new Date().toISOString() });
    if (!manifest) {
      log.baseline = await baselineOf(session, { ...log, fired: earlier });
      const launch = await prepareNight(session, schedule, { at, baseline: log.baseline, signal });
      manifest = await recordLaunch(session, launch);
    }
    await save({ run: manifest.run });
    session.notify(`The schedule ${name} runs ${manifest.run}.`);
    const pending = await start(session, manifest);
    if (pending) await driveRun(session, manifest, { ...pending, isUnattended: true }, { signal });
    signal.throwIfAborted();
  } catch (error) {
    signal.throwIfAborted();
    night.failure = messageOf(error);
    session.notify(`The schedule ${name} has failed: ${night.failure}`);
    await new Publisher(store, session.config, session.notify).tell(announcementOfNight(name, night.failure));
  }
  await save({ endedAt: new Date().toISOString() });
}

export function prepareNight(
  session: Session,
  { name, kind, options, remote }: Schedule,
  { at, baseline, signal }: { at: string; baseline?: string; signal?: AbortSignal },
): Promise<Launch> {
  const context = launchContextWith(session, { schedule: name });
  const prepare = (place: object) => {
    const given = { ...options, ...place, id: runIdOf(name, at), baseline };
    // A night on which no model is configured must not look like one that found nothing.
    return prepareLaunch(context, kindNamed(session, kind).launch, given, { gates: ['a schedule'] });
  };
  return remote ? withClone(session, remote, signal, (path) => prepare({ path })) : prepare({});
}

function runIdOf(name: string, at: string): string {
  return `${name}-${at.slice(0, 19).replace(/[-:]/g, '').replace('T', '-')}`;
}

/** Says why no run may start. One that has only stopped short is cancelled, since the next reuses its work. */
async function makeWay(session: Session, earlier: Fired[]): Promise<string | undefined> {
  const [manifest, state] = await stored(session, earlier.findLast(({ run }) => run)?.run);
  if (!manifest || !state || hasEnded(state.status)) return undefined;
  const asks = state.actions.length > 0 || state.members?.some(({ asked }) => asked);
  if (state.status === 'paused' && state.pause?.cause !== 'person' && !asks) {
    await cancel(session, manifest);
    return undefined;
  }
  return `The run before, ${manifest.run}, has not ended. Let it, or \`muster cancel ${manifest.run}\`.`;
}

/** The last complete run. A campaign knows that of each of its repositories, so its last run will do. */
async function baselineOf(session: Session, { fired, baseline }: Log): Promise<string | undefined> {
  for (const run of [baseline, ...fired.map((each) => each.run)].reverse()) {
    const [manifest, state] = await stored(session, run);
    if (state?.status === 'complete' || manifest?.members) return run;
  }
  return undefined;
}

async function stored({ store }: Session, run: string | undefined): Promise<[Manifest?, RunState?]> {
  const manifest = run === undefined ? undefined : await unlessDamaged(findManifest(store, run));
  return [manifest, manifest && (await unlessDamaged(readState(store, manifest)))];
}
