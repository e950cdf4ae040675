import type { Step } from '../contracts/journal.ts';
import type { Reply } from '../contracts/model.ts';
import type { AgentCall } from '../contracts/protocol/fan-out.ts';
import { NOTHING, type Spend } from '../contracts/protocol/spending.ts';
import { estimateTokens } from '../contracts/tokens.ts';
import { worstCase } from '../models/bill.ts';
import type { Models } from '../models/client.ts';
import { ModelFailure } from '../models/failure.ts';
import type { Journal } from '../store/journal.ts';
import { capRange } from './caps.ts';
import type { Interruption } from './loop.ts';
import type { ReusableReplies } from './reuse/replies.ts';
import type { Transcript } from './transcript.ts';

export interface CallContext {
  call: AgentCall;
  models: Models;
  journal: Journal;
  reusable: ReusableReplies | undefined;
  signal: AbortSignal;
  record(step: Step): void;
}

/** The flex tier refuses while the provider is busy, which can last all evening. */
const FLEX_PATIENCE_MS = 6 * 3_600_000;

/** Gets the next reply into the journal: from an earlier run if one has seen the same, else from the model. */
export async function askModel(transcript: Transcript, context: CallContext): Promise<Interruption | undefined> {
  const { call, journal, signal, record } = context;
  const { model } = transcript.opening;
  const { hash, bytes } = transcript.measure();
  const claim = (worst: Spend, maxOutputTokens: number) => {
    const size = { worst, inputTokens: estimateTokens(bytes), maxOutputTokens };
    record({ type: 'claim', epoch: call.epoch, request: hash, ...size, at: new Date().toISOString() });
  };

  const known = await context.reusable?.replyAfter(journal.steps);
  if (known) {
    claim(NOTHING, model.maxOutputTokens);
    record(known);
    return undefined;
  }

  let inputTokens = Math.min(bytes, transcript.context.mostTokens);
  let caps = capRange(model, inputTokens, context);
  if (caps.most < caps.least) {
    inputTokens = Math.min(inputTokens, (await context.models.count(model, transcript.request, signal)) ?? Infinity);
    caps = capRange(model, inputTokens, context);
  }
  if (caps.most < caps.least) return { kind: 'needs', needs: worstCase(model, inputTokens, caps.least) };

  const turn = await context.models.admit(model, transcript.request, caps, signal);
  try {
    const { maxOutputTokens, isLowered } = turn;
    claim(worstCase(model, inputTokens, maxOutputTokens), maxOutputTokens);
    await journal.sync();
    const started = Date.now();
    const reply = await turn.call();
    const discarded = isLowered && filledCap(reply, maxOutputTokens);
    record({ type: 'reply', ...reply, durationMs: Date.now() - started, ...(discarded && { discarded }) });
    return undefined;
  } catch (error) {
    if (!(error instanceof ModelFailure)) throw error;
    const { kind, message, billed, retryAfterMs } = error;
    record({ type: 'failure', kind, message, billed });
    const patienceMs = model.flex && kind === 'busy' ? FLEX_PATIENCE_MS : undefined;
    return { kind: 'setback', failure: kind, message, retryAfterMs, patienceMs };
  } finally {
    turn.end();
  }
}

/** A reply can also be cut off by the end of the window, which a higher cap would not move. */
function filledCap({ end, usage }: Reply, maxOutputTokens: number): boolean {
  return end === 'length' && (usage.estimated || usage.outputTokens >= 0.9 * maxOutputTokens);
}
