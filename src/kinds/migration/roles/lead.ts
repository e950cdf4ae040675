import { lead, leadPrompt } from '../../../agents/lead.ts';
import { compose, oneLine, sharesOf } from '../../../agents/prompt.ts';
import { type Role, readTools } from '../../../agents/role.ts';
import { listQuestions, readDigest } from '../../../agents/tools/digest.ts';
import { actionTools } from '../../../agents/tools/request-action.ts';
import type { LeadTask, LeadWork } from '../../../contracts/agent.ts';
import { someOf } from '../../../contracts/collections.ts';
import type { Store } from '../../../store/store.ts';
import { diffOf, showDiff, type Trees } from '../tools/show-diff.ts';

const MAX_DIFFS_SHOWN = 20;

/** What a migration adds to the lead's digest. */
export interface LeadsView extends Trees {
  byModel: string[];
  summaries: { paths: string[]; summary: string }[];
}

const MIGRATION_FOLLOW_UPS = `\
- A follow-up is an instruction to a fresh migrator, which may change exactly the paths that you give it, and can put a \
file back as it was. Use one to give a failed unit another try, with any shared file that it needs; to mend a change \
that is wrong, or one that the plan missed; or to carry out a reviewer's note. A failed unit's edits are kept for it.
- Ask at once for all that is wrong or unfinished, since each round is paid for. Layout and taste belong in your summary.
- Your read tools show the repository as it was before the migration, and show_diff what has been accepted since.`;

/** A migration has no findings, and its follow-ups edit. */
export const migrationLead: Role<LeadTask, LeadWork> = {
  ...lead,
  tools: (context) => [...readTools, showDiff<LeadTask, LeadWork>(viewOf), listQuestions, ...actionTools(context)],
  system: () => leadPrompt(MIGRATION_FOLLOW_UPS),

  async brief(task, context, room) {
    const view = await viewOf({ store: context.store, task });
    const paths = [...new Set([...view.byModel, ...Object.keys(view.changes)])].slice(0, MAX_DIFFS_SHOWN);
    const diffs = await Promise.all(paths.map((path) => diffOf(context, view, (each) => each === path)));
    const share = sharesOf(Math.min(room, 60_000));
    const { text } = compose([
      {
        heading: 'What the migrators say',
        items: view.summaries.map(({ paths: own, summary }) => oneLine(`- ${someOf(own, 3)}: ${summary}`, 600)),
        allowance: share(0.04, 'the commits have them'),
      },
      {
        heading: 'Some of the changes',
        items: [...new Set(diffs)].filter(Boolean),
        allowance: share(0.06, 'use show_diff'),
      },
    ]);
    const common = await lead.brief(task, context, room);
    return { ...common, text: [text, common.text].filter(Boolean).join('\n\n') };
  },
};

/** Muster 0.1's digests hold none of it. */
async function viewOf(context: { store: Store; task: LeadTask }): Promise<LeadsView> {
  return { untouched: {}, changes: {}, byModel: [], summaries: [], ...(await readDigest(context)) };
}
