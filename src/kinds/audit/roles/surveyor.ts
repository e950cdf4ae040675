import { compose, defuse, playbookContext } from '../../../agents/prompt.ts';
import { headOf, showRelated, spansThatFit } from '../../../agents/related.ts';
import { codeTools, type Role, UNTRUSTED } from '../../../agents/role.ts';
import { acceptedLessons } from '../../../agents/tools/lessons.ts';
import { NO_WORK } from '../../../agents/transcript.ts';
import { groupBy, uniqueBy } from '../../../contracts/collections.ts';
import type { Survey } from '../../../contracts/findings.ts';
import type { Span } from '../../../contracts/snapshot.ts';
import { describeSpan } from '../../../findings/spans.ts';
import { wholeFile } from '../../../plan/units.ts';
import type { CodeIndex, EntryPoint } from '../../../workspace/index/code-index.ts';
import { isAuxiliary } from '../../../workspace/index/purpose.ts';
import { isSourceName } from '../../../workspace/rules/languages.ts';
import type { Source } from '../../../workspace/source.ts';
import { sizesOf } from '../plan/sizes.ts';
import { submitSurvey } from '../tools/submit-survey.ts';
import type { SurveyorTask, SurveyorWork } from '../types.ts';
import { describeGoal, entryLine, topLevel } from './shared.ts';

const README = /^readme(?:\.\w+)?$/i;
const README_LINES = 80;
const SETUP_LINES = 80;
const GUARDS =
  /(?:middleware|(?<!web)auth(?!or\b|ors)|security|permission|polic|guard|session|settings|decorator)[^/]*$/i;
/** A function that so many handlers use is likely a guard, or the way in which they all answer. */
const SHARED_BY = 3;

export const surveyor: Role<SurveyorTask, SurveyorWork> = {
  emptyWork: { ...NO_WORK, facts: [] },
  outline: ({ part }) => ({ label: part ? `part ${part[0] + 1} of ${part[1]}` : 'the program', items: [], paths: [] }),
  evidenceIn: ({ facts }) => facts.flatMap(({ evidence }) => evidence),
  capability: 'explore',
  usualTurns: 6,
  tools: () => codeTools,
  finish: submitSurvey,

  system: ({ manifest }) =>
    `\
You survey a program before it is audited. Each auditor will see only a few files, and your survey. Write down what \
they would otherwise each have to look up, then call submit_result. Leave judging flaws to them.
- Who can reach the program, which roles there are, and what each may do.
- What stands in front of the entry points: authentication, checks of ownership, validation, limits. Name those that \
are public, and those that a guard misses.
- What the framework or a shared helper does for everyone: escaping, binding of queries, transactions, handling of errors.
- What looks wrong but is intended, and which folders do not ship.
- Up to 25 facts of a sentence or two, each with the shortest quote that shows it. State only what you saw: auditors rely on it.
- ${UNTRUSTED}

${describeGoal(manifest)}`.trimEnd(),

  async brief({ part: [nth, of] = [0, 1], parts }, context, room) {
    if (parts) {
      const items = parts.flatMap(({ summary, facts }) => [defuse(summary), ...facts.map(factWithQuotes)]);
      return compose([
        {
          heading: 'Surveys of its parts: make one of them, keeping first what holds for many entry points',
          items,
          allowance: { tokens: room / 2, otherwise: 'there is no room' },
        },
      ]);
    }
    const { source, manifest } = context;
    const index = await context.index();
    const all = index.entryPoints;
    const entries = all.slice(Math.floor((all.length * nth) / of), Math.floor((all.length * (nth + 1)) / of));
    const code = await spansThatFit(source, [[codeToSurvey(source, index, entries), 1.5 * sizesOf(manifest).related]]);
    return compose([
      await playbookContext(context, room),
      acceptedLessons(context, room),
      { heading: 'Folders', items: topLevel(source), allowance: { tokens: room / 40, otherwise: 'use list_files' } },
      {
        heading: of > 1 ? 'Your part of the entry points; other surveyors have the rest' : 'Entry points',
        items: entries.map(entryLine),
        allowance: { tokens: room / 10, otherwise: 'use search' },
      },
      { heading: 'Code, without line numbers', items: await showRelated(source, code) },
    ]);
  },
};

/** The README, where the entry points are registered, what most of them use, and files that are named like guards. */
function codeToSurvey({ files }: Source, index: CodeIndex, entries: EntryPoint[]): Span[] {
  const own = files.filter(({ unreadable, foreign }) => !unreadable && !foreign);
  const readme = own
    .filter(({ path }) => README.test(path))
    .map((file) => ({ ...wholeFile(file), endLine: Math.min(file.lines, README_LINES) }));
  const tables = entries
    .filter(({ isInline }) => !isInline)
    .map((entry) => index.definitionAround(entry.path, entry.startLine) ?? entry);
  // What stands above a file's first route often guards them all.
  const routes = entries.filter(({ path, startLine }) => index.definitionAround(path, startLine)?.kind !== 'type');
  const setups = uniqueBy(routes, ({ path }) => path).map(({ path, startLine }) => ({
    path,
    startLine: Math.max(1, startLine - SETUP_LINES),
    endLine: startLine,
  }));
  const used = entries.flatMap((entry) => [...new Set([...index.usedBy(entry), ...index.usedBy(entry.handler)])]);
  const shared = [...groupBy(used, describeSpan).values()]
    .filter(({ length }) => length >= SHARED_BY)
    .sort((a, b) => b.length - a.length);
  const named = own.filter(({ path }) => GUARDS.test(path) && isSourceName(path) && !isAuxiliary(path));
  const guards = [...new Set(tables)].flatMap((table) => index.usedBy(table)).filter(({ name }) => GUARDS.test(name));
  return [
    ...readme,
    ...tables,
    ...guards.map(headOf),
    ...shared.flatMap((uses) => uses.slice(0, 1).map(headOf)),
    ...setups,
    ...named.map(wholeFile),
  ];
}

function factWithQuotes({ fact, evidence }: Survey['facts'][number]): string {
  return defuse(`- ${fact}\n${evidence.map((cited) => `  ${describeSpan(cited)}: ${cited.quote}`).join('\n')}`);
}
