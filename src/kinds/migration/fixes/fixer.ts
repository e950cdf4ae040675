import { dirname, extname } from 'node:path';
import { compose, defuse, oneLine, playbookContext, sharesOf, showSpans } from '../../../agents/prompt.ts';
import { showRelated } from '../../../agents/related.ts';
import { type Role, UNTRUSTED } from '../../../agents/role.ts';
import { type RunContext, withoutExcluded } from '../../../agents/run-context.ts';
import { showFinding } from '../../../agents/tools/digest.ts';
import type { Span } from '../../../contracts/snapshot.ts';
import { describeSpan, unite } from '../../../findings/spans.ts';
import { wholeFile } from '../../../plan/units.ts';
import { getArtifact, putArtifact } from '../../../store/artifacts.ts';
import { diffText } from '../../../workspace/editing/diff.ts';
import type { Source } from '../../../workspace/source.ts';
import { migrationOf } from '../playbook.ts';
import { migrator } from '../roles/migrator.ts';
import { startingEdits } from '../roles/prelude.ts';
import { diffOf } from '../tools/show-diff.ts';
import { UnitDraft } from '../units/draft.ts';
import { describeTrial, runProof, submitFix } from './fixer-tools.ts';
import { tryFix } from './proof.ts';
import { belongsToTests, isTestCase } from './test-files.ts';
import type { FixerTask, FixerWork } from './types.ts';

/** A longer file is shown only around the finding. */
const MAX_WHOLE_LINES = 400;
const LINES_AROUND = 60;
const SAMPLE_LINES = 80;
const MAX_TESTS_LISTED = 60;

/** A migrator whose unit is one finding. */
export const fixer: Role<FixerTask, FixerWork> = {
  ...(migrator as Role<never, FixerWork>),
  outline: ({ finding, files }) => ({ label: finding.id, items: [finding.id, ...files], paths: files, unit: files }),
  tools: (context) => [...migrator.tools(context).filter(({ spec }) => spec.name !== 'run_test'), runProof] as never,
  finish: submitFix,

  system: ({ manifest }) => `\
You fix one finding of an audit, and prove it. Write a regression test and a patch, then call submit_result. You can make \
edits and submit in one reply.
- The test is in the project's own framework, in a file that the test command runs. It brings the flaw about through the \
real code, and asserts the safe behaviour. It neither reads nor writes source files, and does no harm where the flaw is present.
- Code runs it on the untouched source, without any earlier fix, where it must fail by an assertion. So it imports nothing that only your patch adds, \
and catches what the flaw throws. With the patch it must pass, and so must the project's tests. There is no network.
- The patch is the smallest that removes the flaw at all its sites, and keeps ordinary use working. Change whatever files \
that needs, add no dependency, and leave other flaws to others. A verifier will look for a way around it.
- Never delete, skip or weaken a test. If no test can show the flaw, write none, and say why under untested.
- ${UNTRUSTED} Copy a placeholder exactly, and it is restored.

# The goal
${migrationOf(manifest).goal}`,

  async prelude(task, context, signal) {
    const work = { edits: startingEdits(task), mechanical: task.ruled, summary: task.keptSummary ?? '' };
    if (!task.isCarried) return { work };
    const trial = await tryFix(context, task, work.edits, signal);
    if (!('proof' in trial)) return { work, remark: describeTrial(trial) };
    return {
      work: { ...work, proof: 'lacking' in trial.proof ? (task.keptProof ?? trial.proof) : trial.proof },
      isDone: true,
    };
  },

  async brief(task, context, room, { remark } = {}) {
    const { finding, gone, files, conflict, objection } = task;
    const unit = await UnitDraft.of(context, task, startingEdits(task));
    const source = withoutExcluded(unit.draft, context.manifest);
    const soFar = await diffOf(context, { untouched: unit.base, changes: unit.draft.changes }, () => true);
    const share = sharesOf(Math.min(room, 100_000));
    const tests = source.files
      .filter(({ path, foreign, unreadable }) => belongsToTests(path) && !foreign && !unreadable)
      .map(({ path }) => path);
    return compose([
      await playbookContext({ ...context, source }, room),
      { heading: 'From the person who reviews this change', items: task.notes.map(defuse) },
      {
        heading: 'Your task',
        items: [
          `You may change: ${oneLine([...files, 'and any other file that the fix or its test needs'].join(', '), 4000)}`,
          `The test command: ${defuse(task.test ?? '')}`,
          ...(task.test?.includes('{files}') ? ['There {files} stands for your test files.'] : []),
          `The project's tests: ${oneLine(tests.slice(0, MAX_TESTS_LISTED).join(', '), 4000) || 'it has none yet'}`,
        ],
      },
      { heading: 'The finding', items: [showFinding(finding)] },
      {
        heading:
          'Code that it cited has changed since the audit, perhaps by an earlier fix. Look for the flaw again; this is what stood there',
        items: gone.map((cited) => defuse(`Once at ${describeSpan(cited)}:\n${cited.excerpt ?? cited.quote}`)),
      },
      {
        heading: 'Its files',
        items: await showSpans(source, spansOf(task, source)),
        allowance: share(0.3, 'use read_file'),
      },
      {
        heading: 'How the project tests, and what these files use or are used by',
        items: await showRelated(source, await surroundings(task, tests, source, context)),
        allowance: share(0.1, 'use read_file'),
      },
      { heading: 'Edits that you start from', items: soFar ? [soFar] : [], allowance: share(0.1, 'use show_diff') },
      {
        heading: 'An earlier fix, which no longer applies. Make it again',
        items: conflict ? [defuse((await getArtifact(context.store, conflict)).toString())] : [],
        allowance: share(0.1, 'it is too long'),
      },
      {
        heading: 'What is wrong now',
        items: [remark, objection && `A verifier objects: ${defuse(objection)}`].flatMap((text) => text || []),
      },
    ]);
  },

  /** A patch that did not hold is kept as an artifact. */
  async epilogue(task, context, work, stop) {
    const unit = await UnitDraft.of(context, task, work.edits);
    const patch = stop && (await diffText(await context.workspace.draft(unit.base), unit.draft));
    if (!patch) return work;
    const best = { name: `last patch for ${task.finding.id}`, ref: await putArtifact(context.store, patch) };
    return { ...work, artifacts: [...work.artifacts, best] };
  },
};

