import type { Stop } from '../contracts/agent.ts';
import type { NudgeStep, ToolStep } from '../contracts/journal.ts';
import type { PinnedModel, ToolCall } from '../contracts/model.ts';
import type { Role } from './role.ts';
import { toolError } from './tools/tool.ts';
import { writeHandoff } from './tools/write-handoff.ts';
import type { Transcript } from './transcript.ts';

const MAX_TURNS = 300;
const MAX_TOKENS = 4_000_000;
const MAX_MODEL_MINUTES = 120;
/** Calls to the flex tier also wait in its queue. */
const MAX_FLEX_MINUTES = 720;
const MAX_EMPTY_TURNS = 3;
const WARN_AT_REPEATS = 3;
const STOP_AT_REPEATS = 5;
/** Beyond this a fresh context is cheaper and sharper than a long one, whatever the window. */
const MAX_CONTEXT_TOKENS = 120_000;
const HAND_OFF_AT = 0.75;

/** How large a request to this model may grow. */
export function roomOf(model: PinnedModel): number {
  return Math.min(model.contextTokens - model.maxOutputTokens, MAX_CONTEXT_TOKENS);
}

export function hardStop(transcript: Transcript, role: Role): Stop | undefined {
  const { lastReply, totals, context, opening } = transcript;
  if (transcript.stop) return transcript.stop;
  if (lastReply?.end === 'refusal')
    return {
      cause: 'refusal',
      message: `the provider refused to answer${lastReply.refusal ? ` (${lastReply.refusal})` : ''}`,
    };
  if (lastReply?.end === 'clipped') {
    const advice = "raise the server's context length, or set contextTokens in config.yaml to match it";
    return { cause: 'overflow', message: `the server silently cut the prompt short: ${advice}` };
  }
  // What follows only forbids another call to the model. The last one has been paid for, so its tools still run.
  if (transcript.waiting.length > 0 || transcript.finished) return undefined;
  if (totals.emptyTurns >= MAX_EMPTY_TURNS) {
    const how = lastReply?.end === 'length' ? 'was cut off at its output limit' : 'answered in prose';
    return { cause: 'no_finish', message: `the model ${how} and never called ${role.finish.spec.name}` };
  }
  if (transcript.repetition >= STOP_AT_REPEATS) {
    return { cause: 'repetition', message: 'the model kept repeating a call that had the same outcome each time' };
  }
  if (totals.turns >= MAX_TURNS) return { cause: 'steps', message: `the agent did not finish in ${MAX_TURNS} turns` };
  if (totals.tokens >= MAX_TOKENS) return { cause: 'tokens', message: `the agent used over ${MAX_TOKENS} tokens` };
  const minutes = opening.model.flex ? MAX_FLEX_MINUTES : MAX_MODEL_MINUTES;
  if (totals.durationMs >= minutes * 60_000) {
    return { cause: 'time', message: `the agent did not finish in ${minutes} minutes` };
  }
  if (context.turns === 0 && context.tokens > roomOf(opening.model)) {
    return { cause: 'overflow', message: `the task does not fit the window of ${opening.model.name}` };
  }
  return undefined;
}

/** What the model must be told before its next turn, if anything. */
export function nudge(transcript: Transcript, role: Role): NudgeStep | undefined {
  if (transcript.isRequestFixed) return undefined;
  const { totals, context, lastReply, opening } = transcript;
  const finish = role.finish.spec.name;
  const say = (text: string): NudgeStep => ({ type: 'nudge', text });

  if (context.turns > 1 && context.tokens > HAND_OFF_AT * roomOf(opening.model)) {
    const text = `Your context is nearly full. Call ${finish} if you are ready; otherwise call write_handoff.`;
    return { ...say(text), tools: [role.finish.spec, writeHandoff.spec] };
  }
  if (lastReply?.end === 'length')
    return say('Your reply was cut off at the output limit. Be briefer, or send it in parts.');
  if (totals.emptyTurns > 0) return say(`Only tool calls count; prose is not read. Call ${finish} to finish.`);
  if (transcript.repetition >= WARN_AT_REPEATS) {
    return say(`You are repeating a call, and its outcome will not change. Do something else, or call ${finish}.`);
  }
  if (totals.turns % role.usualTurns === 0 || totals.turns === MAX_TURNS - 1) {
    return say(`You have taken ${totals.turns} turns. Call ${finish} soon, and state what you could not settle.`);
  }
  return undefined;
}

/** A model may edit and submit in one reply. If an edit failed, a test that passes would accept half the work, or none. */
export function finishAfterError(transcript: Transcript, role: Role, { name }: ToolCall): ToolStep | undefined {
  if (role.capability !== 'edit' || name !== role.finish.spec.name || !transcript.hasUnseenError) return undefined;
  const nextAction = `Deal with that, and call ${name} again.`;
  return { type: 'tool', name, ...toolError('not_submitted', 'An earlier call of this reply failed.', nextAction) };
}
