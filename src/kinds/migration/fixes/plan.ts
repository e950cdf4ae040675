// Plans one round: the findings whose files no other of the round has. Each starts from the fixes that stand so far.
import { withoutExcluded } from '../../../agents/run-context.ts';
import type { Changes } from '../../../contracts/changes.ts';
import type { Evidence, Finding } from '../../../contracts/findings.ts';
import { codeOf, findAgain } from '../../../findings/cited-code.ts';
import { getJsonArtifact, putArtifact, putJsonArtifact } from '../../../store/artifacts.ts';
import { applyDelta, deltaOf, filterDelta, isSame, slotOf } from '../../../workspace/editing/delta.ts';
import { diffText } from '../../../workspace/editing/diff.ts';
import { migrationOf } from '../playbook.ts';
import { revisionNotes } from '../revisions.ts';
import type { MigrationPlanning } from '../stack.ts';
import { reapply } from '../trees.ts';
import { hasDone } from '../types.ts';
import { applyRules } from '../units/rules.ts';
import { taskOn } from '../units/tasks.ts';
import { locate } from './locate.ts';
import { belongsToTests, isTestCase } from './test-files.ts';
import { patchName } from './tries.ts';
import type { FixerEntry, FixerTask, FixVerifierTask } from './types.ts';

const MAX_OBJECTIONS = 2;
const MAX_TRIES = 6;
const VERIFIER_TRIES = 2;

export async function planFixers(planning: MigrationPlanning): Promise<FixerTask[]> {
  const { manifest, stack, store, workspace } = planning;
  const { findings = [] } = manifest.request.mends ?? {};
  const playbook = migrationOf(manifest);
  const { changes: base } = stack.combined;
  const source = withoutExcluded(await workspace.draft(base), manifest);
  const isPilot = manifest.request.reviewPilot && !hasDone(planning, 'continue_after_pilot');
  const due = (isPilot ? findings.slice(0, 1) : findings).filter((finding) => isDue(planning, finding));
  if (due.length === 0) return [];
  const helpers = filterDelta(
    deltaOf(stack.prepared.changes, base),
    (path) => belongsToTests(path) && !isTestCase(path),
  );
  const common = {
    ...(await taskOn(planning, 'fix', base)),
    role: 'fixer',
    stage: 'fix',
    test: playbook.test,
    generation: stack.tries.generation,
    unfixed: await putJsonArtifact(store, applyDelta(stack.prepared.changes, helpers)),
  } as const;

  const busy = new Set<string>();
  const tasks: FixerTask[] = [];
  const lastIn = new Map(due.map(({ id, evidence }) => [evidence[0]?.path, id]));
  for (const given of due) {
    const last = stack.tries.of(given).at(-1);
    if (last && !last.result && last.task.base === common.base) {
      tasks.push(last.task);
      continue;
    }
    const edited = Object.keys(last?.result?.edits ?? {});
    if ([...edited, given.evidence[0]?.path ?? ''].some((path) => busy.has(path))) continue;
    const { finding, gone, paths: files } = await locate(source, given);
    if (files.some((path) => busy.has(path))) continue;
    for (const path of [...files, ...edited]) busy.add(path);
    const isOvertaken = (await wasReplaced(planning, given, gone)) || undefined;
    const untouched = files.filter((path) => isSame(slotOf(base, path), slotOf(stack.prepared.changes, path)));
    const { delta: ruled } = await applyRules(planning, playbook, base, untouched);
    // The playbook's conditions are about whole files, so they hold only for the last fix in each.
    const sources = files.filter((path) => lastIn.get(path) === given.id);
    tasks.push({
      ...common,
      finding,
      gone,
      isOvertaken,
      files,
      sources,
      ruled,
      ...(last && (await goingOnFrom(planning, last, base))),
    });
  }
  return tasks;
}

/** Whether the code at a finding's anchor is gone, although it stood before this run's fixes. */
async function wasReplaced(
  { stack, workspace }: MigrationPlanning,
  { evidence }: Finding,
  [gone]: Evidence[],
): Promise<boolean> {
  const [anchor] = evidence;
  if (!anchor || !gone || codeOf(gone) !== codeOf(anchor)) return false;
  return Boolean(await findAgain(await workspace.draft(stack.prepared.changes), gone));
}

