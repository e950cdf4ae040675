import type { Step } from '../contracts/journal.ts';
import type { PinnedModel } from '../contracts/model.ts';
import { type AgentCall, type Budget, fits, NOTHING, plus, type Spend } from '../contracts/protocol.ts';
import { estimateTokens } from '../contracts/tokens.ts';
import { chargedIn, worstCase } from '../models/bill.ts';
import type { Models } from '../models/client.ts';
import { ModelFailure } from '../models/failure.ts';
import type { Journal } from '../store/journal.ts';
import type { Interruption } from './loop.ts';
import type { ReusableReplies } from './reuse.ts';
import type { Transcript } from './transcript.ts';

export interface CallContext {
  call: AgentCall;
  models: Models;
  journal: Journal;
  reusable: ReusableReplies | undefined;
  signal: AbortSignal;
  record(step: Step): void;
}

const MIN_OUTPUT_TOKENS = 1024;
/** The most of a budget that one reply may hold back from the other agents. */
const REPLY_SHARE = 0.1;

/** Gets the next reply into the journal: from an earlier run if one had this very request, else from the model. */
export async function askModel(transcript: Transcript, context: CallContext): Promise<Interruption | undefined> {
  const { call, journal, signal, record } = context;
  const { model } = transcript.opening;
  const { hash, bytes } = transcript.measure();
  const maxOutputTokens = outputCap(model, call.budget);
  const claim = (worst: Spend) => {
    const size = { worst, inputTokens: estimateTokens(bytes), maxOutputTokens };
    record({ type: 'claim', epoch: call.epoch, request: hash, ...size, at: new Date().toISOString() });
  };

  const known = context.reusable?.get(hash);
  if (known) {
    claim(NOTHING);
    record(known);
    return undefined;
  }

  const worst = worstCase(model, bytes, maxOutputTokens);
  if (!fits(plus(chargedIn(journal.steps, call.epoch), worst), call.ceiling)) return { kind: 'needs', needs: worst };

  const release = await context.models.admit(model, transcript.request, signal);
  try {
    claim(worst);
    await journal.sync();
    const started = Date.now();
    const reply = await context.models.call(model, transcript.request, { maxOutputTokens, signal });
    record({ type: 'reply', ...reply, durationMs: Date.now() - started });
    return undefined;
  } catch (error) {
    if (!(error instanceof ModelFailure)) throw error;
    const { kind, message, billed, retryAfterMs } = error;
    record({ type: 'failure', kind, message, billed });
    return { kind: 'setback', failure: kind, message, retryAfterMs };
  } finally {
    release();
  }
}

export function outputCap(model: PinnedModel, budget: Budget): number {
  const usdPerToken = worstCase(model, 0, 1).usd;
  const affordable = Math.min(
    budget.tokens ?? Infinity,
    usdPerToken ? (budget.usd ?? Infinity) / usdPerToken : Infinity,
  );
  return Math.min(model.maxOutputTokens, Math.max(MIN_OUTPUT_TOKENS, Math.floor(affordable * REPLY_SHARE)));
}
