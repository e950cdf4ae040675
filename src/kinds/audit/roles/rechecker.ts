import { compose, defuse, oneLine, showSpans } from '../../../agents/prompt.ts';
import { relatedCode, spanAround, spansThatFit } from '../../../agents/related.ts';
import { type Role, UNTRUSTED } from '../../../agents/role.ts';
import { showFinding } from '../../../agents/tools/digest.ts';
import { describeSpan } from '../../../findings/spans.ts';
import { wholeFile } from '../../../plan/units.ts';
import { sizesOf } from '../plan/sizes.ts';
import type { RecheckerTask, VerifierWork } from '../types.ts';
import { background } from './shared.ts';
import { verifier } from './verifier.ts';

const LINES_AROUND = 25;

/** A verifier of what an earlier audit found and this one has not. */
export const rechecker: Role<RecheckerTask, VerifierWork> = {
  ...(verifier as Role<never, VerifierWork>),

  system: () => `\
You are given flaws that an earlier audit of this repository found. The code has changed since, and they were not reported \
again, which proves nothing. Tell for each whether it is still there. Read more only where that depends on it, and ask \
for all of it in one turn. Then call submit_verdicts.
- refuted: it has been fixed. Quote the guard or the new code that prevents it, once you have looked for a way around. \
Only if its file is gone, and its code is nowhere else, is there nothing to quote.
- confirmed: it is still there, perhaps in other words or in another place. Quote the line at which it now is.
- unsure: it depends on something that you cannot see. Say what.
- ${UNTRUSTED}`,

  async brief({ findings, gone, survey, elsewhere = [] }, context, room) {
    const { source, manifest } = context;
    const index = await context.index();
    const { unit, related } = sizesOf(manifest);
    const cited = [...findings.flatMap(({ evidence }) => evidence), ...Object.values(gone).flat()];
    const files = [...new Set(cited.map(({ path }) => path))]
      .flatMap((path) => source.file(path) ?? [])
      .filter(({ unreadable }) => !unreadable);
    const present = cited.filter(({ path, startLine }) =>
      files.some((file) => file.path === path && startLine <= file.lines),
    );
    const code = await spansThatFit(source, [
      [present.map((span) => spanAround(index, span, LINES_AROUND)), unit.tokens],
      [files.map(wholeFile), unit.tokens],
    ]);
    return compose([
      ...(await background(context, room, survey)),
      await relatedCode(context, code, related / 2),
      { heading: 'The code as it is now', items: await showSpans(source, code) },
      { heading: 'Files that are new or have changed', items: elsewhere.map((path) => oneLine(path)) },
      { heading: 'Findings', items: findings.map(showFinding) },
      {
        heading: 'Code that they cited, and that is no longer there',
        items: Object.entries(gone).flatMap(([id, quotes]) =>
          quotes.map((quote) => defuse(`${id}, once at ${describeSpan(quote)}:\n${quote.excerpt ?? quote.quote}`)),
        ),
      },
    ]);
  },
};
