import type { Assignment, Result, Stop } from '../contracts/agent.ts';
import type { Step } from '../contracts/journal.ts';
import type { PinnedModel } from '../contracts/model.ts';
import type { AgentCall, AgentExit, AgentOutcome } from '../contracts/protocol/fan-out.ts';
import { unite } from '../findings/spans.ts';
import { billOf, chargesIn } from '../models/bill.ts';
import type { Models } from '../models/client.ts';
import { isReporting } from '../record/ledger.ts';
import { FencedError, Journal } from '../store/journal.ts';
import { askModel } from './ask-model.ts';
import { beginTranscript, openingStep, resumeTranscript } from './conversation.ts';
import { NeedsBudget, searchModelsOf } from './embedding.ts';
import { type Ending, type Interruption, runLoop } from './loop.ts';
import { offerForReuse } from './reuse/offers.ts';
import { ReusableReplies, reuseKeyOf } from './reuse/replies.ts';
import { type Role, roleOf } from './role.ts';
import type { RunContext } from './run-context.ts';
import { useTool } from './tools/use.ts';
import { Transcript } from './transcript.ts';
import { warningOf } from './warning.ts';

export interface Attempt {
  context: RunContext;
  task: Assignment;
  call: AgentCall;
  models: Models;
  signal: AbortSignal;
  isOvertaken?(): Promise<boolean>;
  /** Told of each step of a conversation, as it is taken. */
  onStep?: (step: Step, model: PinnedModel) => void;
}

/** Takes an agent as far as it can go now. Any number of attempts, even at once, amount to one agent. */
export async function runAgent(attempt: Attempt): Promise<AgentOutcome> {
  const { context, task, call } = attempt;
  const journal = await Journal.open(context.store, call.run, task.agent);
  // Asked after the journal is read. An attempt that is given up later has an old view, and loses the next entry.
  if (await attempt.isOvertaken?.()) throw new FencedError(`A later attempt has taken ${task.agent} over.`);
  const known = journal.steps.length;
  const progressed = () => journal.steps.slice(known).some((step) => step.type === 'reply');
  const last = journal.steps.at(-1);
  try {
    const exit = last?.type === 'result' ? ended(last.result) : await work(attempt, journal, progressed);
    // The lease is about to be lent to others, so no earlier attempt may go on spending it.
    if (exit.kind === 'needs' && journal.steps.length === known) await journal.fence();
    return { ...exit, ...chargesIn(journal.steps, call.epoch), progressed: progressed() };
  } finally {
    // Also when cancelled: a reply that has been paid for is kept.
    await journal.sync();
  }
}

async function work(attempt: Attempt, journal: Journal, progressed: () => boolean): Promise<AgentExit> {
  const { context, task, call } = attempt;
  const role = roleOf(context.kind, task);
  // Until a call is claimed, a reader has nothing that is worth a write.
  if (role.capability !== 'edit') journal.holdUntilSync();
  let transcript = (await resumeTranscript(context.store, journal.steps, role)) ?? (await begin(attempt, journal, 0));
  while (transcript instanceof Transcript) {
    const key = reuseKeyOf(context, task, transcript);
    const reached = await converse(attempt, journal, transcript, key);
    const ending = stopIfHopeless(reached, call.lastTry && !progressed());
    const fallback = transcript.opening.choice + 1;
    if (modelsFor(attempt)[fallback] && isModelsFault(ending)) {
      transcript = await begin(attempt, journal, fallback);
      continue;
    }
    if (ending.kind === 'needs' || ending.kind === 'setback') return ending;
    const stop = ending.kind === 'stopped' ? ending.stop : undefined;
    const exit = await conclude(attempt, journal, resultOf(role, transcript, stop), key);
    return { ...exit, warning: warningOf(journal.steps, transcript, stop) };
  }
  return conclude(attempt, journal, transcript);
}

