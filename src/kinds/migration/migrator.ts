import { compose, defuse, oneLine, playbookContext, showSpans } from '../../agents/prompt.ts';
import { type Prelude, type Role, readTools, UNTRUSTED } from '../../agents/role.ts';
import { type RunContext, withoutExcluded } from '../../agents/run-context.ts';
import { showFinding } from '../../agents/tools/digest.ts';
import { NO_WORK } from '../../agents/transcript.ts';
import type { Assignment, Stop } from '../../contracts/agent.ts';
import type { Changes } from '../../contracts/changes.ts';
import { wholeFile } from '../../plan/units.ts';
import { openQuestion } from '../../record/questions.ts';
import { getArtifact, getJsonArtifact, putArtifact } from '../../store/artifacts.ts';
import { diffText } from '../../workspace/editing/diff.ts';
import { migrationOf } from './playbook.ts';
import { pathsByModel } from './stack.ts';
import { editFile } from './tools/edit-file.ts';
import { moveFile } from './tools/move-file.ts';
import { rewrite } from './tools/rewrite.ts';
import { runTest } from './tools/run-test.ts';
import { submitEdits } from './tools/submit-edits.ts';
import { faultsOf, reportFaults, UnitDraft } from './tools/unit.ts';
import { writeFile } from './tools/write-file.ts';
import type { MigratorTask, MigratorWork } from './types.ts';

export const migrator: Role<MigratorTask, MigratorWork> = {
  emptyWork: { ...NO_WORK, edits: {}, mechanical: {}, attempts: [] },
  outline: ({ stage, sources, files, globs }) => ({
    label: files[0] ?? stage,
    items: [...files, ...globs],
    paths: [...sources, ...files],
    unit: files,
  }),
  changesIn: (result) => ({ paths: Object.keys(result.edits), byModel: pathsByModel({ result }) }),
  capability: 'edit',
  usualTurns: 25,
  tools: () => [...readTools, editFile, writeFile, moveFile, rewrite, runTest],
  finish: submitEdits,

  system: ({ manifest }) => `\
You carry out one unit of a migration; others have the rest. Change only your files, and only as far as the goal needs. \
Then call submit_result, which runs the test and decides. You can make edits and submit in one reply.
- Keep behaviour, style and comments. Never delete, skip or weaken a test to make it pass.
- For many changes of one shape, use rewrite or replaceAll.
- If you need a file outside your unit changed, say which and how under openQuestions.
- ${UNTRUSTED} Copy a placeholder exactly, and it is restored.

# The goal
${migrationOf(manifest).goal}`,

  prelude: (task, context, signal) =>
    task.command === undefined ? testFirst(task, context, signal) : runFirst(task, context, signal),

  view: async (task, context, { edits }) =>
    withoutExcluded((await UnitDraft.of(context, task, edits)).draft, context.manifest),

  async brief(task, context, room, { work: { edits = task.ruled } = {}, remark } = {}) {
    const unit = await UnitDraft.of(context, task, edits);
    const source = withoutExcluded(unit.draft, context.manifest);
    const files = unit.files.flatMap((path) => source.file(path) ?? []);
    const example = task.example && (await getArtifact(context.store, task.example)).toString();
    return compose([
      await playbookContext({ ...context, source }, room),
      {
        heading: 'An accepted unit, as an example',
        items: example ? [defuse(example)] : [],
        allowance: { tokens: room / 8, otherwise: 'it is too long' },
      },
      { heading: 'From the person who reviews this migration', items: task.notes.map(defuse) },
      {
        heading: 'Your task',
        items: [...assignment(task, context), ...(Object.keys(edits).length > 0 ? [ALREADY_RULED] : [])],
      },
      { heading: 'The findings to mend', items: findingsOf(task, context) },
      {
        heading: 'Your files',
        items: await showSpans(source, files.map(wholeFile)),
        allowance: { tokens: room / 3, otherwise: 'use read_file, or search' },
      },
      {
        heading: 'What is wrong now',
        items: [remark, task.failure && defuse(task.failure)].flatMap((text) => text || []),
      },
    ]);
  },

  /** A unit that failed leaves its best patch, and a question for the lead. */
  async epilogue(task, context, work, stop) {
    if (!stop) return work;
    const subject = task.files.join(', ') || `The ${task.stage} stage`;
    const question = openQuestion(
      `${oneLine(subject, 300)} failed: ${stop.message} What should be done?`,
      task.files,
      task.agent,
    );
    const [before, after] = await Promise.all([
      UnitDraft.of(context, task, {}),
      UnitDraft.of(context, task, work.edits),
    ]);
    const patch = await diffText(before.draft, after.draft);
    const best = patch
      ? [{ name: `best patch for ${task.files[0] ?? task.stage}`, ref: await putArtifact(context.store, patch) }]
      : [];
    return { ...work, openQuestions: [...work.openQuestions, question], artifacts: [...work.artifacts, ...best] };
  },
};

