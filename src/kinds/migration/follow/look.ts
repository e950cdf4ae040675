// One look at a run's pull requests. Whatever the forge or the remote does, it is told in the result, and not thrown.
import type { Preview } from '../../../contracts/actions.ts';
import { messageOf } from '../../../contracts/errors.ts';
import { ForgeRefusal } from '../../../effects/forges/errors.ts';
import { badTokenMessage, forgeOf, tokenProblem } from '../../../effects/forges/index.ts';
import type { PullPlan } from '../../../effects/open-pull-request.ts';
import { getJsonArtifact, putJsonArtifact } from '../../../store/artifacts.ts';
import type { MigrationPlanning } from '../stack.ts';
import { notesOf } from '../types.ts';
import { cut } from './causes.ts';
import { actionOf, type Opened, openedBy, updatesOf } from './record.ts';
import { respond } from './respond.ts';
import type { Look, Sighting, Sightings, Update } from './types.ts';

const WAIT_MS = { least: 60_000, most: 1_800_000 };
/** A look does not wait out a rate limit for longer. */
const PATIENCE_MS = 10_000;
const MAX_PROBLEM_CHARS = 600;

export async function look(planning: MigrationPlanning, env: NodeJS.ProcessEnv): Promise<Look> {
  const { store } = planning;
  const before = notesOf(planning, 'pull requests').at(-1);
  const byUrl: Sightings['byUrl'] = {};
  const overtaken: Look['overtaken'] = {};
  let begun: Update | undefined;
  for (const opened of openedBy(planning).filter(({ action }) => action.status === 'done')) {
    const last = before?.byUrl[opened.url] ?? { state: 'open' };
    // One that was closed is looked at while others are open, since a person may reopen it.
    const { update, ...seen }: Seen =
      last.state === 'merged' ? last : await lookAt(planning, opened, last, env, !begun);
    begun ??= update;
    byUrl[opened.url] = seen;
    Object.assign(overtaken, overtakenBy(planning, opened, seen));
  }

  const outline = (all: Sightings['byUrl'] = {}) =>
    JSON.stringify(Object.values(all).map(({ state, head }) => [state, head]));
  const changedAtMs = before && outline(before.byUrl) === outline(byUrl) ? before.changedAtMs : Date.now();
  const open = Object.values(byUrl).filter(({ state }) => state === 'open');
  return {
    sightings: await putJsonArtifact(store, { type: 'pull requests', changedAtMs, byUrl } satisfies Sightings),
    replaces: before && (await putJsonArtifact(store, before)),
    open: open.length,
    closed: Object.values(byUrl).filter(({ state }) => state === 'closed').length,
    needPerson: open.filter(({ needs }) => needs).length,
    newNeeds: Object.entries(byUrl).filter(([url, { needs }]) => needs && !before?.byUrl[url]?.needs).length,
    overtaken,
    update: begun && (await putJsonArtifact(store, begun)),
    waitMs: Number(env.MUSTER_FOLLOW_INTERVAL_MS) || waitAfter(Date.now() - changedAtMs),
  };
}

/** Waiting for as long as nothing has changed doubles the wait at each look. */
function waitAfter(quietMs: number): number {
  return Math.min(WAIT_MS.most, Math.max(WAIT_MS.least, quietMs));
}

type Seen = Sighting & { update?: Update };

async function lookAt(
  planning: MigrationPlanning,
  opened: Opened,
  last: Sighting,
  env: NodeJS.ProcessEnv,
  mayBegin: boolean,
): Promise<Seen> {
  const { store, signal } = planning;
  const { plan } = await getJsonArtifact<Preview<PullPlan>>(store, opened.action.digest);
  let known: Sighting = { state: last.state, head: last.head };
  try {
    const pull = await forgeOf(plan, { env, signal }, PATIENCE_MS).read(opened.number);
    known = { state: pull.state, head: pull.head };
    return pull.state === 'open'
      ? { ...known, ...(await respond(planning, { ...opened, plan, pull, env }, mayBegin)) }
      : known;
  } catch (error) {
    signal.throwIfAborted();
    if (known.state !== 'open') return known;
    const message = cut(messageOf(error), MAX_PROBLEM_CHARS);
    const needs = tokenProblem(plan, env) ?? remedyFor(error, plan, message);
    return needs ? { ...known, needs } : { ...known, needs: last.needs, problem: message };
  }
}

/** For a refusal that waiting will not mend. */
function remedyFor(error: unknown, plan: PullPlan, message: string): string | undefined {
  const status = error instanceof ForgeRefusal && error.status;
  if (status === 401) return badTokenMessage(plan);
  if (status !== 403 && status !== 404) return undefined;
  return `The token may not read it, or it is gone. Check the token's access, or cancel the run. ${message}`;
}

/** An update is for one commit of an open pull request. One that could not be pushed is then no gap any more. */
function overtakenBy(planning: MigrationPlanning, { url }: Opened, { state, head }: Sighting): Look['overtaken'] {
  const entries = updatesOf(planning, url).flatMap((update) => {
    const { id, status, stale } = actionOf(planning, update) ?? {};
    const isLive = status === 'requested' || status === 'approved' || (status === 'failed' && !stale);
    if (!isLive || (state === 'open' && head === update.head)) return [];
    return [
      [id, state === 'open' ? 'Someone pushed to the pull request first.' : `The pull request was ${state} first.`],
    ];
  });
  return Object.fromEntries(entries);
}