/** Opens a conversation with one of the role's models, unless code alone already has the result. */
async function begin(attempt: Attempt, journal: Journal, choice: number): Promise<Transcript | Result> {
  const { context, task, signal } = attempt;
  const model = modelsFor(attempt)[choice];
  const role = roleOf(context.kind, task);
  const prelude = await role.prelude?.(task, context, signal);
  if (prelude?.isDone || prelude?.stop || !model) {
    const stop = prelude?.isDone ? undefined : (prelude?.stop ?? { cause: 'not_done', message: 'it needs a model' });
    return resultOf(role, { work: { ...role.emptyWork, ...prelude?.work }, shown: [] }, stop);
  }
  const step = await openingStep(context, task, model, choice, prelude);
  journal.append(step);
  return beginTranscript(context.store, step, role);
}

function modelsFor({ context, task }: Attempt): PinnedModel[] {
  const { models, panel = [] } = context.manifest;
  // A panelist has no fallback: another model would be another opinion.
  if (task.panelist) return panel.slice(task.panelist.index, task.panelist.index + 1);
  return models?.[roleOf(context.kind, task).capability] ?? [];
}

async function converse(
  attempt: Attempt,
  journal: Journal,
  transcript: Transcript,
  reuseKey: string,
): Promise<Ending | Interruption> {
  const { context, task, call, models, signal } = attempt;
  const role = roleOf(context.kind, task);
  const reusable = await ReusableReplies.find(context, task, reuseKey);
  journal.borrowsFrom = reusable?.journal;
  const record = (step: Step) => {
    journal.append(step);
    transcript.add(step);
    attempt.onStep?.(step, transcript.opening.model);
  };
  const calling = { call, models, journal, reusable, signal, record };
  const searchModels = searchModelsOf(context, calling);
  return runLoop({
    role,
    transcript,
    signal,
    record,
    async useTool(asked) {
      const moved = await reusable?.argumentsAfter(journal.steps, asked);
      const caller = { role, transcript, context, task, signal, searchModels };
      const step = await useTool({ ...asked, arguments: moved ?? asked.arguments }, caller);
      return moved ? { ...step, arguments: moved } : step;
    },
    askModel: () => askModel(transcript, calling),
  }).catch((error): Interruption => {
    if (error instanceof NeedsBudget) return { kind: 'needs', needs: error.needs };
    throw error;
  });
}

/** Turns a setback that waiting cannot fix into a stop. */
function stopIfHopeless(ending: Ending | Interruption, lastTry: boolean): Ending | Interruption {
  if (ending.kind !== 'setback') return ending;
  const stop = (cause: Stop['cause']): Ending => ({ kind: 'stopped', stop: { cause, message: ending.message } });
  if (ending.failure === 'overflow') return stop('overflow');
  if (ending.failure === 'rejected' || ending.failure === 'flagged') return stop('refusal');
  return ending.failure === 'flaky' && lastTry ? stop('provider') : ending;
}

function isModelsFault(ending: Ending | Interruption): boolean {
  if (ending.kind === 'stopped') return ending.stop.cause === 'provider' || ending.stop.cause === 'refusal';
  return ending.kind === 'setback' && ending.failure !== 'flaky' && ending.failure !== 'busy';
}

async function conclude({ context, task, call }: Attempt, journal: Journal, reached: Result, reuseKey?: string) {
  const { stop } = reached;
  const result = { ...reached, ...(await roleOf(context.kind, task).epilogue?.(task, context, reached, stop)) };
  journal.append({ type: 'result', result, bill: billOf(journal.steps) });
  await journal.sync();
  const lookedOutside = journal.steps.some((step) => step.type === 'tool' && step.outside);
  if (reuseKey && !stop && result.skipped.length === 0 && !lookedOutside) {
    await offerForReuse(context.store, reuseKey, { run: call.run, agent: task.agent });
  }
  return ended(result);
}

export function resultOf(
  role: Role,
  { work, shown }: Pick<Transcript, 'work' | 'shown'>,
  stop: Stop | undefined,
): Result {
  return {
    ...(stop ? { status: 'failed', stop } : { status: 'done' }),
    evidence: role.evidenceIn?.(work) ?? [],
    scopeCovered: unite(shown),
    ...work,
  };
}

function ended(result: Result): Extract<AgentExit, { kind: 'ended' }> {
  return {
    kind: 'ended',
    failed: result.status === 'failed' && !result.isDeferred,
    findings: isReporting(result) ? result.findings.length : 0,
  };
}
