import { z } from 'zod';
import { compose, defuse, oneLine, sharesOf, showSpans } from '../../../agents/prompt.ts';
import { type Role, readTools, UNTRUSTED } from '../../../agents/role.ts';
import { type RunContext, withoutExcluded } from '../../../agents/run-context.ts';
import { Citations, CORRECTIONS, checkCitations } from '../../../agents/tools/citations.ts';
import { showFinding } from '../../../agents/tools/digest.ts';
import { defineTool, listOf, Prose, type ToolContext, toolError } from '../../../agents/tools/tool.ts';
import { NO_WORK } from '../../../agents/transcript.ts';
import type { Changes } from '../../../contracts/changes.ts';
import { Verdict } from '../../../contracts/findings.ts';
import { describeSpan } from '../../../findings/spans.ts';
import { wholeFile } from '../../../plan/units.ts';
import { getJsonArtifact } from '../../../store/artifacts.ts';
import { deltaOf } from '../../../workspace/editing/delta.ts';
import { diffOf } from '../tools/show-diff.ts';
import { isPatch } from './tries.ts';
import type { FixVerifierTask, FixVerifierWork } from './types.ts';

const submitVerdict = defineTool({
  name: 'submit_verdicts',
  description: 'Finish, with your verdict on the fix. Every quote is checked against the patched files.',
  args: {
    verdicts: listOf(
      z.object({
        id: z.string(),
        verdict: Verdict.shape.verdict,
        reason: Prose.min(1),
        evidence: Citations,
        doubtsTest: z.boolean().optional().describe('True if the test does not bring the flaw about'),
      }),
      100,
    ),
  },
  async run({ verdicts = [] }, { task, source, uses }: ToolContext<FixVerifierTask, FixVerifierWork>) {
    const given = verdicts.find(({ id }) => id === task.finding.id);
    const { evidence, problems } = await checkCitations(source, given?.evidence);
    const lacksQuote = given?.verdict === 'refuted' && evidence.length === 0;
    const problem = given ? (problems[0] ?? (lacksQuote && 'quote the code that leaves the way open')) : 'no verdict';
    const error = toolError('incomplete', `${task.finding.id}: ${problem}`, 'Call submit_verdicts again.');
    if (problem && uses < CORRECTIONS) return error;
    if (!given) return { ...error, stop: { cause: 'no_finish', message: 'the verifier gave no verdict' } as const };
    const quotes =
      given.verdict === 'refuted'
        ? evidence.map((cited) => ` At ${describeSpan(cited)}: ${oneLine(cited.quote, 200)}`)
        : [];
    const work = {
      // An objection stands even where its quote does not.
      verdict: problem && given.verdict === 'confirmed' ? 'unsure' : given.verdict,
      summary: given.reason + quotes.join(''),
      ...(given.doubtsTest && { doubtsTest: true as const }),
    } as const;
    return { output: 'Accepted.', work, finished: true };
  },
});

/** Reads the patched code, and knows nothing of what its author thinks. */
export const fixVerifier: Role<FixVerifierTask, FixVerifierWork> = {
  capability: 'verify',
  usualTurns: 10,
  emptyWork: NO_WORK,
  outline: ({ finding }) => ({ label: finding.id, items: [finding.id], paths: [] }),
  tools: () => readTools,
  finish: submitVerdict,
  view: patched,

  system: () => `\
You are given a flaw that an audit found, and a patch that claims to fix it. Look for a way around the patch: another input, \
encoding or type, another site or caller, a guard that comes too late. Your tools show the patched code. Read more only where \
the verdict depends on it, and ask for all of it in one turn. Then call submit_verdicts. The verdict is on the fix:
- confirmed: the flaw is gone, and ordinary use still works. Say in a sentence why.
- refuted: the flaw can still be brought about, or the patch breaks ordinary use. Say how, and quote the code that allows it.
- unsure: it depends on something that you cannot see. Say what.
- Other flaws, even in the same lines, are fixed apart, and refute nothing.
- Set doubtsTest if the test would pass with the flaw still there, as when it only reads the source, or looks for the patch.
- ${UNTRUSTED}`,

  async brief(task, context, room) {
    const { finding, proof } = task;
    const untouched = await getJsonArtifact<Changes>(context.store, task.before);
    const changes = await getJsonArtifact<Changes>(context.store, task.after);
    const source = await patched(task, context);
    const edited = Object.keys(deltaOf(untouched, changes)).filter((path) => isPatch(finding, path));
    const paths = new Set([...edited, ...[...finding.evidence, ...(finding.sites ?? [])].map(({ path }) => path)]);
    const files = [...paths].flatMap((path) => source.file(path) ?? []).filter(({ unreadable }) => !unreadable);
    const diffs = await Promise.all(
      [true, false].map((wanted) =>
        diffOf(context, { untouched, changes }, (path) => isPatch(finding, path) === wanted),
      ),
    );
    const share = sharesOf(Math.min(room, 60_000));
    return compose([
      { heading: 'The flaw, as it was before the patch', items: [showFinding(finding)] },
      { heading: 'The patch, and its test', items: diffs.filter(Boolean), allowance: share(0.3, 'read the files') },
      { heading: 'How the test fails without the patch', items: 'tests' in proof ? [defuse(proof.failure)] : [] },
      {
        heading: 'The patched code',
        items: await showSpans(source, files.map(wholeFile)),
        allowance: share(0.3, 'use read_file'),
      },
    ]);
  },
};

async function patched({ after }: FixVerifierTask, { workspace, store, manifest }: RunContext) {
  return withoutExcluded(await workspace.draft(await getJsonArtifact<Changes>(store, after)), manifest);
}
