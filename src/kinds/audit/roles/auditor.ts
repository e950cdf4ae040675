import { compose, playbookContext, showSpans } from '../../../agents/prompt.ts';
import { type Role, readTools, reporting, UNTRUSTED } from '../../../agents/role.ts';
import { digestLine } from '../../../agents/tools/digest.ts';
import { acceptedLessons } from '../../../agents/tools/lessons.ts';
import { submitResult } from '../../../agents/tools/submit-result.ts';
import type { ReportingWork } from '../../../contracts/agent.ts';
import { checksOf, type Manifest } from '../../../contracts/manifest.ts';
import type { Check } from '../../../contracts/playbook.ts';
import { describeSpan } from '../../../findings/spans.ts';
import type { AuditorTask } from '../types.ts';

export const REPORTING = `\
- Report a flaw only if you can say what goes wrong, and on what input. Style and general advice are not findings.
- One finding for each flaw, with the shortest quote that shows it. Where it spans places, cite each with its role.
- Leave severity out, and it is the check's, unless the harm here is plainly more or less.
- What you cannot settle is an open question. No findings is a good result when it is true.
- ${UNTRUSTED}`;

/** Left out where it is itself a check, as with `--goal`. */
export function describeGoal({ request: { playbook } }: Manifest): string {
  const isACheck = playbook.checks?.some(({ description }) => description === playbook.goal);
  return playbook.goal && !isACheck ? `# The goal of the audit\n${playbook.goal}\n\n` : '';
}

export function describeChecks(checks: Check[]): string {
  return checks.map(({ id, severity, description }) => `- ${id} (${severity}): ${description}`).join('\n');
}

/** "a.js +2". */
export function firstAndCount(paths: string[]): string {
  const [first, ...others] = new Set(paths);
  return others.length > 0 ? `${first} +${others.length}` : `${first}`;
}

export const auditor: Role<AuditorTask, ReportingWork> = {
  ...reporting,
  outline({ spans, candidates }) {
    const paths = [...new Set(spans.map(({ path }) => path))];
    return { label: firstAndCount(paths), items: spans.map(describeSpan), paths, unit: paths, findings: candidates };
  },
  capability: 'explore',
  usualTurns: 15,
  tools: () => readTools,
  finish: submitResult,

  system: ({ manifest }) => `\
You audit one unit of a repository; other auditors have the rest. Examine all of your unit for the checks below, then \
call submit_result. Read other files only where a judgement depends on them, such as who calls this or what guards it.
${REPORTING}

${describeGoal(manifest)}# Checks
${describeChecks(checksOf(manifest).filter(({ scope }) => scope === 'file'))}`,

  async brief({ spans, candidates }, context, room) {
    return compose([
      await playbookContext(context, room),
      acceptedLessons(context, room),
      { heading: 'Your unit', items: await showSpans(context.source, spans) },
      {
        heading: 'Rule matches that no one has judged: report each under its check, or list its id under dismissed',
        items: candidates.map(digestLine),
        allowance: { tokens: Math.min(room / 12, 3000), otherwise: 'a verifier will judge them' },
      },
    ]);
  },
};
