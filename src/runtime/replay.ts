import type { temporal } from '@temporalio/proto';
import { Worker, type WorkflowBundleOption } from '@temporalio/worker';
import type { Mismatch } from '../contracts/replay.ts';
import { workflowBundle } from './worker.ts';

export type History = temporal.api.history.v1.IHistory;

const UNHEARD = { fn: () => {} };

export interface Execution {
  run: string;
  history: History;
  /** How a mismatch names it. */
  where: string;
}

/** Runs workflow code against the histories of one run. */
export function replayHistories(
  run: string,
  histories: readonly History[],
  code?: WorkflowBundleOption,
): Promise<Mismatch | undefined> {
  const where = (index: number) => `execution ${index + 1} of ${histories.length}`;
  return replayExecutions(
    histories.map((history, index) => ({ run, history, where: where(index) })),
    code,
  );
}

/** No activity is registered, so nothing can be done again. */
export async function replayExecutions(
  executions: Execution[],
  code: WorkflowBundleOption = workflowBundle,
): Promise<Mismatch | undefined> {
  const options = { workflowBundle: code, sinks: { muster: { pulse: UNHEARD, cancelled: UNHEARD } } };
  const histories = executions.map(({ run, history }) => ({ history, workflowId: run }));
  let index = 0;
  for await (const { error } of Worker.runReplayHistories(options, histories)) {
    const { where = '' } = executions[index++] ?? {};
    if (error) return mismatchOf(where, error.message);
  }
  return undefined;
}

function mismatchOf(where: string, message: string): Mismatch {
  const details = message.replace(/^.*?Details: /s, '');
  const cause = /message: "((?:[^"\\]|\\.)*)"/.exec(details)?.[1] ?? details;
  const [, recorded, replayed] = /scheduled event '([^']*)' does not match .* command '([^']*)'/.exec(cause) ?? [];
  return { where, problem: `The workflow's code does not do what the history records. ${cause}`, recorded, replayed };
}
