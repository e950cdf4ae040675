import type { Night, ScheduleSummary } from '../contracts/schedule.ts';
import { NO_WORKER } from '../reports/announcement.ts';
import type { Outcome } from '../reports/outcomes.ts';
import { printable } from '../reports/text.ts';
import { outcomeLines } from './outcomes.ts';
import { Screen, type TerminalStyle } from './screen.ts';
import { sheet } from './sheet.ts';

export function renderSchedules(schedules: ScheduleSummary[], style: TerminalStyle): string {
  if (schedules.length === 0) return '';
  const screen = new Screen(style);
  const { bold, yellow } = screen.paint;
  const needsWorker = schedules.some(({ status, hasWorker }) => status === 'active' && !hasWorker);
  return sheet([
    ...schedules.map(({ name, target, when, status, next, nights }) => [
      ...screen.wrap(
        '',
        `${bold(name)} is ${bold(status)}: ${printable(when)}${next ? `, next at ${timeOf(next)}` : ''}`,
      ),
      ...screen.prose('  ', target),
      ...screen.prose('  ', status === 'lost' ? 'Temporal no longer has it. Remove it, and add it again.' : '', yellow),
      ...nights.flatMap((night) => outcomeLines(screen, outcomeOf(night))),
    ]),
    needsWorker ? screen.prose(yellow('! '), NO_WORKER) : [],
  ]);
}

function outcomeOf({ at, outcome, run, reason }: Night): Outcome {
  const tone = outcome === 'complete' ? 'good' : outcome === 'failed' || outcome === 'missed' ? 'bad' : 'caution';
  return { word: outcome, tone, subject: `${timeOf(at)}${run ? `, ${run}` : ''}`, reason, quotes: [] };
}

function timeOf(at: string): string {
  return `${at.slice(0, 19).replace('T', ' ').replace(/:00$/, '')} UTC`;
}
