// The six promises, as checks of a run that has ended. Each returns what it found broken.

import { isDeepStrictEqual } from 'node:util';
import { groupBy, sum } from '../../dist/src/contracts/collections.js';
import { RUN } from './stage.mjs';

/** What a process sent before it died can arrive after. */
const ECHO_MS = 1000;
/** How long a busy process may take to read an answer and save it, and to try again after the store has failed. */
const SAVING_MS = 1500;
const RETRY_MS = 2000;

export async function brokenPromises(stage, report, undisturbed) {
  if (stage.model.surprises.length > 0) return stage.model.surprises;
  if (report?.status !== 'complete')
    return [`The run is ${report?.status ?? 'stuck'}. ${report?.gaps.join(' ') ?? ''}`];
  const { evidence = () => [], effects } = stage.work;
  const checks = [covered, evidence, sameOutcome, effects, nothingPaidTwice, budgetHeld, replays];
  const broken = await Promise.all(checks.map((check) => check(stage, report, undisturbed)));
  return [...stage.complaints, ...broken.flat()];
}

export async function outcomeOf(stage, report) {
  return {
    result: await stage.work.outcome(stage, report),
    coverage: report.coverage.files.map(({ path, status }) => [path, status]),
    actions: report.actions.map(({ kind, status }) => [kind, status]),
  };
}

function covered({ work, model }) {
  return Object.keys(work.mustSee).flatMap((what) => (model.seen.has(what) ? [] : `The run never came to ${what}.`));
}

async function sameOutcome(stage, report, undisturbed) {
  return Object.entries(await outcomeOf(stage, report))
    .filter(([part, value]) => !isDeepStrictEqual(value, undisturbed[part]))
    .map(([part, value]) => `The ${part} differs from an undisturbed run's: ${JSON.stringify(value).slice(0, 600)}`);
}

function nothingPaidTwice(stage) {
  return [...groupBy(stage.model.calls, ({ agent }) => agent).values()].flatMap((calls) =>
    calls.flatMap((again, index) => {
      const first = calls.slice(0, index).findLast(({ turn, answeredAt }) => answeredAt && turn === again.turn);
      const isExcused =
        !first || wasInFlight(stage, first, calls) || wasSentOnWaking(stage, again) || wasDamaged(stage, first, again);
      return isExcused ? [] : `Turn ${again.turn} of ${again.agent} was paid twice.`;
    }),
  );
}

/** Its own process was lost after sending it, and before it could have saved the answer or had gone on from it. */
function wasInFlight({ losses, outages }, { sender, turn, at, answeredAt }, calls) {
  const savedBy = outages.reduce(
    (by, { from, to }) => (from < by && to > answeredAt ? to + RETRY_MS + SAVING_MS : by),
    answeredAt + SAVING_MS,
  );
  const wentOnAt = calls.find((next) => next.sender === sender && next.turn > turn && next.at > at)?.at ?? Infinity;
  return losses.some(({ key, from, to }) => key === sender && at < to + ECHO_MS && from < Math.min(savedBy, wentOnAt));
}

/** A process that froze between claiming a call and sending it. */
function wasSentOnWaking({ losses }, { sender, at }) {
  return losses.some(({ key, from, to }) => key === sender && from < at && at < to + ECHO_MS);
}

function wasDamaged({ damage }, first, again) {
  return damage.some(({ agent, at }) => agent === first.agent && at < again.at);
}

/** What a damaged journal had been charged cannot be known. */
function budgetHeld({ model, hasMetBudget, damage }) {
  if (!hasMetBudget) return ['The run never stopped at its budget.'];
  const forgotten = model.calls.filter((call) => damage.some(({ agent }) => agent === call.agent));
  const overspent = model.overspent - sum(forgotten, ({ tokens = 0 }) => tokens);
  return overspent > 0 ? [`The budget was exceeded by ${overspent} tokens.`] : [];
}

/** A damaged journal is a mismatch, so then only the workflow is replayed. */
async function replays(stage) {
  const { code, stdout, stderr } = await stage.muster('replay', RUN, ...(stage.damage.length > 0 ? [] : ['--agents']))
    .ended;
  return code === 0 ? [] : [`The run does not replay: ${(stdout + stderr).slice(-600)}`];
}
