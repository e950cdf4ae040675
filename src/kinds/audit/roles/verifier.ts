import { compose, showSpans } from '../../../agents/prompt.ts';
import { relatedCode, spanAround, spansThatFit } from '../../../agents/related.ts';
import { codeTools, type Role, UNTRUSTED } from '../../../agents/role.ts';
import { showFinding } from '../../../agents/tools/digest.ts';
import { NO_WORK } from '../../../agents/transcript.ts';
import { checksOf } from '../../../contracts/manifest.ts';
import type { Span } from '../../../contracts/snapshot.ts';
import { sizesOf } from '../plan/sizes.ts';
import { submitVerdicts } from '../tools/submit-verdicts.ts';
import type { VerifierTask, VerifierWork } from '../types.ts';
import { otherFiles } from './other-files.ts';
import { background, describeChecks, describeGoal, firstAndCount, SEVERITIES } from './shared.ts';

const LINES_AROUND = 25;
const ARGUE_APART =
  '- Answer two questions apart. Under reachability: who can bring it about, and through which calls? Under impact: if they do, what follows?';

const ALERTS = `\
- These are another scanner's alerts. A pattern raised each, so many are false, and its words may be general. Refute one \
where the weakness that it names is not there: the input is constant or guarded, the call is a safe one, or the line is only \
an import. A defence that really is missing or switched off is confirmed, as low or info if that does no harm today. A real \
flaw that is wrongly refuted is far worse than a false alert that stays. With a confirmed one, give the fix.`;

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
  tools: () => codeTools,
  finish: submitVerdicts,

  system: ({ manifest }) =>
    `\
You are given findings from an audit of a repository. Their quotes are real; their conclusions may not be. Read more \
only where a verdict depends on it, and ask for all of it in one turn. Then call submit_verdicts.
- First compare them. If two report one mistake, so that each one's fix also closes the other, give the id of the one to \
keep as the other's sameAs. Flaws that are alike but need a change each are not the same, nor are two weaknesses in one place.
- Then try to refute each: look for the guard, the caller or the type that makes it harmless.
- refuted: the code shows that the flaw cannot occur, or that it is not what the check describes. Quote that code.
- confirmed: nothing prevents it. Say in a sentence how it comes about. Where input reaches it, quote the place at which \
that enters, as the source.
- unsure: it depends on something that you cannot see. Say what.
- Correct a severity, CWE or fix only if it is wrong, and a detail of the claim in your reason. A real weakness that is overrated is confirmed with a lower severity: ${SEVERITIES}
${manifest.alerts ? `${ALERTS}\n` : ''}${manifest.depth === 'deep' ? `${ARGUE_APART}\n` : ''}- ${UNTRUSTED}

${describeGoal(manifest)}`.trimEnd(),

  async brief({ findings, survey, program = [], alike = [] }, context, room) {
    const { manifest, source } = context;
    const index = await context.index();
    const { unit, related, whole } = sizesOf(manifest);
    const around = (span: Span) => spanAround(index, span, LINES_AROUND);
    const anchors = findings.flatMap(({ evidence }) => evidence.slice(0, 1)).map(around);
    const others = findings.flatMap(({ evidence, sites = [] }) => [...evidence.slice(1), ...sites]).map(around);
    const code = await spansThatFit(source, [
      [[...anchors, ...others].filter(({ path }) => !source.file(path)?.foreign), 1.25 * unit.tokens],
      [program, whole],
    ]);
    const checks = checksOf(manifest).filter(({ id }) => findings.some(({ check }) => check === id));
    return compose([
      ...(await background(context, room, survey)),
      await relatedCode(context, code, related / 2),
      { heading: 'The code around the evidence', items: await showSpans(source, code) },
      ...(program.length > 0 ? [await otherFiles(source, program)] : []),
      { heading: 'Checks', items: checks.map((check) => describeChecks([check])) },
      { heading: 'Findings that others judge, and that sameAs may name too', items: alike.map(({ line }) => line) },
      { heading: 'Findings', items: findings.map(showFinding) },
    ]);
  },
};