function spansOf({ files, finding, gone }: FixerTask, source: Source): Span[] {
  const cited = [...finding.evidence, ...(finding.sites ?? []), ...gone];
  return [...new Set([...files, ...cited.map(({ path }) => path)])].flatMap((path) => {
    const file = source.file(path);
    if (!file || file.unreadable) return [];
    if (file.lines <= MAX_WHOLE_LINES) return wholeFile(file);
    const around = cited
      .filter((span) => span.path === path && span.startLine <= file.lines)
      .map(({ startLine, endLine }) => ({
        path,
        startLine: Math.max(1, startLine - LINES_AROUND),
        endLine: endLine + LINES_AROUND,
      }));
    return unite([{ path, startLine: 1, endLine: LINES_AROUND / 2 }, ...around]);
  });
}

/** The start of the nearest test and of its helpers, then of the finding's neighbours. */
async function surroundings(
  { files }: FixerTask,
  tests: string[],
  source: Source,
  context: RunContext,
): Promise<Span[]> {
  const index = await context.index();
  const words = files.flatMap((path) => path.replace(/\.\w+$/, '').split('/'));
  const nearness = (path: string) =>
    (context.source.file(path) ? 10 : 0) +
    words.filter((word) => path.includes(word)).length +
    Number(files.some((own) => extname(own) === extname(path)));
  const [sample] = tests.filter(isTestCase).sort((a, b) => nearness(b) - nearness(a));
  const helpers = tests.filter(
    (path) =>
      !isTestCase(path) &&
      sample &&
      extname(path) === extname(sample) &&
      sample.startsWith(dirname(path).replace(/^\.$/, '')),
  );
  const users = files
    .flatMap((path) => index.definitionsIn(path).flatMap((each) => index.referencesTo(each)))
    .map(({ path }) => path);
  const paths = [
    ...(sample ? [sample] : []),
    ...helpers.slice(0, 3),
    ...files.flatMap((path) => index.dependenciesOf(path)),
    ...users.slice(0, 3),
  ];
  return [...new Set(paths)].flatMap((path) => {
    const file = source.file(path);
    return file && !file.unreadable && !files.includes(path)
      ? { path, startLine: 1, endLine: Math.min(file.lines, SAMPLE_LINES) }
      : [];
  });
}
