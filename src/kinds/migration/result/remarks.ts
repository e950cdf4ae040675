// What a reader of a migration's report must be told.
import type { TestCase } from '../../../contracts/changes.ts';
import { counted, someOf } from '../../../contracts/collections.ts';
import type { RunRecord } from '../../../record/record.ts';
import { formatDuration } from '../../../reports/text.ts';
import { planOf } from '../plan/plan.ts';
import { renamesIdentifiers } from '../plan/renaming.ts';
import { finalTestOf, migrationOf } from '../playbook.ts';
import type { Stack } from '../stack.ts';
import { notesOf, type TestComparison } from '../types.ts';
import { hasPassed } from '../verdict.ts';
import type { FinalTest } from './tests.ts';

const MAX_TESTS_NAMED = 10;

/** They come first, since an approver must see them first. */
export function testGaps(
  final: Pick<FinalTest, 'trial' | 'knownFailures' | 'comparison'> | undefined,
  baselineUnreadable: string | undefined,
): string[] {
  if (!final) return [];
  const { trial, comparison } = final;
  const unreadable = baselineUnreadable ?? trial.unreadable;
  return [
    ...named(comparison?.lost, 'lost'),
    ...named(comparison?.newlySkipped, 'newly skipped'),
    ...named(comparison?.newlyFailing, 'newly failing'),
    ...(hasPassed(final) ? [] : [`The final test ${trial.status.replace('_', ' ')}:\n${trial.digest}`]),
    ...(unreadable ? [`The tests could not be compared by name: ${unreadable}`] : []),
  ];
}

function named(tests: TestCase[] = [], fate: string): string[] {
  const names = tests.map(({ name, file }) => (file ? `${name} (${file})` : name));
  return tests.length === 0 ? [] : [`${counted(tests.length, 'test')} ${fate}:${listOfTests(names)}`];
}

function listOfTests(names: string[]): string {
  const more = names.length > MAX_TESTS_NAMED ? [`and ${names.length - MAX_TESTS_NAMED} more, in the JSON report`] : [];
  return [...names.slice(0, MAX_TESTS_NAMED), ...more].map((line) => `\n- ${line}`).join('');
}

export function stageGaps(stack: Stack): string[] {
  const last = stack.at('finish').at(-1);
  return last?.result?.stop ? [`The finish stage failed, so there was no final test: ${last.result.stop.message}`] : [];
}

/** An approver must see these, although they are no gap. */
export function cautionsOf(record: RunRecord, final: FinalTest | undefined): string[] {
  const renamed = renamesIdentifiers(planOf(record).fields?.rewrites)
    ? ['Every identifier of that name was renamed, whatever it refers to. Strings and the names of files were not.']
    : [];
  return [...knownFailuresNotice(record, final), ...renamed, ...passedOverNotice(record)];
}

function knownFailuresNotice({ manifest }: RunRecord, final: FinalTest | undefined): string[] {
  const known = final?.knownFailures ?? [];
  if (known.length === 0) return [];
  const mayStopEarly = /&&|\b(?:npm|pnpm|yarn|make)\b/.test(finalTestOf(migrationOf(manifest)) ?? '');
  const untested = final?.showsNoTests ? ', and nothing shows that any test ran' : '';
  const warning = mayStopEarly ? ` A script that stops at a failure has not run its later steps${untested}.` : '';
  return [
    `The final test fails, but only as it did before, with ${counted(known.length, 'known failure')}.${warning}${listOfTests([...new Set(known)])}`,
  ];
}

function passedOverNotice(record: RunRecord): string[] {
  const { passedOver = [] } = planOf(record);
  if (passedOver.length === 0) return [];
  return [
    `Not migrated, although the playbook matches: ${someOf(passedOver, 20)}. A glob for them alone, in its files, takes them in.`,
  ];
}

export function noticesOf(record: RunRecord, stack: Stack, final: FinalTest | undefined): string[] {
  const { manifest } = record;
  const { remarks = [], saved } = planOf(record);
  const setup = notesOf(record, 'setup').at(-1)?.trial;
  const failedBefore = notesOf(record, 'failed before').at(-1)?.trial;
  const unlearned = stack.entries.flatMap(({ task, result }) => (result?.learnedBrokeTest ? task.files : []));
  const { models, checkout } = manifest;
  const uncommitted = checkout?.uncommitted;
  return [
    ...cautionsOf(record, final),
    failedBefore &&
      !(final && hasPassed(final)) &&
      `The tests fail on the untouched files too, in a way that cannot be told from a new failure. Unless the migration is to mend that, give a command that passes. ${failedBefore.digest}`,
    ...remarks,
    saved && `To keep the plan, or edit it and run it again: muster show ${manifest.run} plan > plan.yaml`,
    unlearned.length > 0 && `Learned rewrites were set aside where they broke the test: ${someOf(unlearned)}.`,
    setup?.durationMs !== undefined &&
      (setup.reused ? 'Setup was kept from an earlier run.' : `Setup took ${formatDuration(setup.durationMs)}.`),
    !models && "No model was used: only the playbook's renames, rewrites and commands.",
    uncommitted?.count &&
      `${counted(uncommitted.count, 'uncommitted change')} (${uncommitted.examples.join(', ')}) left out: the migration starts from HEAD.`,
    checkout?.sandbox === false && 'Commands ran without a sandbox.',
    !finalTestOf(migrationOf(manifest)) &&
      'Each unit was tested alone. The playbook has no finalTest for them together.',
    final &&
      !final.comparison &&
      'Tests were not compared by name, which takes a baseline and an inventory in the playbook.',
  ].flatMap((notice) => notice || []);
}

export function describeTests({ before, after, gained, renamed = [] }: TestComparison): string {
  const [first] = renamed;
  return [
    `${counted(before, 'test')} before, ${after.toLocaleString('en-US')} after`,
    ...(gained.length > 0 ? [`${gained.length} new`] : []),
    ...(first ? [`${renamed.length} renamed, such as "${first.from.name}" to "${first.to.name}"`] : []),
  ].join(', ');
}
