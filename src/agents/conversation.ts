import type { Assignment, Task } from '../contracts/agent.ts';
import type { OpenStep, Preamble, Step } from '../contracts/journal.ts';
import type { PinnedModel } from '../contracts/model.ts';
import { getJsonArtifact, putJsonArtifact } from '../store/artifacts.ts';
import type { Store } from '../store/store.ts';
import { roomOf } from './limits.ts';
import { type Prelude, type Role, roleOf, toolsOf } from './role.ts';
import type { RunContext } from './run-context.ts';
import { Transcript } from './transcript.ts';

export function preambleOf(task: Task, context: RunContext): Preamble {
  return { system: roleOf(context.kind, task).system(context), tools: toolsOf(task, context).map((tool) => tool.spec) };
}

/** The first step of a conversation. It is recorded whole, so a later change to a prompt cannot change a past run. */
export async function openingStep(
  context: RunContext,
  task: Assignment,
  model: PinnedModel,
  choice: number,
  prelude?: Prelude,
): Promise<OpenStep> {
  const role = roleOf(context.kind, task);
  const { text, shown } = await role.brief(task, context, roomOf(model), prelude);
  const preamble = await putJsonArtifact(context.store, preambleOf(task, context));
  return { type: 'open', model, choice, preamble, brief: text.toWellFormed(), shown, work: prelude?.work };
}

export async function beginTranscript(store: Store, step: OpenStep, role?: Role): Promise<Transcript> {
  return new Transcript(step, await getJsonArtifact<Preamble>(store, step.preamble), role?.emptyWork);
}

/** The state of the last conversation among these steps. Its requests can be rebuilt without the role. */
export async function resumeTranscript(
  store: Store,
  steps: readonly Step[],
  role?: Role,
): Promise<Transcript | undefined> {
  const start = steps.findLastIndex((step) => step.type === 'open');
  const first = steps[start];
  if (first?.type !== 'open' || steps.slice(start).some((step) => step.type === 'damage')) return undefined;
  const transcript = await beginTranscript(store, first, role);
  for (const step of steps.slice(start + 1)) transcript.add(step);
  return transcript;
}
