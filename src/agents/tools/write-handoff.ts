import { z } from 'zod';
import type { Work } from '../../contracts/agent.ts';
import { describeSpan } from '../../findings/spans.ts';
import { putArtifact } from '../../store/artifacts.ts';
import { oneLine } from '../prompt.ts';
import { Citations, checkCitations } from './citations.ts';
import { linesThatFit } from './paging.ts';
import { withQuestions } from './submit-result.ts';
import { defineTool, listOf, Prose, type ToolContext, toolError } from './tool.ts';

type Sections = Record<string, string[]>;

const ALL_NOTES = 'decisions and open questions';
const Notes = listOf(Prose, 50);
const HEADING =
  '# Handoff\nYou began this task in an earlier context, which ran out of room. Go on from these notes of yours.';

export const writeHandoff = defineTool({
  name: 'write_handoff',
  description:
    'Hand over to a fresh context. It gets your first message and this packet, which replaces any earlier one. ' +
    'Edits, decisions and open questions are carried over for you.',
  args: {
    goal: Prose.min(1),
    doneWhen: Prose.min(1),
    facts: listOf(z.object({ fact: Prose, evidence: Citations }), 50).describe('What you saw, with quotes'),
    inferences: Notes.describe('What you believe but did not see'),
    decisions: Notes,
    ruledOut: Notes,
    openQuestions: Notes,
    nextSteps: z.array(Prose).min(1).max(50),
  },
  async run(packet, context) {
    const facts: string[] = [];
    const inferences = [...(packet.inferences ?? [])];
    for (const { fact, evidence: citations } of packet.facts ?? []) {
      const { evidence, problems } = await checkCitations(context.source, citations);
      const quotes = evidence.map((cited) => `${describeSpan(cited)} \`${cited.quote}\``).join('; ');
      if (problems.length > 0) {
        return toolError(
          'unproven',
          `"${fact}": ${problems.join(', ')}`,
          'Correct the quote, or make it an inference.',
        );
      }
      // The next context must be able to tell what was seen from what was only thought.
      if (evidence.length > 0) facts.push(`${fact} (${quotes})`);
      else inferences.push(fact);
    }

    const written = render({
      Goal: [packet.goal],
      'Done when': [packet.doneWhen],
      'Facts observed': facts,
      Inferences: inferences,
      'Ruled out': packet.ruledOut ?? [],
      'Next steps': packet.nextSteps,
    });
    if (Buffer.byteLength(written) > context.pageBytes) {
      return toolError('too_long', `The packet must be under ${context.pageBytes} bytes.`, 'Write a shorter one.');
    }
    const decisions = [...new Set([...context.work.decisions, ...(packet.decisions ?? [])])];
    const openQuestions = withQuestions(
      context,
      packet.openQuestions?.map((question) => ({ question, paths: [] })),
    );
    const { carried, artifacts } = await carryOver({ ...context.work, decisions, openQuestions }, context);
    const handoff = [HEADING, written, carried].join('\n').trimEnd();
    return { output: 'Handed off.', handoff, work: { decisions, openQuestions, artifacts } };
  },
});

/** These lists only grow, and the model cannot shorten them. So past an allowance the oldest move to an artifact. */
async function carryOver(work: Work, { store, pageBytes }: ToolContext) {
  const artifacts = work.artifacts.filter(({ name }) => name !== ALL_NOTES);
  const sections: Sections = {
    Decisions: work.decisions,
    'Open questions, which stay in your result': work.openQuestions.map(({ question }) => question),
    Artifacts: artifacts.map(({ name, ref }) => `${name}: ${ref}`),
  };
  const whole = render(sections);
  const allowanceBytes = pageBytes / 2;
  if (Buffer.byteLength(whole) <= allowanceBytes) return { carried: whole, artifacts };

  const ref = await putArtifact(store, whole);
  const lists = Object.entries(sections).filter(([, items]) => items.length > 0);
  const newest = lists.map(([title, items]) => {
    const lines = items.map((item) => oneLine(item, Math.floor(allowanceBytes / lists.length)));
    return [title, lines.slice(-linesThatFit(lines.toReversed(), allowanceBytes / lists.length))];
  });
  return {
    carried: `${render(Object.fromEntries(newest))}\n(Only the newest are listed. read_artifact has them all: ${ref})`,
    artifacts: [...artifacts, { name: ALL_NOTES, ref }],
  };
}

function render(sections: Sections): string {
  const filled = Object.entries(sections).filter(([, items]) => items.length > 0);
  return filled
    .flatMap(([title, items]) => [`## ${title}`, ...items.map((item) => `- ${oneLine(item, Infinity)}`)])
    .join('\n');
}
