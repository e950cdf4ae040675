import { z } from 'zod';
import { type Absence, type DroppedFinding, type Finding, NOTE, Severity } from '../../contracts/findings.ts';
import { checksOf } from '../../contracts/manifest.ts';
import { Cwe } from '../../contracts/playbook.ts';
import { findingId, identify } from '../../findings/identity.ts';
import type { Source } from '../../workspace/source.ts';
import { Citation, Citations, checkCitations } from './citations.ts';
import { Glob } from './list-files.ts';
import { findLines, Pattern } from './search.ts';
import { listOf, Prose, type ToolContext } from './tool.ts';

const MAX_SITES = 50;

/** A finding as a model reports it. */
const BareClaim = z.object({
  check: z.string().max(200),
  severity: z.preprocess((value) => (typeof value === 'string' ? value.toLowerCase() : value), Severity.optional()),
  title: z.string().min(1).max(1000),
  explanation: Prose.optional().describe('What goes wrong, and on what input'),
  // Shown as required, but one finding without any must not sink the others.
  evidence: z.preprocess((value) => value ?? [], Citations.nonoptional()).describe('First the line where the flaw is'),
  absences: listOf(z.object({ pattern: Pattern, glob: Glob }), 5).describe(
    'If the flaw is that something is missing: searches that would find nothing. They are run for you',
  ),
});

/** A class that is no number is left out, and the check's stands for it. */
export const ClaimedCwe = Cwe.optional().catch(undefined);

export const Claim = BareClaim.extend({
  cwe: ClaimedCwe,
  fix: Prose.optional().describe('The change to make, in a sentence'),
  preconditions: z
    .preprocess((value) => (Array.isArray(value) ? value.join('; ') : value), Prose.optional())
    .describe('What must hold for it to do harm, if anything'),
  sites: listOf(Citation, MAX_SITES).describe('Other lines that the same fix must change'),
});

/** What a run with no checks reports: anything that its task asks for. */
export const PlainClaim = BareClaim.extend({ check: z.string().optional(), explanation: Prose.optional() });

export type Reported = z.output<typeof PlainClaim> &
  Partial<Pick<z.output<typeof Claim>, 'cwe' | 'fix' | 'preconditions' | 'sites'>> & { data?: unknown };

/** A claim becomes a finding only if all of its evidence holds. A dropped one keeps just the part that does. */
export async function checkClaim(claim: Reported, context: ToolContext): Promise<Finding | DroppedFinding> {
  const { source, task, manifest } = context;
  const own = checksOf(manifest);
  const checks = own.length > 0 ? own : [{ id: NOTE, severity: 'info' as const }];
  const check = checks.find(({ id }) => id === claim.check) ?? (checks.length === 1 ? checks[0] : undefined);
  const { evidence, problems } = await checkCitations(source, claim.evidence);
  const sites = await checkCitations(source, claim.sites);
  problems.push(...sites.problems);
  const absences = (claim.absences ?? []).map(({ pattern, glob }) => ({ pattern, glob: glob ?? null }));
  for (const absence of absences) problems.push(...(await disprove(source, absence)));
  if (!check) problems.push(`its check is not one of ${checks.map(({ id }) => id).join(', ')}`);
  if (!claim.evidence?.length) problems.push('it has no evidence');

  const finding = {
    check: check?.id ?? claim.check ?? NOTE,
    severity: claim.severity ?? check?.severity ?? 'medium',
    title: claim.title,
    explanation: claim.explanation ?? '',
    status: 'unverified' as const,
    evidence,
    sources: [task.agent],
    ...(claim.cwe && { cwe: claim.cwe }),
    ...(claim.fix && { fix: claim.fix }),
    ...(claim.preconditions && { preconditions: claim.preconditions }),
    ...(sites.evidence.length > 0 && { sites: sites.evidence }),
    ...(claim.data !== undefined && { data: claim.data }),
  };
  const [anchor] = evidence;
  if (anchor && problems.length === 0)
    return { ...(await identify(source, own.length > 0 ? finding.check : claim.title, anchor)), ...finding, absences };
  const id = unprovenId(finding.check, claim.title, claim.evidence?.[0]?.path);
  return { id, lineHash: '', ...finding, absences: [], by: 'evidence', reason: problems.join('; ') };
}

/** With no line to be named by, a claim is named by its words and the first file that it cites. */
export function unprovenId(check: string, title: string, path = ''): string {
  return findingId(check, title, path);
}

async function disprove(source: Source, { pattern, glob }: Absence): Promise<string[]> {
  const found = await findLines(source, pattern, glob, 1);
  if ('problem' in found) return [`the search for what is absent failed: ${found.problem}`];
  return found.lines.map((line) => `what it calls absent is at ${line}`);
}
