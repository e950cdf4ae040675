// Who is lent what next. These are functions of the members alone.

import type { Loan, Member } from '../../../contracts/campaign.ts';
import { hasEnded, type Limits } from '../../../contracts/protocol/run-state.ts';
import type { Budget, Spend } from '../../../contracts/protocol/spending.ts';
import { mapBudget } from '../../../workflows/budget.ts';

/** Each run at work keeps a snapshot open, and may run commands. */
const MAX_AT_WORK = 16;
/** Runs that wake while every agent's place is taken, as for an approved action. */
const MAX_WITHOUT_AGENTS = 4;
/** How many repositories are tried alone, in search of one that has something to approve. */
const MAX_TRIALS = 3;
/** A run starts beside others only if this many times the usual cost is free, so that a small budget finishes some. */
const START_MARGIN = 1.5;

export function isOver({ status }: Member): boolean {
  return status !== undefined && hasEnded(status);
}

/** It has been launched, and has not ended. */
export function isUnderWay(member: Member): boolean {
  return member.status !== undefined && !isOver(member);
}

/** Paused for a reason that the others would meet too. */
export function haltsTheOthers({ pause, isReady, loan }: Member): boolean {
  return pause !== undefined && !isReady && !loan && pause.cause !== 'budget' && pause.cause !== 'failures';
}

/** The next loan, or the raise of one. Undefined if there is none to make. */
export function nextLoan(members: Member[], limits: Limits, changesCode: boolean): [Member, Loan] | undefined {
  const atWork = members.filter(({ loan }) => loan);
  const slots = limits.concurrency - total(atWork, ({ loan }) => loan?.concurrency);
  const free = freeOf(members, limits.budget);
  const resting = members.filter((member) => isUnderWay(member) && !member.loan && !owesAnswer(member));
  const woken = resting.filter(({ isReady }) => isReady);
  const withAgents = atWork.filter(({ loan }) => loan?.concurrency);

  function lend(member: Member, concurrency: number, least: Budget = {}): [Member, Loan] {
    const share = concurrency / Math.max(1, slots);
    const amount = mapBudget(free, (left, measure) => Math.min(left, Math.max(left * share, least[measure] ?? 0)));
    const isAll = withAgents.every((other) => other === member) && !exceeds(free, amount);
    const loan = {
      ceiling: mapBudget(amount, (more, measure) => more + committed(member, measure)),
      concurrency: concurrency + (member.loan?.concurrency ?? 0),
      budget: limits.budget,
    };
    return [member, isAll && concurrency > 0 ? { ...loan, isLast: true } : loan];
  }

  if (slots <= 0 || withAgents.length >= MAX_AT_WORK) {
    const hasRoom = atWork.length - withAgents.length < MAX_WITHOUT_AGENTS;
    return woken[0] && hasRoom ? lend(woken[0], 0) : undefined;
  }
  const isHalted = members.some(haltsTheOthers);
  const short = resting.filter(({ isReady, pause }) => !isReady && pause?.cause === 'budget');
  const canBeHelped = ({ shortOf }: Member) =>
    !shortOf || (!shortOf.wasLast && (withAgents.length === 0 || exceeds(free, shortOf.left)));
  const fresh = short.some(({ shortOf }) => shortOf) ? [] : startable(members, changesCode, free);
  const queue = [...woken, ...(isHalted ? [] : [...short.filter(canBeHelped), ...fresh])];
  const [next] = queue;
  if (next) {
    const places = Math.min(slots, queue.length, MAX_AT_WORK - withAgents.length);
    return lend(next, Math.floor(slots / places), leastLoan(next, members, free));
  }
  const [poorest] = withAgents.toSorted((a, b) => Number(a.loan?.concurrency) - Number(b.loan?.concurrency));
  return poorest && !isHalted ? lend(poorest, Math.ceil(slots / withAgents.length)) : undefined;
}

/** What a run that has come to rest for lack of budget was lent, and had left. Undefined if it only lacked a place. */
export function shortfallOf({ loan, spent }: Member, now: Spend): Member['shortOf'] {
  if (!loan?.concurrency) return undefined;
  const above = (base: Spend) => mapBudget(loan.ceiling, (ceiling, measure) => ceiling - base[measure]);
  return { lent: above(spent), left: above(now), wasLast: loan.isLast };
}

export function owesAnswer({ sent, heard = 0 }: Member): boolean {
  return heard < sent;
}

/** Those that have asked for an action, and so have a change that others can learn from. */
export function teachersAmong(members: Member[]): Member[] {
  return members.filter(({ asked }) => asked);
}

function startable(members: Member[], changesCode: boolean, free: Budget): Member[] {
  const ended = new Set(members.filter(isOver).map(({ name }) => name));
  const ready = members.filter(({ status, after = [] }) => !status && after.every((name) => ended.has(name)));
  const begun = members.filter(({ status, problem }) => status && !problem);
  const isOnTrial = changesCode && teachersAmong(members).length === 0 && begun.filter(isOver).length < MAX_TRIALS;
  if (isOnTrial) return begun.every(isOver) ? ready.slice(0, 1) : [];
  const least = usualCost(members, free);
  const affordable = Math.min(
    ...Object.values(mapBudget(least, (cost, measure) => (cost ? Number(free[measure]) / cost : Infinity))),
  );
  const isAlone = members.every(({ loan }) => !loan?.concurrency);
  return ready.slice(0, Math.max(Number(isAlone), Math.floor(affordable)));
}

/** A loan that was too small is doubled, so that a large repository does not ask for ever. */
function leastLoan({ shortOf, status }: Member, members: Member[], free: Budget): Budget {
  if (shortOf) return mapBudget(shortOf.lent, (amount) => 2 * amount);
  return status ? {} : usualCost(members, free);
}

/** What a new run is lent at least. Until one has done its work, the cost is unknown, and it takes all. */
function usualCost(members: Member[], free: Budget): Budget {
  const done = members.filter((member) => !member.problem && (isOver(member) || member.asked));
  return mapBudget(free, (_, measure) =>
    done.length > 0 ? (START_MARGIN * total(done, ({ spent }) => spent[measure])) / done.length : Infinity,
  );
}

function freeOf(members: Member[], budget: Budget): Budget {
  return mapBudget(budget, (ceiling, measure) =>
    Math.max(0, ceiling - total(members, (member) => committed(member, measure))),
  );
}

function committed({ loan, spent }: Member, measure: keyof Spend): number {
  return Math.max(spent[measure], loan?.ceiling[measure] ?? 0);
}

/** In any measure, by more than rounding. */
function exceeds(a: Budget, b: Budget): boolean {
  return Object.values(mapBudget(a, (amount, measure) => amount - 1.001 * (b[measure] ?? 0))).some((gap) => gap > 1e-9);
}

export function total(members: Member[], amountOf: (member: Member) => number | undefined): number {
  return members.reduce((sum, member) => sum + (amountOf(member) ?? 0), 0);
}
