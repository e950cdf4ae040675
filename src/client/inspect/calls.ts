import pLimit from 'p-limit';
import { resumeTranscript } from '../../agents/conversation.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Step } from '../../contracts/journal.ts';
import type { CallDetail, CallLine, CallTrace } from '../../contracts/trace.ts';
import { type Call, callsIn, usageOf } from '../../models/bill.ts';
import type { Entry, Ledger } from '../../record/ledger.ts';
import { RecordReader } from '../../record/record.ts';
import { Journal } from '../../store/journal.ts';
import { readState } from '../../store/runs.ts';
import { DamagedError } from '../../store/store.ts';
import type { OpenedRun } from './open.ts';

const PARALLEL_READS = 32;

/** Every call of a run, in plan order. */
export async function listCalls(opened: OpenedRun): Promise<CallLine[]> {
  const limit = pLimit(PARALLEL_READS);
  const linesOf = async (entry: Entry) =>
    callsIn(await stepsOf(opened, entry)).map((call, index) => lineOf(entry, call, index));
  return (await Promise.all((await ledgerOf(opened)).map((entry) => limit(linesOf, entry)))).flat();
}

/** The request is rebuilt from the journal, and given only if it has the hash of the one that was sent. */
export async function showCall(opened: OpenedRun, id: string): Promise<CallDetail> {
  const [agent, number] = id.split(':');
  const entry = (await ledgerOf(opened)).find(({ task }) => task.agent === agent);
  const steps = entry ? await stepsOf(opened, entry) : [];
  const index = Number(number) - 1;
  const call = callsIn(steps)[index];
  const { run } = opened.manifest;
  if (!entry || !call) throw new UsageError(`Run ${run} has no call "${id}". \`muster calls ${run}\` lists them.`);

  const transcript = await resumeTranscript(opened.session.store, steps.slice(0, steps.indexOf(call.claim)));
  if (transcript?.measure().hash !== call.claim.request) {
    throw new DamagedError(
      `The journal of ${agent} does not rebuild that request. See \`muster replay ${run} --agents\`.`,
    );
  }
  const reply = call.answer?.type === 'reply' ? call.answer.message : null;
  return { ...lineOf(entry, call, index), requestHash: call.claim.request, request: transcript.request, reply };
}

/** An agent's calls, each with the tools that it asked for and what they gave. */
export async function traceCalls(opened: OpenedRun, entry: Entry): Promise<CallTrace[]> {
  const steps = await stepsOf(opened, entry);
  const calls = callsIn(steps);
  return calls.map((call, index) => {
    const next = calls[index + 1];
    const outcomes = steps
      .slice(steps.indexOf(call.claim), next && steps.indexOf(next.claim))
      .filter((step) => step.type === 'tool');
    const { text = '', calls: asked = [] } = call.answer?.type === 'reply' ? call.answer.message : {};
    const tools = asked.map((tool, position) => ({ ...tool, output: outcomes[position]?.output }));
    return { ...lineOf(entry, call, index), text, tools };
  });
}

export async function ledgerOf({ session: { store }, manifest, reader }: OpenedRun): Promise<Ledger> {
  return (await (reader ?? new RecordReader(store, manifest)).readWhatIsSound(await readState(store, manifest))).ledger;
}

async function stepsOf({ session, manifest }: OpenedRun, { task }: Entry): Promise<Step[]> {
  return (await Journal.open(session.store, manifest.run, task.agent)).steps;
}

function lineOf({ task, batch }: Entry, call: Call, index: number): CallLine {
  const { inputTokens, outputTokens, costUsd, estimatedCalls } = usageOf(call);
  return {
    id: `${task.agent}:${index + 1}`,
    role: task.role,
    phase: batch.phase,
    model: call.model.name,
    at: call.claim.at,
    ...outcomeOf(call),
    inputTokens,
    outputTokens,
    estimated: estimatedCalls > 0,
    costUsd,
  };
}

function outcomeOf({ answer }: Call): Pick<CallLine, 'outcome' | 'detail' | 'durationMs'> {
  if (!answer) return { outcome: 'lost', durationMs: null };
  if (answer.type === 'failure') return { outcome: 'failed', detail: answer.message, durationMs: null };
  if (answer.reusedFrom) return { outcome: 'reused', detail: answer.reusedFrom, durationMs: 0 };
  return { outcome: 'answered', durationMs: answer.durationMs };
}
