import { compose, defuse, oneLine, playbookContext, showSpans } from '../../../agents/prompt.ts';
import { outlineResearch, type Role, readTools, reporting } from '../../../agents/role.ts';
import { acceptedLessons } from '../../../agents/tools/lessons.ts';
import { submitResult } from '../../../agents/tools/submit-result.ts';
import type { ReportingWork, ResearcherTask } from '../../../contracts/agent.ts';
import { checksOf } from '../../../contracts/manifest.ts';
import type { Source } from '../../../workspace/source.ts';
import { describeChecks, describeGoal, REPORTING } from './auditor.ts';

export const researcher: Role<ResearcherTask, ReportingWork> = {
  ...reporting,
  outline: outlineResearch,
  capability: 'explore',
  usualTurns: 20,
  tools: () => readTools,
  finish: submitResult,

  system: ({ manifest }) => `\
You answer one question for an audit of a repository. Search and read until you can, then call submit_result with the \
answer as its summary. Report as findings only flaws that bear on the question; auditors have read each file by itself.
${REPORTING}

${describeGoal(manifest)}# Checks
${describeChecks(checksOf(manifest))}`,

  async brief({ question, spans }, context, room) {
    return compose([
      await playbookContext(context, room),
      acceptedLessons(context, room),
      {
        heading: 'Where to start',
        items: spans.length > 0 ? await showSpans(context.source, spans) : topLevel(context.source),
        allowance: { tokens: room / 5, otherwise: spans.length > 0 ? 'use read_file' : 'use list_files' },
      },
      { heading: 'Your question', items: [defuse(question)] },
    ]);
  },
};

/** Folders, not files, so that adding a file leaves the question as it was. */
function topLevel({ files }: Source): string[] {
  const folders = files.map(({ path }) => path.split('/').slice(0, -1).slice(0, 2).join('/'));
  return ['The folders of the repository:', ...new Set(folders.map((folder) => oneLine(`${folder || '.'}/`)))];
}
