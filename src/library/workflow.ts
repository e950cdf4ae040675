// muster-agents/workflow: what the author of a workflow needs. It runs inside Temporal's sandbox.

export type { LeadDecision, SubagentFinding, SubagentResult } from '../kinds/custom/types.ts';
export { defineWorkflow, type Workflow } from '../kinds/custom/workflow/define.ts';
export type { ActionOutcome, SubagentOptions, WorkflowRun } from '../kinds/custom/workflow/run.ts';
/** A team's own workflow bundle exports this too, for `muster undo`. */
export { undo } from '../workflows/undo.ts';
