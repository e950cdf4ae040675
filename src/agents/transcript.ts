import { isDeepStrictEqual } from 'node:util';
import type { Stop, Work } from '../contracts/agent.ts';
import type { NudgeStep, OpenStep, Preamble, ReplyStep, Step, ToolStep } from '../contracts/journal.ts';
import type { Message, ModelRequest, ToolCall, ToolSpec } from '../contracts/model.ts';
import { fieldsOf } from '../contracts/protocol/fields.ts';
import type { Span } from '../contracts/snapshot.ts';
import { estimateTokens } from '../contracts/tokens.ts';
import { sha256, shortHash } from '../store/artifacts.ts';

export const NO_WORK: Work = { summary: '', openQuestions: [], artifacts: [], skipped: [], decisions: [] };

/** More than any chat template puts around a message or a call. */
const FRAME_TOKENS = 64;

/** What the model is sent. A handoff starts a new one; the rest of the transcript goes on. */
interface Context {
  messages: Message[];
  tools: ToolSpec[];
  tokens: number;
  /** No request can count more: what the server last counted, and a token for each byte since. Infinite before that. */
  mostTokens: number;
  turns: number;
  /** How often each call has had the same outcome. */
  repeats: Map<string, number>;
}

/**
 * An agent's state, as a fold over the steps of one conversation. It has no other input, so a journal always leads
 * back to the same requests, whichever version of the loop wrote it.
 */
export class Transcript {
  context: Context;
  work: Work;
  /** What has been in a request that the model answered. */
  readonly shown: Span[] = [];
  /** The calls of the last reply that have no outcome yet. */
  waiting: ToolCall[] = [];
  lastReply: ReplyStep | undefined;
  finished = false;
  stop: Stop | undefined;
  /** Whether the next request takes no nudge: it is the first, has had its nudge, or has been sent before. */
  isRequestFixed = true;
  /** The most repeats that a call of the last reply has reached. */
  repetition = 0;
  /** Whether a call of the last reply has failed, which the model has yet to hear. */
  hasUnseenError = false;
  readonly totals = { turns: 0, tokens: 0, durationMs: 0, emptyTurns: 0 };
  /** How often each tool has been called with arguments of the right shape. */
  readonly uses = new Map<string, number>();
  private unsent: Span[];

  constructor(
    readonly opening: OpenStep,
    private readonly preamble: Preamble,
    emptyWork = NO_WORK,
  ) {
    this.context = this.freshContext(opening.brief);
    this.unsent = [...opening.shown];
    this.work = { ...emptyWork, ...opening.work };
  }

  get request(): ModelRequest {
    return { system: this.preamble.system, tools: this.context.tools, messages: this.context.messages };
  }

  atStart(): Transcript {
    return new Transcript(this.opening, this.preamble);
  }

  /** The request's identity, and its size in bytes. */
  measure(): { hash: string; bytes: number } {
    const { provider, name } = this.opening.model;
    const text = JSON.stringify([provider, name, this.request]);
    return { hash: sha256(text), bytes: Buffer.byteLength(text) };
  }

  add(step: Step): void {
    if (step.type === 'reply') this.addReply(step);
    else if (step.type === 'tool') this.addOutcome(step);
    else if (step.type === 'nudge') this.addNudge(step);
    else if (step.type === 'claim') this.isRequestFixed = true;
  }

  private addReply(reply: ReplyStep): void {
    const { message, usage } = reply;
    const used = usage.inputTokens + usage.outputTokens;
    this.totals.tokens += used;
    this.totals.durationMs += reply.durationMs;
    if (reply.discarded) return;
    this.context.messages.push(message);
    // Reasoning goes back as it was counted. The text and calls are written anew.
    this.context.mostTokens = usage.estimated ? Infinity : used;
    this.grow([message.text, message.calls], message.calls.length + 1);
    this.context.tokens = Math.max(used, this.context.tokens + tokensIn(JSON.stringify([message.text, message.calls])));
    this.context.turns++;
    this.shown.push(...this.unsent.splice(0));
    this.waiting = [...message.calls];
    this.lastReply = reply;
    this.isRequestFixed = false;
    this.repetition = 0;
    this.hasUnseenError = false;
    this.totals.turns++;
    this.totals.emptyTurns = message.calls.length === 0 || reply.end === 'length' ? this.totals.emptyTurns + 1 : 0;
  }

  private addOutcome(step: ToolStep): void {
    const call = this.waiting.shift();
    const last = this.context.messages.at(-1);
    if (last?.role === 'tool') last.outputs.push(step.output);
    else this.context.messages.push({ role: 'tool', outputs: [step.output] });
    this.context.tokens += tokensIn(step.output);
    this.grow(step.output);
    this.unsent.push(...(step.shown ?? []));
    const [before, after] = [this.work, step.work].map((work) => fieldsOf(work).edits);
    this.work = { ...this.work, ...step.work };
    this.finished = step.finished ?? false;
    this.hasUnseenError ||= step.error !== undefined;
    this.stop ??= step.stop;
    if (step.error !== 'bad_arguments') this.uses.set(step.name, (this.uses.get(step.name) ?? 0) + 1);
    // After an edit, the same read or test is no repetition.
    if (after && !isDeepStrictEqual(after, before)) this.context.repeats.clear();
    this.countRepeat(step, call);
    if (step.handoff) this.handOff(step.handoff);
  }

  private countRepeat({ name, output, error }: ToolStep, call: ToolCall | undefined): void {
    // The same error is the same mistake, however the arguments were varied. Within one reply it counts once.
    const fingerprint = shortHash([name, output, error ?? call?.arguments]);
    const thisTurn = `${fingerprint}@${this.context.turns}`;
    const { repeats } = this.context;
    if (!repeats.has(thisTurn)) repeats.set(thisTurn, 1).set(fingerprint, (repeats.get(fingerprint) ?? 0) + 1);
    this.repetition = Math.max(this.repetition, repeats.get(fingerprint) ?? 0);
  }

  private addNudge({ text, tools }: NudgeStep): void {
    this.context.messages.push({ role: 'user', text });
    this.context.tokens += tokensIn(text);
    this.grow([text, tools]);
    this.context.tools = tools ?? this.context.tools;
    this.isRequestFixed = true;
  }

  private grow(added: unknown, frames = 1): void {
    this.context.mostTokens += Buffer.byteLength(JSON.stringify(added)) + frames * FRAME_TOKENS;
  }

  private handOff(packet: string): void {
    this.context = this.freshContext(`${this.opening.brief}\n\n${packet}`);
    this.unsent = [];
    this.waiting = [];
    this.isRequestFixed = true;
  }

  private freshContext(text: string): Context {
    const tokens = tokensIn(JSON.stringify(this.preamble)) + tokensIn(text);
    return {
      messages: [{ role: 'user', text }],
      tools: this.preamble.tools,
      tokens,
      mostTokens: Infinity,
      turns: 0,
      repeats: new Map(),
    };
  }
}

export function tokensIn(text: string): number {
  return estimateTokens(Buffer.byteLength(text));
}
