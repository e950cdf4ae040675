// What a run waits for, from its state alone.

import { counted } from '../contracts/collections.ts';
import type { RunState } from '../contracts/protocol/run-state.ts';

/** Of a run that is `waiting`. One that waits on a timer, and follows nothing, has met a rate limit. */
export function awaitedBy(state: RunState): 'decision' | 'merge' | 'rate limit' {
  const { actions, members = [], following, wakeAtMs } = state;
  const isAsking = actions.some(({ status }) => status === 'requested') || members.some(({ waiting }) => waiting);
  if (isAsking || wakeAtMs === undefined) return 'decision';
  return following?.open ? 'merge' : 'rate limit';
}

/** The rest of a sentence about a run that waits on a timer alone. Undefined for any other. */
export function describeTimedWait(state: RunState): string | undefined {
  const awaited = awaitedBy(state);
  if (state.status !== 'waiting' || awaited === 'decision') return undefined;
  const what =
    awaited === 'merge'
      ? `follows ${counted(state.following?.open ?? 0, 'open pull request')},`
      : 'waits for a rate limit to lift, and goes on';
  return `${what} while \`muster worker\` runs, or at each \`muster resume\``;
}

export function describeNeeds(run: string, count = 0): string[] {
  return count > 0
    ? [`${counted(count, 'pull request needs', 'pull requests need')} a person: muster report ${run}`]
    : [];
}
