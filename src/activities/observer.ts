import type { Assignment } from '../contracts/agent.ts';
import type { Step } from '../contracts/journal.ts';
import type { Manifest } from '../contracts/manifest.ts';
import type { PinnedModel } from '../contracts/model.ts';
import type { AgentCall, AgentOutcome } from '../contracts/protocol/fan-out.ts';
import type { RunStatus } from '../contracts/protocol/run-state.ts';

/** Is told what a worker does, for logs, metrics or traces. It can change nothing. */
export interface Observer {
  attemptBegan(call: AgentCall, task: Assignment): AttemptObserver;
  runEnded(manifest: Manifest, epoch: number, status: RunStatus): void;
}

export interface AttemptObserver {
  /** Only new steps: not those that an earlier attempt left in the journal. */
  step(step: Step, model: PinnedModel): void;
  /** Without an outcome, the attempt was cut short. */
  end(outcome?: AgentOutcome): void;
}

export function outcomeName(outcome: AgentOutcome | undefined): string {
  if (outcome?.kind === 'ended') return outcome.failed ? 'failed' : 'done';
  return outcome ? { needs: 'out_of_budget', setback: 'setback' }[outcome.kind] : 'interrupted';
}
