import { lead } from '../../agents/lead.ts';
import { describeFindings } from '../../reports/wording.ts';
import type { Kind } from '../kind.ts';
import { customActivities } from './activities.ts';
import { assessWorkflow } from './assess.ts';
import { type WorkflowOptions, workflowLaunch } from './launch.ts';
import { subagent } from './subagent.ts';

/** A run whose phases a user wrote. Its workflow is compiled at launch, and so is not in Muster's own bundle. */
export const workflow: Kind<WorkflowOptions> = {
  name: 'workflow',
  launch: workflowLaunch,
  roles: { subagent, lead },
  activities: customActivities,
  assess: assessWorkflow,
  wording: {
    findings: 'if any',
    outcome: (report) => (report.findings.length > 0 ? describeFindings(report) : ''),
    doneWhen: () => ['The workflow has returned, and none of its subagents or actions has failed.'],
  },
};
