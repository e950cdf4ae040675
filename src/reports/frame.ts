import type { Frame } from '../contracts/browsing.ts';
import { sum } from '../contracts/collections.ts';
import { runStatuses } from '../contracts/protocol/run-state.ts';
import type { Moment } from '../contracts/replay.ts';
import { pageOf } from './browse.ts';

const MOMENTS_SHOWN = 15;
/** A moment about an agent begins with its id. */
const AGENT = /^([\w-]+-[0-9a-f]{6,}(?:-\d+)?) \(/;

/** The run as it stood after the moment of that number, with the moments around it. */
export function frameAt(moments: readonly Moment[], asked: number): Frame {
  const at = Math.max(0, Math.min(asked, moments.length - 1));
  const past = moments.slice(0, at + 1);
  const ofKind = (wanted: Moment['kind']) => past.flatMap(({ kind, text }) => (kind === wanted ? text : []));
  const [statuses, done] = [ofKind('status'), ofKind('agent')];
  const latest = statuses.findLast((text) => text.startsWith('the run is '));
  const [first, now] = [past.at(0), past.at(-1)];
  const offset = Math.max(0, Math.min(at - Math.floor(MOMENTS_SHOWN / 2), moments.length - MOMENTS_SHOWN));
  return {
    at,
    moments: pageOf(moments, { offset, limit: MOMENTS_SHOWN }),
    elapsedMs: first && now ? Date.parse(now.at) - Date.parse(first.at) : 0,
    phase: ofKind('phase').at(-1) ?? 'start',
    status: runStatuses.find((status) => latest?.startsWith(`the run is ${status}`)) ?? 'running',
    done: done.length,
    failed: statuses.filter((text) => AGENT.test(text)).length,
    retries: ofKind('retry').length,
    findings: sum(done, (text) => Number(/ done, ([\d,]+) findings?$/.exec(text)?.[1]?.replaceAll(',', '') ?? 0)),
    agent: AGENT.exec(now?.text ?? '')?.[1],
  };
}
