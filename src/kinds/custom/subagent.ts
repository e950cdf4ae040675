import { compose, defuse, oneLine, showSpans } from '../../agents/prompt.ts';
import { codeTools, type Role, reporting, UNTRUSTED } from '../../agents/role.ts';
import { submitResultWith } from '../../agents/tools/submit-result.ts';
import type { ReportingWork } from '../../contracts/agent.ts';
import { wholeFile } from '../../plan/units.ts';
import type { SubagentTask } from './types.ts';

/** The role of a user's workflow, which chooses its task, its model and the shape of its findings. */
export function subagent({ capability = 'explore', schema }: SubagentTask): Role<SubagentTask, ReportingWork> {
  return {
    ...reporting,
    outline: ({ task, files }) => ({ label: files[0] ?? task, items: [task, ...files], paths: files }),
    capability,
    usualTurns: 20,
    tools: () => codeTools,
    // Made when it is needed, since a role is also asked for just to name a task.
    get finish() {
      return submitResultWith(schema);
    },

    system: () => `\
You do one task for a workflow over a repository. Search and read as far as it needs, then call submit_result.
- Each finding rests on the shortest quote that shows it, from a file or from a tool's output.
- What you cannot settle is an open question. No findings is a good result when it is true.
- ${UNTRUSTED}`,

    async brief({ task, files }, { source }, room) {
      const readable = files.flatMap((path) => source.file(path) ?? []).filter((file) => !file.unreadable);
      return compose([
        {
          heading: 'Your files',
          items: await showSpans(source, readable.map(wholeFile)),
          allowance: { tokens: room / 3, otherwise: 'use read_file' },
        },
        {
          heading: 'Not there, or not text',
          items: files.filter((path) => !readable.some((file) => file.path === path)).map((path) => oneLine(path)),
        },
        { heading: 'Your task', items: [defuse(task)] },
      ]);
    },
  };
}
