import { isDeepStrictEqual } from 'node:util';
import type { Assignment, Result } from '../contracts/agent.ts';
import type { ClaimStep, ResultStep, Step, ToolStep } from '../contracts/journal.ts';
import type { Checked, Mismatch } from '../contracts/replay.ts';
import { recheck } from '../findings/evidence.ts';
import { billOf } from '../models/bill.ts';
import { Journal } from '../store/journal.ts';
import { NotInBundle } from '../workspace/snapshot/bundled.ts';
import { beginTranscript } from './conversation.ts';
import { type Role, roleOf } from './role.ts';
import { resultOf } from './run.ts';
import type { RunContext } from './run-context.ts';
import { useTool } from './tools/use.ts';
import type { Transcript } from './transcript.ts';

type Fault = Omit<Mismatch, 'where'>;

interface Replaying {
  context: RunContext;
  task: Assignment;
  role: Role;
  steps: Step[];
  transcript: Transcript;
  checked: Checked;
}

const LINES_BEFORE = 6;
const LINES_AFTER = 14;

/**
 * Takes an agent through its journal again, and adds to `checked` what held. Prompts and the wording of tools come
 * from the record, so that a journal outlives changes to them. What the agent concluded is worked out anew.
 */
export async function replayAgent(
  context: RunContext,
  task: Assignment,
  checked: Checked,
): Promise<Mismatch | undefined> {
  const { steps } = await Journal.open(context.store, context.manifest.run, task.agent);
  const role = roleOf(context.kind, task);
  let transcript: Transcript | undefined;
  for (const [index, step] of steps.entries()) {
    if (step.type === 'damage')
      return { where: task.agent, problem: `Journal entry ${step.key} is damaged or missing.` };
    if (step.type === 'open') transcript = await beginTranscript(context.store, step, role);
    const where = `${task.agent}, step ${index + 1} (${step.type})`;
    // Where rules sufficed, the result is all there is.
    if (!transcript && step.type === 'result') break;
    if (!transcript) return { where, problem: 'The journal does not begin with a conversation.' };
    const fault = await check(step, { context, task, role, steps, transcript, checked });
    if (fault) return { where, ...fault };
    transcript.add(step);
  }
  if (steps.length > 0) checked.agents++;
  return undefined;
}

async function check(step: Step, replaying: Replaying): Promise<Fault | undefined> {
  if (step.type === 'claim') return checkRequest(step, replaying);
  if (step.type === 'tool') return checkOutcome(step, replaying);
  return step.type === 'result' ? checkResult(step, replaying) : undefined;
}

function checkRequest({ request }: ClaimStep, { transcript, checked }: Replaying): Fault | undefined {
  checked.requests++;
  const problem =
    'The request that was sent is not the one that the steps before it rebuild. One of those has changed.';
  return difference(problem, { request }, { request: transcript.measure().hash });
}

/** No later request vouches for an agent's last reply, so the call that finished it is run again. */
async function checkOutcome(step: ToolStep, replaying: Replaying): Promise<Fault | undefined> {
  const { context, task, role, transcript, checked } = replaying;
  const [call] = transcript.waiting;
  if (call?.name !== step.name) return difference('The model asked for another tool.', step.name, call?.name ?? null);
  if (!step.finished || !onlyReads(role)) return undefined;
  const caller = { role, transcript, context, task, signal: new AbortController().signal };
  try {
    const again = await useTool({ ...call, arguments: step.arguments ?? call.arguments }, caller);
    checked.results++;
    return difference('The reply does not lead to the work that was recorded.', step.work ?? {}, again.work ?? {});
  } catch (error) {
    if (error instanceof NotInBundle) return undefined;
    throw error;
  }
}

async function checkResult({ result, bill }: ResultStep, replaying: Replaying): Promise<Fault | undefined> {
  const { context, role, steps, transcript, checked } = replaying;
  for (const evidence of onlyReads(role) ? result.evidence : []) {
    const problem = await recheck(context.source, evidence);
    if (problem) return { problem: `Its evidence does not hold: ${problem}.` };
    checked.quotes++;
  }
  const again = resultOf(role, transcript, result.stop);
  // An epilogue adds these to a failed agent's result, from files that a bundle does not hold.
  const { openQuestions, artifacts } = result.stop && role.epilogue ? result : again;
  const replayed = { ...again, openQuestions, artifacts };
  return (
    difference('Its steps do not add up to its result.', withoutOthersFields(result, again), replayed) ??
    difference('Its calls do not add up to its bill.', bill, billOf(steps))
  );
}

/** An agent that edits finishes by running a command, and quotes its own copy of the files. */
function onlyReads({ capability }: Role): boolean {
  return capability !== 'edit';
}

/** A result that Muster 0.1 stored also has every other role's fields, empty. */
function withoutOthersFields(recorded: Result, replayed: Result): object {
  const isEmpty = (value: unknown) => typeof value === 'object' && Object.keys(value ?? {}).length === 0;
  return Object.fromEntries(Object.entries(recorded).filter(([key, value]) => key in replayed || !isEmpty(value)));
}

/** The lines around the first that differs. A field that a later version has added at the top is no difference. */
export function difference(problem: string, recorded: unknown, replayed: unknown): Fault | undefined {
  const [before, whole] = JSON.parse(JSON.stringify([recorded, replayed]));
  const after =
    typeof before === 'object' ? Object.fromEntries(Object.keys(before).map((key) => [key, whole[key]])) : whole;
  if (isDeepStrictEqual(before, after)) return undefined;
  const [old = [], now = []] = [before, after].map((value) => JSON.stringify(value, null, 2).split('\n'));
  const first = old.findIndex((line, index) => line !== now[index]);
  const around = (lines: string[]) => lines.slice(Math.max(0, first - LINES_BEFORE), first + LINES_AFTER).join('\n');
  return { problem, recorded: around(old), replayed: around(now) };
}
