import { describeTask } from '../../agents/role.ts';
import type { AgentLine } from '../../contracts/browsing.ts';
import { sum } from '../../contracts/collections.ts';
import type { Step } from '../../contracts/journal.ts';
import { parseJson } from '../../contracts/json.ts';
import type { ToolCall } from '../../contracts/model.ts';
import { fieldsOf } from '../../contracts/protocol/fields.ts';
import { kindOf } from '../../kinds/kind.ts';
import { billOf, type Call, callsIn } from '../../models/bill.ts';
import type { Entry } from '../../record/ledger.ts';
import { Journal } from '../../store/journal.ts';
import type { OpenedRun } from './open.ts';

export type Planned = Pick<Entry, 'task' | 'batch'>;

const MAX_DOING_CHARS = 300;

/** An agent as its journal has it now. `active` is what the run's progress says is being worked on. */
export async function readAgent(
  { session, manifest }: OpenedRun,
  { task, batch }: Planned,
  active: ReadonlySet<string>,
): Promise<AgentLine> {
  const { steps } = await Journal.open(session.store, manifest.run, task.agent);
  const last = steps.at(-1);
  const unit = describeTask(kindOf(session, manifest), task);
  const state = last?.type === 'result' ? last.result.status : active.has(unit) ? 'working' : 'idle';
  const calls = callsIn(steps);
  return {
    agent: task.agent,
    role: task.role,
    phase: batch.phase,
    unit,
    state,
    doing: (state === 'idle' ? 'Waits for its turn.' : doingOf(last, calls)).slice(0, MAX_DOING_CHARS),
    tokens: tokensOf(steps),
    calls: calls.map((call) => spanOf(call, state === 'working' && call === calls.at(-1))),
  };
}

function doingOf(last: Step | undefined, calls: Call[]): string {
  if (last?.type === 'result') return last.result.stop?.message ?? last.result.summary;
  if (last?.type === 'failure') return `Will try again: ${last.message}`;
  const reply = calls.map(({ answer }) => answer).findLast((answer) => answer?.type === 'reply');
  const tools = reply?.message.calls.map(describeToolCall).join(', ');
  if (last?.type !== 'claim') return tools ? `Runs ${tools}` : 'Reads its unit';
  return `Call ${calls.length} to ${calls.at(-1)?.model.name}${tools ? `, after ${tools}` : ''}`;
}

function describeToolCall({ name, arguments: text }: ToolCall): string {
  const { path, pattern, glob } = fieldsOf(parseJson(text));
  return `${name} ${path ?? pattern ?? glob ?? ''}`.trim();
}

function tokensOf(steps: Step[]): number {
  return sum(Object.values(billOf(steps).byModel), ({ inputTokens, outputTokens }) => inputTokens + outputTokens);
}

function spanOf({ claim, answer }: Call, isLatest: boolean): AgentLine['calls'][number] {
  const startMs = Date.parse(claim.at);
  if (!answer && isLatest) return { startMs, endMs: null };
  return { startMs, endMs: startMs + (answer?.type === 'reply' && !answer.reusedFrom ? answer.durationMs : 0) };
}