function isDue(planning: MigrationPlanning, finding: Finding): boolean {
  const { stack, epoch } = planning;
  const { tries } = stack;
  const last = tries.of(finding).at(-1);
  if (!last) return true;
  const own = tries
    .of(finding)
    .filter(({ task, batch }) => task.generation === tries.generation && batch.epoch === epoch);
  if (tries.isTakenOut(last) || own.length >= MAX_TRIES) return false;
  if (last.task.generation !== tries.generation) {
    const hasMoved = last.task.files.some((path) => stack.rebase?.reopened?.includes(path));
    return tries.isUpheld(last) || hasMoved || isNoted(planning, last) || last.batch.epoch < epoch;
  }
  if (stack.leftOut.has(last.task.agent)) return own.length === 0;
  // One that no longer fits was made beside another fix of the same file, or on top of one that has gone.
  if (tries.isUpheld(last)) return !stack.combined.layers.some(({ task }) => task.agent === last.task.agent);
  const objections = own.filter((fixer) => tries.judgementOf(fixer)?.verdict === 'refuted').length;
  if (tries.judgementOf(last)?.verdict === 'refuted') return objections < MAX_OBJECTIONS;
  return own.length === 0 && (last.result?.status !== 'done' || tries.judgementOf(last) !== undefined);
}

/** The edits of the last try, merged onto the present tree. */
async function goingOnFrom(planning: MigrationPlanning, last: FixerEntry, base: Changes): Promise<Partial<FixerTask>> {
  const { store, workspace, stack } = planning;
  const { edits = {}, summary, stop, proof } = last.result ?? {};
  const judgement = stack.tries.judgementOf(last);
  const isUpheld = stack.tries.isUpheld(last) && !stack.leftOut.has(last.task.agent);
  const objection = isUpheld ? undefined : (judgement?.summary ?? stop?.message);
  if (Object.keys(edits).length === 0) return {};
  const then = await workspace.draft(await getJsonArtifact<Changes>(store, last.task.base));
  const kept = await reapply(planning, edits, then, base);
  if (!kept) {
    const edited = await workspace.draft(applyDelta(then.changes, edits));
    return { objection, conflict: await putArtifact(store, await diffText(then, edited)) };
  }
  const isCarried = isUpheld && !isNoted(planning, last);
  const keptProof = proof && 'lacking' in proof ? proof : undefined;
  return { kept, keptSummary: summary, keptProof, objection, ...(isCarried && { isCarried }) };
}

/** A new note is for the fixes whose finding or file it names, and for all if it names none. */
function isNoted(planning: MigrationPlanning, last: FixerEntry): boolean {
  const notes = revisionNotes(planning.actions).slice(last.task.notes.length).join('\n');
  const isNamed = ({ task, result }: FixerEntry) =>
    [task.finding.id.slice(0, 6), ...Object.keys(result?.edits ?? {}).map((path) => path.replace(/.*\//, ''))].some(
      (name) => notes.includes(name),
    );
  return notes !== '' && (isNamed(last) || !lastTries(planning).some(isNamed));
}

/** One for each finding that has been tried, in the findings' order. */
function lastTries({ manifest, stack }: MigrationPlanning): FixerEntry[] {
  return manifest.request.mends?.findings.flatMap((finding) => stack.tries.of(finding).slice(-1)) ?? [];
}

/** One for each patch that has passed its tests and has no verdict. */
export async function planFixVerifiers(planning: MigrationPlanning): Promise<FixVerifierTask[]> {
  const { stack, store, epoch } = planning;
  const { tries, prepared } = stack;
  const tasks: FixVerifierTask[] = [];
  for (const fixer of lastTries(planning)) {
    const { task, result } = fixer;
    const asked = tries.verifiersOf(fixer).filter(({ batch }) => batch.epoch === epoch).length;
    if (result?.status !== 'done' || !result.proof || tries.judgementOf(fixer) || asked >= VERIFIER_TRIES) continue;
    const base = await getJsonArtifact<Changes>(store, task.base);
    const after = await putJsonArtifact(store, applyDelta(base, result.edits));
    // With no patch of its own, what is judged is what the earlier fixes made of its files.
    const earlier = filterDelta(deltaOf(base, prepared.changes), (path) => task.files.includes(path));
    const before =
      Object.keys(result.edits).length > 0 ? task.base : await putJsonArtifact(store, applyDelta(base, earlier));
    const finding = { ...task.finding, evidence: [...task.gone, ...task.finding.evidence] };
    tasks.push({ role: 'fix-verifier', finding, patch: patchName(fixer), before, after, proof: result.proof });
  }
  return tasks;
}
