import { z } from 'zod';
import type { ReportingWork, Task } from '../../contracts/agent.ts';
import { counted, uniqueBy } from '../../contracts/collections.ts';
import type { DroppedFinding, Finding, OpenQuestion } from '../../contracts/findings.ts';
import { mergeFindings, tellApart } from '../../findings/merge.ts';
import { openQuestion } from '../../record/questions.ts';
import { CORRECTIONS } from './citations.ts';
import { Claim, checkClaim, PlainClaim, type Reported, unprovenId } from './claims.ts';
import { Lessons, withLessons } from './lessons.ts';
import { Path } from './read-file.ts';
import { defineTool, listOf, Prose, type Tool, type ToolContext, toolError } from './tool.ts';

const MAX_FINDINGS = 200;

export const Questions = listOf(
  z.preprocess(
    (value) => (typeof value === 'string' ? { question: value } : value),
    z.object({ question: Prose, paths: listOf(Path, 50) }),
  ),
  20,
).describe('What you could not settle, and that could change the result');

export const Skipped = listOf(z.object({ path: Path, reason: Prose }), 1000).describe(
  'Files of yours that you did not examine',
);

export const submitResult = submitTool(Claim);

/** For a run with no checks. `schema` is the JSON Schema of what each finding is to hold as `data`. */
export function submitResultWith(schema?: Record<string, unknown>): Tool<Task, ReportingWork> {
  return submitTool(schema ? PlainClaim.extend({ data: z.fromJSONSchema(schema) }) : PlainClaim);
}

function submitTool(Reportable: z.ZodType<Reported>): Tool<Task, ReportingWork> {
  return defineTool({
    name: 'submit_result',
    description: 'Finish. Every quote is checked against the repository.',
    args: {
      summary: Prose.optional(),
      findings: listOf(Reportable, MAX_FINDINGS),
      dismissed: listOf(z.object({ id: z.string(), reason: Prose.min(1) }), MAX_FINDINGS).describe(
        'Rule matches that are not flaws',
      ),
      skipped: Skipped,
      openQuestions: Questions,
      lessons: Lessons,
      more: z.boolean().optional().describe('True to send the rest of the findings in another call'),
    },
    async run(args, context: ToolContext<Task, ReportingWork>) {
      if (args.summary === undefined && args.findings === undefined) {
        return toolError('bad_arguments', 'The result is empty.', 'Give a summary, and findings (or an empty list).');
      }
      const claims = args.findings ?? [];
      const checked = tellApart(
        await Promise.all(claims.map((claim) => checkClaim(claim, context))),
        context.work.findings,
      );
      const proven = checked.filter((finding) => !isDropped(finding));
      const unproven = checked.filter(isDropped);
      const fresh = claims.filter((_, index) => !context.work.findings.some(({ id }) => id === checked[index]?.id));
      const candidates = context.outline.findings ?? [];
      const dismissed = (args.dismissed ?? []).filter(({ id }) => candidates.some((candidate) => candidate.id === id));
      const work: Partial<ReportingWork> = {
        summary: args.summary ?? context.work.summary,
        findings: mergeFindings([...context.work.findings, ...proven]),
        unproven: uniqueBy([...unproven, ...stillUnproven(context.work, fresh)], ({ id }) => id),
        dismissed: uniqueBy([...context.work.dismissed, ...dismissed], ({ id }) => id),
        skipped: uniqueBy([...context.work.skipped, ...(args.skipped ?? [])], ({ path }) => path),
        openQuestions: withQuestions(context, args.openQuestions),
        ...(await withLessons(context, args.lessons)),
      };
      if (args.more) {
        const refused = unproven.map(({ title, reason }) => ` Not "${title}": ${reason}.`).join('');
        return {
          output: `Accepted: ${counted(work.findings?.length ?? 0, 'finding')} so far.${refused} Send the rest.`,
          work,
        };
      }
      if (unproven.length === 0 || context.uses >= CORRECTIONS) return { output: 'Accepted.', work, finished: true };

      const problems = unproven.map(({ title, reason }) => `"${title}": ${reason}`).join('; ');
      const nextAction = 'Call submit_result again with those findings corrected, or without them if they do not hold.';
      const kept = `${counted(proven.length, 'other finding')} accepted; what was accepted need not be sent again`;
      return { ...toolError('unproven', problems, nextAction, kept), work };
    },
  });
}

/** A question that names no files is about its agent's unit: "Is this reachable?" from two units is two questions. */
export function withQuestions(
  { work, task, outline }: ToolContext,
  asked: z.output<typeof Questions> = [],
): OpenQuestion[] {
  const questions = asked
    .filter(({ question }) => question.trim() !== '')
    .map(({ question, paths }) => openQuestion(question, paths?.length ? paths : (outline.unit ?? []), task.agent));
  return uniqueBy([...work.openQuestions, ...questions], ({ id }) => id);
}

function isDropped(finding: Finding): finding is DroppedFinding {
  return 'reason' in finding;
}

/**
 * A finding that was sent back and then left out stays on record. One that came again is judged by its new form. Models
 * give many findings one title, so it has come again only if it also cites the same file, or cited none before.
 */
function stillUnproven({ unproven }: ReportingWork, fresh: Reported[]): DroppedFinding[] {
  const cameAgain = ({ id, check }: DroppedFinding) =>
    fresh.some(({ title, evidence = [] }) =>
      ['', ...evidence.map(({ path }) => path)].some((path) => unprovenId(check, title, path) === id),
    );
  return unproven.filter((earlier) => !cameAgain(earlier));
}
