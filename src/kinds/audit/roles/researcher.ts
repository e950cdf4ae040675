import { compose, defuse, showSpans } from '../../../agents/prompt.ts';
import { codeTools, outlineResearch, type Role, reporting } from '../../../agents/role.ts';
import { submitResult } from '../../../agents/tools/submit-result.ts';
import type { ReportingWork, ResearcherTask } from '../../../contracts/agent.ts';
import { checksOf } from '../../../contracts/manifest.ts';
import { background, describeChecks, describeGoal, REPORTING, topLevel } from './shared.ts';

export const researcher: Role<ResearcherTask, ReportingWork> = {
  ...reporting,
  outline: outlineResearch,
  capability: 'explore',
  usualTurns: 20,
  tools: () => codeTools,
  finish: submitResult,

  system: ({ manifest }) => `\
You answer one question for an audit of a repository. Search and read until you can, then call submit_result with the \
answer as its summary. Report as findings only flaws that bear on the question; auditors have read each file by itself.
${REPORTING}

${describeGoal(manifest)}# Checks
${describeChecks(checksOf(manifest))}`,

  async brief({ question, spans, survey }, context, room) {
    return compose([
      ...(await background(context, room, survey)),
      {
        heading: 'Where to start',
        items: spans.length > 0 ? await showSpans(context.source, spans) : topLevel(context.source),
        allowance: { tokens: room / 5, otherwise: spans.length > 0 ? 'use read_file' : 'use list_files' },
      },
      { heading: 'Your question', items: [defuse(question)] },
    ]);
  },
};
