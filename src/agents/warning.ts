import type { Stop } from '../contracts/agent.ts';
import type { Step } from '../contracts/journal.ts';
import type { Warning } from '../contracts/protocol/fan-out.ts';
import type { Transcript } from './transcript.ts';

const RELAUNCH = 'That takes a new launch, which reuses finished work.';

/** What the workflow should know of an agent that has ended. A flag counts even if a fallback model did the work. */
export function warningOf(steps: readonly Step[], transcript: Transcript, stop: Stop | undefined): Warning | undefined {
  const flag = steps.find((step) => step.type === 'failure' && step.kind === 'flagged');
  if (flag?.type === 'failure') return { kind: 'flagged', message: flag.message };
  const message = stop && mismatchOf(transcript, stop);
  return message ? { kind: 'mismatch', message } : undefined;
}

/** The setting to change, if the stop may well be a setting's fault and not the unit's. */
function mismatchOf({ opening: { model }, lastReply, context, totals }: Transcript, { cause, message }: Stop) {
  const said = message.endsWith('.') ? message : `With ${model.name}, ${message}.`;
  if (cause === 'no_finish' && lastReply?.end === 'length')
    return `${said} Raise maxOutputTokens in config.yaml above ${model.maxOutputTokens}. ${RELAUNCH}`;
  if (cause === 'no_finish') return `${said} Set \`toolMode: json\` in config.yaml, or use another model.`;
  if (cause === 'repetition') return `${said} \`muster calls\` shows that call. Use another model.`;
  if (cause === 'refusal') return `${said} Check the provider's filters and your extraBody, or use another model.`;
  // A large first request is refused for free, and its unit is then split.
  const willBeSplit = totals.turns === 0 && context.tokens > model.maxOutputTokens;
  if (cause !== 'overflow' || willBeSplit) return undefined;
  return `${said} This run has contextTokens ${model.contextTokens} and maxOutputTokens ${model.maxOutputTokens}. ${RELAUNCH}`;
}
