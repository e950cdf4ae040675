// No activity outlives a continue-as-new, but an agent can. When its workflow is about to continue, its activity returns
// while it works on in this process, under the same lease, and the next execution's activity joins it.

import { setMaxListeners } from 'node:events';
import { type AgentCall, type AgentOutcome, CARRIED } from '../contracts/protocol/fan-out.ts';
import { AttemptLost, Joinable } from '../workspace/joinable.ts';

/** Those of one run. */
export class AgentsAtWork {
  private readonly agents = new Map<string, Joinable<AgentOutcome>>();
  private readonly waiting = new Map<AbortController, AgentCall>();
  private closing: string | undefined;

  /** It `mayCarry` only if all of the run's activities come to this process. */
  constructor(private readonly mayCarry: boolean) {}

  async run(
    call: AgentCall,
    signal: AbortSignal,
    work: (signal: AbortSignal) => Promise<AgentOutcome>,
  ): Promise<AgentOutcome | typeof CARRIED> {
    if (!this.mayCarry || !call.execution) return work(signal);
    signal.throwIfAborted();
    const key = `${call.tasks} ${call.index}`;
    const known = this.agents.get(key);
    const agent = known && !known.isStopped ? known : startAgent(work);
    const waiter = new AbortController();
    const stop = () => void agent.stop(signal.reason);
    this.agents.set(key, agent);
    this.waiting.set(waiter, call);
    signal.addEventListener('abort', stop);
    if (call.execution === this.closing) waiter.abort(new AttemptLost());
    try {
      return await agent.join(waiter.signal);
    } catch (error) {
      if (waiter.signal.aborted) return CARRIED;
      throw error;
    } finally {
      signal.removeEventListener('abort', stop);
      this.waiting.delete(waiter);
      if (!waiter.signal.aborted && this.agents.get(key) === agent) this.agents.delete(key);
    }
  }

  /** Has the activities of an execution that is closing return, and leaves their agents at work. */
  letGo(execution: string): void {
    this.closing = execution;
    for (const [waiter, call] of this.waiting) if (call.execution === execution) waiter.abort(new AttemptLost());
  }

  /** Waits until their journals are saved. */
  async stop(): Promise<void> {
    await Promise.all([...this.agents.values()].map((agent) => agent.stop()));
  }
}

function startAgent(work: (signal: AbortSignal) => Promise<AgentOutcome>): Joinable<AgentOutcome> {
  return new Joinable((signal) => {
    setMaxListeners(0, signal);
    return work(signal);
  });
}
