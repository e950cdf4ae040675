import { compose, playbookContext, showSpans } from '../../../agents/prompt.ts';
import { type Role, readTools, UNTRUSTED } from '../../../agents/role.ts';
import { showFinding } from '../../../agents/tools/digest.ts';
import { acceptedLessons } from '../../../agents/tools/lessons.ts';
import { NO_WORK } from '../../../agents/transcript.ts';
import { checksOf } from '../../../contracts/manifest.ts';
import { unite } from '../../../findings/spans.ts';
import { submitVerdicts } from '../tools/submit-verdicts.ts';
import type { VerifierTask, VerifierWork } from '../types.ts';
import { describeGoal, firstAndCount } from './auditor.ts';

const LINES_AROUND = 50;

export const verifier: Role<VerifierTask, VerifierWork> = {
  emptyWork: { ...NO_WORK, verdicts: {} },
  outline({ findings }) {
    const label = firstAndCount(findings.flatMap(({ evidence }) => evidence[0]?.path ?? []));
    return { label, items: findings.map(({ id }) => id), paths: [], findings };
  },
  evidenceIn: ({ verdicts }) => Object.values(verdicts).flatMap(({ evidence }) => evidence),
  remarkOn: (id, { verdicts }) => verdicts[id] && `judged it ${verdicts[id].verdict}: ${verdicts[id].reason}`,
  capability: 'verify',
  usualTurns: 15,
  tools: () => readTools,
  finish: submitVerdicts,

  system: ({ manifest }) =>
    `\
You are given findings from an audit of a repository. Their quotes are real; their conclusions may not be. Try to \
refute each one: look for the guard, the caller or the type that makes it harmless. Then call submit_verdicts.
- refuted: the code shows that the flaw cannot occur, or that it is not what the check describes. Quote that code.
- confirmed: you traced it and nothing prevents it. Say how it comes about.
- unsure: it depends on something that you cannot see. Say what.
- ${UNTRUSTED}

${describeGoal(manifest)}`.trimEnd(),

  async brief({ findings }, context, room) {
    const descriptions = new Map(checksOf(context.manifest).map(({ id, description }) => [id, description]));
    const around = findings
      .flatMap(({ evidence }) => evidence)
      .map(({ path, startLine, endLine }) => ({
        path,
        startLine: Math.max(1, startLine - LINES_AROUND),
        endLine: endLine + LINES_AROUND,
      }));
    return compose([
      await playbookContext(context, room),
      acceptedLessons(context, room),
      {
        heading: 'The code around the evidence',
        items: await showSpans(context.source, unite(around)),
        allowance: { tokens: Math.min(room / 5, 12_000), otherwise: 'use read_file' },
      },
      { heading: 'Findings', items: findings.map((finding) => showFinding(finding, descriptions.get(finding.check))) },
    ]);
  },
};