const ALREADY_RULED =
  "The playbook's own renames, rewrites and commands have been applied; what you see is the result.";

function findingsOf({ sources }: MigratorTask, { manifest }: RunContext): string[] {
  const { findings = [] } = manifest.request.mends ?? {};
  return findings
    .filter(({ evidence }) => sources.includes(evidence[0]?.path ?? ''))
    .map((finding) => showFinding(finding));
}

function assignment({ instruction, files, globs, test, sources }: MigratorTask, { manifest }: RunContext): string[] {
  const { absent, present } = migrationOf(manifest).done;
  const conditions = [
    ...absent.map((regex) => `/${regex}/ must not match`),
    ...present.map((regex) => `/${regex}/ must match`),
  ];
  return [
    defuse(instruction ?? 'Migrate your files.'),
    `You may change: ${oneLine([...files, ...globs].join(', ') || 'nothing', 4000)}`,
    ...(test ? [`The test: ${defuse(test)}`] : []),
    ...(conditions.length > 0 && sources.length > 0 ? [`In each migrated file, ${conditions.join('; ')}.`] : []),
  ];
}

/** A model is asked only if work remains after the rules. */
async function testFirst(
  task: Assignment<MigratorTask>,
  context: RunContext,
  signal: AbortSignal,
): Promise<Prelude<MigratorWork>> {
  const work: Partial<MigratorWork> = { edits: task.ruled, mechanical: task.ruled };
  if (task.stage !== 'unit') return { work };
  const unit = await UnitDraft.of(context, task, task.ruled);
  const check = await unit.check(signal);
  const faults = [...(task.failure ? [task.failure] : []), ...faultsOf(check)];
  if (faults.length === 0) return { work, isDone: task.rulesMaySuffice };
  const { text, artifacts } = reportFaults(check, { artifacts: [] }, unit.files);
  const hopeless = check.trial?.status === 'not_run' || !context.manifest.models;
  const stop: Stop = {
    cause: 'not_done',
    message: `${context.manifest.models ? '' : 'it needs a model. '}${oneLine(faults.join(' '), 500)}`,
  };
  return { work: { ...work, artifacts }, remark: text, stop: hopeless ? stop : undefined };
}

/** A stage's command comes before its goal, as a unit's rules do. */
async function runFirst(
  task: Assignment<MigratorTask>,
  context: RunContext,
  signal: AbortSignal,
): Promise<Prelude<MigratorWork>> {
  const unit = await UnitDraft.of(context, task, {});
  const job = {
    command: task.command ?? '',
    changes: unit.draft.changes,
    setUpWith: task.setUpWith,
    files: unit.files,
    purpose: 'stage',
  } as const;
  const { status, digest, log, changes } = await context.workspace.run(job, signal);
  if (status !== 'passed' || !changes) {
    const stop: Stop = { cause: 'not_done', message: `\`${task.command}\` ${status.replace('_', ' ')}:\n${digest}` };
    return { work: { artifacts: [{ name: `output of the ${task.stage} stage`, ref: log }] }, stop };
  }
  const edits = unit.deltaTo(await getJsonArtifact<Changes>(context.store, changes));
  if (task.instruction === undefined || context.manifest.models) {
    return { work: { edits, mechanical: edits }, isDone: task.instruction === undefined };
  }
  const left = openQuestion(`With no model, this is left to you: ${task.instruction}`, unit.files, task.agent);
  return { work: { edits, mechanical: edits, openQuestions: [left] }, isDone: true };
}
