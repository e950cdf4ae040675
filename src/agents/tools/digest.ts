import { z } from 'zod';
import type { Digest, LeadTask } from '../../contracts/agent.ts';
import { type Finding, type OpenQuestion, Severity } from '../../contracts/findings.ts';
import { describeSpan, otherSites } from '../../findings/spans.ts';
import { getJsonArtifact } from '../../store/artifacts.ts';
import type { Store } from '../../store/store.ts';
import { fence, oneLine } from '../prompt.ts';
import { Cursor, page } from './paging.ts';
import { defineTool, type ToolContext, toolError } from './tool.ts';

export function readDigest({ store, task }: { store: Store; task: LeadTask }): Promise<Digest> {
  return getJsonArtifact<Digest>(store, task.digest);
}

export const listFindings = defineTool({
  name: 'list_findings',
  description: 'Page through the findings, most severe first.',
  args: { severity: Severity.optional(), check: z.string().optional(), cursor: Cursor },
  async run({ severity, check, cursor = 0 }, context: ToolContext<LeadTask>) {
    const { findings } = await readDigest(context);
    const chosen = findings.filter(
      (finding) => finding.severity === (severity ?? finding.severity) && finding.check === (check ?? finding.check),
    );
    return { output: page(chosen.map(digestLine), cursor, context.pageBytes / 2) };
  },
});

export const readFinding = defineTool({
  name: 'read_finding',
  description: "Read one finding's explanation, evidence and verdict.",
  args: { id: z.string() },
  async run({ id }, context: ToolContext<LeadTask>) {
    const finding = (await readDigest(context)).findings.find((other) => other.id === id);
    if (!finding) return toolError('no_such_finding', `There is no finding ${id}.`, 'Use list_findings.');
    return { output: showFinding(finding) };
  },
});

export const listQuestions = defineTool({
  name: 'list_questions',
  description: 'Page through the open questions.',
  args: { cursor: Cursor },
  async run({ cursor = 0 }, context: ToolContext<LeadTask>) {
    return { output: page((await readDigest(context)).openQuestions.map(questionLine), cursor, context.pageBytes / 2) };
  },
});

export function digestLine(finding: Finding): string {
  const { id, severity, status, check, cwe, title, preconditions, sources, verdict } = finding;
  const [anchor] = finding.evidence;
  const place = anchor ? describeSpan(anchor) : '';
  const condition = preconditions ? ` (only if: ${preconditions})` : '';
  // A rule's message is general, so only the verifier's words tell what is wrong here.
  const reason = verdict && sources.every((source) => source.startsWith('rule:')) ? ` ${verdict.reason}` : '';
  return oneLine(
    `${id} ${severity} ${status} [${check}${cwe ? ` CWE-${cwe}` : ''}] ${place} ${title}${condition}${reason}`,
  );
}

export function questionLine({ id, question, paths }: OpenQuestion): string {
  return `${id} ${oneLine(paths.length > 0 ? `${question} (${paths.join(', ')})` : question, 600)}`;
}

export function showFinding(finding: Finding): string {
  const { id, check, severity, cwe, title, explanation, preconditions, fix, evidence, absences, verdict } = finding;
  const lines = [
    `Check: ${check} (${severity}${cwe ? `, CWE-${cwe}` : ''})`,
    finding.status === 'candidate' ? `A pattern matched, and no one has judged it: ${title}` : `Claim: ${title}`,
    explanation,
    preconditions && `Only if: ${preconditions}`,
    fix && `Fix: ${fix}`,
    finding.data === undefined ? '' : JSON.stringify(finding.data),
    ...evidence.map(
      (cited) => `${cited.role ?? 'Evidence'} at ${describeSpan(cited)}:\n${cited.excerpt ?? cited.quote}`,
    ),
    ...otherSites(finding).map((site) => `Also to change, at ${describeSpan(site)}:\n${site.quote}`),
    ...absences.map(({ pattern, glob }) => `A search for /${pattern}/ in ${glob ?? 'all files'} finds nothing.`),
    verdict ? `Verifier: ${verdict.verdict}. ${verdict.reason}` : '',
  ];
  return fence('finding', { id }, lines.filter(Boolean).join('\n'));
}
