import { lead, leadPrompt } from '../../agents/lead.ts';
import { type Role, readTools } from '../../agents/role.ts';
import { listQuestions } from '../../agents/tools/digest.ts';
import { actionTools } from '../../agents/tools/request-action.ts';
import type { LeadTask, LeadWork } from '../../contracts/agent.ts';

const MIGRATION_FOLLOW_UPS = `\
- A follow-up is an instruction to a fresh migrator, which may change exactly the paths that you give it. Use one to \
give a failed unit another try, with any shared file that it needs, or to carry out a reviewer's note.
- Your read tools show the repository as it was before the migration.`;

/** A migration has no findings, and its follow-ups edit. */
export const migrationLead: Role<LeadTask, LeadWork> = {
  ...lead,
  tools: (context) => [...readTools, listQuestions, ...actionTools(context)],
  system: () => leadPrompt(MIGRATION_FOLLOW_UPS),
};
