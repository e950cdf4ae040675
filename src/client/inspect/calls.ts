import pLimit from 'p-limit';
import { resumeTranscript } from '../../agents/conversation.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { CallDetail, CallLine, CallTrace } from '../../contracts/trace.ts';
import { type Call, callsIn, usageOf } from '../../models/bill.ts';
import type { Entry, Ledger } from '../../record/ledger.ts';
import { RecordReader } from '../../record/record.ts';
import { currentState } from '../../record/runs.ts';
import { Journal } from '../../store/journal.ts';
import { readState } from '../../store/runs.ts';
import { DamagedError } from '../../store/store.ts';
import type { OpenedRun } from './open.ts';

const PARALLEL_READS = 32;

/** Every call of a run, in plan order. */
export async function listCalls(opened: OpenedRun): Promise<CallLine[]> {
  const limit = pLimit(PARALLEL_READS);
  const linesOf = async (entry: Entry) => (await readCalls(opened, entry)).calls.map(({ line }) => line);
  return (await Promise.all((await ledgerOf(opened)).map((entry) => limit(linesOf, entry)))).flat();
}

/** The request is rebuilt from the journal, and given only if it has the hash of the one that was sent. */
export async function showCall(opened: OpenedRun, id: string): Promise<CallDetail> {
  const [agent, number] = id.split(':');
  const entry = (await ledgerOf(opened)).find(({ task }) => task.agent === agent);
  const { steps = [], calls = [] } = entry ? await readCalls(opened, entry) : {};
  const call = calls[Number(number) - 1];
  const { run } = opened.manifest;
  if (!call) throw new UsageError(`Run ${run} has no call "${id}". \`muster calls ${run}\` lists them.`);

  const transcript = await resumeTranscript(opened.session.store, steps.slice(0, steps.indexOf(call.claim)));
  if (transcript?.measure().hash !== call.claim.request) {
    throw new DamagedError(
      `The journal of ${agent} does not rebuild that request. See \`muster replay ${run} --agents\`.`,
    );
  }
  const reply = call.answer?.type === 'reply' ? call.answer.message : null;
  return { ...call.line, requestHash: call.claim.request, request: transcript.request, reply };
}

/** An agent's calls, each with the tools that it asked for and what they gave. */
export async function traceCalls(opened: OpenedRun, entry: Entry): Promise<CallTrace[]> {
  const { steps, calls } = await readCalls(opened, entry);
  return calls.map((call, index) => {
    const next = calls[index + 1];
    const outcomes = steps
      .slice(steps.indexOf(call.claim), next && steps.indexOf(next.claim))
      .filter((step) => step.type === 'tool');
    const { text = '', calls: asked = [] } = call.answer?.type === 'reply' ? call.answer.message : {};
    const tools = asked.map((tool, position) => ({ ...tool, output: outcomes[position]?.output }));
    return { ...call.line, text, tools };
  });
}

export async function ledgerOf({ session: { store }, manifest, reader }: OpenedRun): Promise<Ledger> {
  return (await (reader ?? new RecordReader(store, manifest)).readWhatIsSound(await readState(store, manifest))).ledger;
}

/** A call with no answer is in flight if it is its agent's last step, and the run is running. */
async function readCalls({ session, manifest }: OpenedRun, entry: Entry) {
  const { steps } = await Journal.open(session.store, manifest.run, entry.task.agent);
  const last = steps.at(-1);
  const isWaiting = last?.type === 'claim' && (await currentState(session, manifest)).status === 'running';
  const calls = callsIn(steps).map((call, index) => {
    const line = lineOf(entry, call, index);
    return { ...call, line: isWaiting && call.claim === last ? { ...line, outcome: 'in_flight' as const } : line };
  });
  return { steps, calls };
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
