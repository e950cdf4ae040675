import { z } from 'zod';
import { type Evidence, EvidenceRole } from '../../contracts/findings.ts';
import { checkCitation } from '../../findings/evidence.ts';
import type { Source } from '../../workspace/source.ts';
import { Path } from './read-file.ts';
import { LineNumber, listOf } from './tool.ts';

/** How often a finishing call is sent back to be corrected. After that, what is still wrong is recorded as such. */
export const CORRECTIONS = 2;

export const Citation = z.object({
  path: Path,
  startLine: LineNumber.optional(),
  endLine: LineNumber.optional(),
  quote: z.string().describe('Copied exactly, without line numbers. Give startLine if the text occurs twice'),
});

export const Citations = listOf(Citation.extend({ role: EvidenceRole.optional().catch(undefined) }), 12);

/** The citations that hold, the anchor first, and what is wrong with the others. */
export async function checkCitations(source: Source, citations: z.output<typeof Citations> = []) {
  const evidence: Evidence[] = [];
  const problems: string[] = [];
  for (const citation of citations) {
    const checked = await checkCitation(source, citation);
    if ('evidence' in checked) evidence.push(checked.evidence);
    else problems.push(checked.problem);
  }
  const anchor = evidence.find(({ role }) => role === 'anchor') ?? evidence.find(({ role }) => role === 'sink');
  return { evidence: anchor ? [anchor, ...evidence.filter((other) => other !== anchor)] : evidence, problems };
}
