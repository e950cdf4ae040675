import { type Observer, outcomeName } from '../../activities/observer.ts';
import type { FleetSettings } from './settings.ts';

export type Log = (level: 'info' | 'warn' | 'error', message: string, fields?: Record<string, unknown>) => void;

/** One line an event. Values are written as JSON in both formats, so that none can pass for another line. */
export function createLog(format: FleetSettings['logFormat'], write: (line: string) => void): Log {
  return (level, message, fields = {}) => {
    const time = new Date().toISOString();
    if (format === 'json') return write(JSON.stringify({ time, level, message, ...fields }));
    const pairs = Object.entries(fields).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}=${JSON.stringify(value)}`,
    );
    return write([time, level, message.replace(/\p{Cc}+/gu, ' '), ...pairs].join(' '));
  };
}

/** Names and counts only: nothing of the repository, a prompt or a reply. */
export function logObserver(log: Log): Observer {
  return {
    attemptBegan({ run }, { agent, role }) {
      const began = Date.now();
      return {
        step(step) {
          if (step.type === 'failure') log('warn', 'A model call failed.', { run, agent, failure: step.kind });
        },
        end(outcome) {
          const fields = { run, agent, role, durationMs: Date.now() - began, tokens: outcome?.charged.tokens };
          log('info', 'An attempt ended.', { ...fields, outcome: outcomeName(outcome) });
        },
      };
    },
    runEnded: ({ run }, epoch, status) => log('info', 'A run ended.', { run, epoch, status }),
  };
}
