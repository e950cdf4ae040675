import { ApplicationFailure, TemporalFailure } from '@temporalio/workflow';
import { BAD_INPUT } from '../../../contracts/protocol/messages.ts';
import { placeIn } from '../../../contracts/protocol/place.ts';
import type { RunState, RunStatus } from '../../../contracts/protocol/run-state.ts';
import { definePhases } from '../../../workflows/define.ts';
import { loopCheck } from './loop-check.ts';
import { activities } from './memory.ts';
import { PAGE_CHARS, WorkflowRun } from './run.ts';

export type Workflow = (state: RunState) => Promise<RunStatus>;

const defined = new WeakSet<object>();

/** Makes a Temporal workflow with a budget, progress, approvals and a report. What `body` returns is the report's `output`. */
export function defineWorkflow<Input = unknown>(body: (run: WorkflowRun, input: Input) => Promise<unknown>): Workflow {
  const workflow = definePhases(async (run) => {
    const input = (await activities.readInput(run.position)) as Input;
    const output = await new Promise((resolve, reject) => {
      const own = new WorkflowRun(run, reject);
      const finish = () => WorkflowRun.idle(own);
      Promise.resolve()
        .then(() => body(own, input))
        .finally(finish)
        .then(resolve, (error) => reject(asFailure(error)));
    });
    if (output === undefined) return;
    if (JSON.stringify(output).length > PAGE_CHARS)
      throw asFailure(new Error(`The workflow's result is over ${PAGE_CHARS} characters. Return less.`));
    await run.note('report', (position) => activities.keep(position, { type: 'output', value: output }));
  });
  defined.add(workflow);
  return workflow;
}

/** For `muster run`. The file is loaded inside the workflow, so that an error at its top level ends the run like any other. */
export function workflowIn(file: string, load: () => { default?: unknown }): Workflow {
  return (state) => {
    Object.assign(globalThis, { musterCheckLoop: loopCheck() });
    try {
      const workflow = load().default;
      // A bare function would be handed the run's state, and would never report.
      if (typeof workflow === 'function' && defined.has(workflow)) return workflow(state);
      throw new Error(`${file} must \`export default defineWorkflow(async (run) => { … })\`.`);
    } catch (error) {
      return defineWorkflow(() => Promise.reject(error))(state);
    }
  };
}

/** The user's own error, with the innermost place in their code. */
function asFailure(error: unknown): unknown {
  if (error instanceof TemporalFailure && !(error instanceof ApplicationFailure)) return error;
  const place = error instanceof Error && placeIn(error.stack);
  return ApplicationFailure.nonRetryable(`${place ? `${place}: ` : ''}${error}`, BAD_INPUT);
}
