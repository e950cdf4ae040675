import type { Stop } from '../contracts/agent.ts';
import type { Step, ToolStep } from '../contracts/journal.ts';
import type { ToolCall } from '../contracts/model.ts';
import type { AgentExit } from '../contracts/protocol/fan-out.ts';
import { finishAfterError, hardStop, nudge } from './limits.ts';
import type { Role } from './role.ts';
import type { Transcript } from './transcript.ts';

/** The agent cannot go on just now. The workflow decides when it may. */
export type Interruption = Exclude<AgentExit, { kind: 'ended' }>;

export type Ending = { kind: 'finished' } | { kind: 'stopped'; stop: Stop };

export interface Agent {
  role: Role;
  transcript: Transcript;
  signal: AbortSignal;
  /** Adds a step to the journal, and so to the transcript. */
  record(step: Step): void;
  useTool(call: ToolCall): Promise<ToolStep>;
  /** Records the model's reply, or says why there is none. */
  askModel(): Promise<Interruption | undefined>;
}

/** The transcript alone says what comes next, so after a crash the loop goes on where the journal ends. */
export async function runLoop(agent: Agent): Promise<Ending | Interruption> {
  const { role, transcript } = agent;
  for (;;) {
    agent.signal.throwIfAborted();

    const stop = hardStop(transcript, role);
    if (stop) return { kind: 'stopped', stop };

    const [call] = transcript.waiting;
    if (call) {
      agent.record(finishAfterError(transcript, role, call) ?? (await agent.useTool(call)));
      continue;
    }
    if (transcript.finished) return { kind: 'finished' };

    const reminder = nudge(transcript, role);
    if (reminder) agent.record(reminder);

    const interruption = await agent.askModel();
    if (interruption) return interruption;
  }
}
