import { compose, showSpans } from '../../../agents/prompt.ts';
import { relatedCode } from '../../../agents/related.ts';
import { codeTools, type Role, reporting } from '../../../agents/role.ts';
import { digestLine } from '../../../agents/tools/digest.ts';
import { submitResult } from '../../../agents/tools/submit-result.ts';
import type { ReportingWork } from '../../../contracts/agent.ts';
import { checksOf } from '../../../contracts/manifest.ts';
import { describeSpan } from '../../../findings/spans.ts';
import { LENS_INSTRUCTIONS } from '../lenses.ts';
import { sizesOf } from '../plan/sizes.ts';
import type { AuditorTask } from '../types.ts';
import { otherFiles } from './other-files.ts';
import { background, describeChecks, describeGoal, entryLine, firstAndCount, REPORTING } from './shared.ts';

const READ_BEFORE =
  'Others have read this unit. Report only a flaw that they missed, that no known fix closes, and that an engineer would ' +
  'stop to fix. Finding none is a likely and a good result.';

export const auditor: Role<AuditorTask, ReportingWork> = {
  ...reporting,
  outline({ spans, candidates }) {
    const paths = [...new Set(spans.map(({ path }) => path))];
    return { label: firstAndCount(paths), items: spans.map(describeSpan), paths, unit: paths, findings: candidates };
  },
  capability: 'explore',
  usualTurns: 15,
  tools: () => codeTools,
  finish: submitResult,

  system: ({ manifest }) => `\
You audit one unit of a repository, and no one else will read it. Examine all of it for every check below, then call \
submit_result. Take the entry points one by one, each against every check: who may call it and how often, what it takes \
in, where that ends up, what it gives back, also when it fails. A grave flaw often hides a lesser one beside it, so do not \
stop at the first. Then go through the rest file by file: settings, connections, seed data, templates, dependencies.
- Code that your unit uses may be shown as related. Read more only where a judgement depends on it, and ask for all of it in one turn.
- A flaw in related code is its own auditor's to report, unless it shows only from your unit.
${REPORTING}

${describeGoal(manifest)}# Checks
${describeChecks(checksOf(manifest).filter(({ scope }) => scope === 'file'))}`,

  async brief({ spans, candidates, survey, isWhole, lens, known = [] }, context, room) {
    const { manifest, source } = context;
    const index = await context.index();
    const share = { tokens: Math.min(room / 12, 3000), otherwise: 'there is no room' };
    return compose([
      ...(await background(context, room, survey)),
      await relatedCode(context, spans, sizesOf(manifest).related),
      { heading: isWhole ? 'Your unit: all that is in scope' : 'Your unit', items: await showSpans(source, spans) },
      ...(isWhole ? [await otherFiles(source, spans)] : []),
      {
        heading: 'Entry points that your unit handles',
        items: spans.flatMap((span) => index.entryPointsIn(span)).map(entryLine),
        allowance: share,
      },
      {
        heading: 'Checks of the whole repository, which are yours too',
        items: checksOf(manifest).flatMap((check) =>
          isWhole && check.scope === 'repository' ? describeChecks([check]) : [],
        ),
      },
      {
        heading:
          'Rule matches that no one has judged: quote the line in a finding of its check or CWE, or list its id under dismissed',
        items: candidates.map(digestLine),
        allowance: { ...share, otherwise: 'a verifier will judge them' },
      },
      { heading: 'Already known: do not report these again', items: known, allowance: { ...share, tokens: room / 10 } },
      {
        heading: 'This pass',
        items: lens ? [`${READ_BEFORE} ${LENS_INSTRUCTIONS[lens]}`] : [],
      },
    ]);
  },
};
