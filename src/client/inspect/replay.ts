import { describeTask } from '../../agents/role.ts';
import type { Assignment } from '../../contracts/agent.ts';
import { sum } from '../../contracts/collections.ts';
import { UsageError } from '../../contracts/errors.ts';
import { teamWorkflowOf, workflowBundleOf } from '../../contracts/manifest.ts';
import { hasEnded, memberName } from '../../contracts/protocol/run-state.ts';
import type { Mismatch, Moment, Replay } from '../../contracts/replay.ts';
import { kindOf } from '../../kinds/kind.ts';
import { findRunOrJson } from '../../record/open.ts';
import { RecordReader } from '../../record/record.ts';
import type { Execution, History } from '../../runtime/replay.ts';
import { membersOf } from '../../store/members.ts';
import { readState } from '../../store/runs.ts';
import { ownCodeOf } from '../hosting/upgrade.ts';
import type { Session } from '../session.ts';
import { parseHistory, readHistories } from './histories.ts';
import type { OpenedRun } from './open.ts';
import { orDamage, replayRecord } from './replay-record.ts';
import { verifySignatures } from './signatures.ts';
import { timelineOf } from './timeline.ts';

/** `name` is a run, a bundle or a history's JSON. Nothing here reaches a server, a model or the run's target. */
export async function replay(
  session: Session,
  name: string,
  { agents = false, trustCode = false } = {},
): Promise<Replay> {
  const found = await findRunOrJson(session, name);
  if ('manifest' in found) {
    if (teamWorkflowOf(found.manifest))
      throw new UsageError(
        `Muster does not have the workflow of ${name}. Replay its history with your own workers' code.`,
      );
    // Temporal's sandbox keeps a workflow deterministic. It does not keep it from doing harm.
    const isForeign = found.store !== session.store && workflowBundleOf(found.manifest);
    if (isForeign && !trustCode)
      throw new UsageError(
        `${name} holds its own workflow's code, which a replay runs. If you trust its author, add --trust-code.`,
      );
    return replayRun({ session: session.over(found.store), manifest: found.manifest }, agents);
  }
  const { run, history } = parseHistory(found.json, name);
  if (agents) throw new UsageError(`${name} is a history, which holds no journals. Give --agents a run or a bundle.`);
  return {
    ...outline(run, [history], timelineOf([history], new Map())),
    mismatch: await replayWorkflow(run, [history]),
  };
}

/** As far as the run's history has been archived, which is each time that a command stops following it. */
export async function timeline(opened: OpenedRun): Promise<Moment[]> {
  return timelineFrom(opened, await readHistories(opened.session.store, opened.manifest.run));
}

async function replayRun(opened: OpenedRun, agents: boolean): Promise<Replay> {
  const { run } = opened.manifest;
  let result = outline(run, [], []);
  const mismatch = await orDamage(async () => {
    const histories = await readHistories(opened.session.store, run);
    if (histories.length === 0) {
      throw new UsageError(`Run ${run} has no archived history yet. Let it end or pause, or replay its export.`);
    }
    result = outline(run, histories, await timelineFrom(opened, histories));
    const { signatures, unproven } = await verifySignatures(opened);
    if (unproven) return unproven;
    if (signatures) result.signatures = signatures;
    const code = await ownCodeOf(opened.session, opened.manifest);
    if (!agents) return replayWorkflow(run, histories, code);
    const checked = { agents: 0, requests: 0, results: 0, quotes: 0, artifacts: 0, report: false };
    result.checked = checked;
    // Side by side, since each waits much of its time: for the SDK, and for the store.
    const found = await Promise.all([
      replayWorkflow(run, histories, code),
      orDamage(() => replayRecord(opened, checked)),
    ]);
    return found.find(Boolean);
  });
  const first = mismatch ?? (await orDamage(() => replayMembers(opened, result)));
  return { ...result, mismatch: first };
}

/** Adds a campaign's runs to `result`. One worker replays them all, since starting one takes longer than most replays. */
async function replayMembers({ session, manifest }: OpenedRun, result: Replay): Promise<Mismatch | undefined> {
  const members = await membersOf(session.store, manifest);
  if (members.length === 0) return undefined;
  const executions: Execution[] = [];
  for (const member of members) {
    const { run } = member;
    const histories = await readHistories(session.store, run);
    if (histories.length === 0 && hasEnded((await readState(session.store, member)).status))
      return { where: run, problem: 'It has ended, but its history is missing.' };
    executions.push(...histories.map((history, index) => ({ run, history, where: `${run}, execution ${index + 1}` })));
    const { checked } = result;
    const { signatures, unproven } = await verifySignatures({ session, manifest: member });
    if (signatures)
      result.signatures = [
        ...(result.signatures ?? []),
        ...signatures.map((each) => ({ ...each, action: `${memberName(manifest.run, run)}/${each.action}` })),
      ];
    const mismatch = unproven ?? (checked && (await replayRecord({ session, manifest: member }, checked)));
    if (mismatch) return { ...mismatch, where: `${run}, ${mismatch.where}` };
  }
  result.executions += executions.length;
  result.events += sum(executions, ({ history }) => history.events?.length ?? 0);
  return (await import('../../runtime/replay.ts')).replayExecutions(executions);
}

function outline(run: string, histories: History[], timeline: Moment[]): Replay {
  return { run, executions: histories.length, events: sum(histories, ({ events }) => events?.length ?? 0), timeline };
}

async function timelineFrom({ session, manifest }: OpenedRun, histories: History[]): Promise<Moment[]> {
  const { store } = session;
  const nameOf = (task: Assignment) => `${task.agent} (${describeTask(kindOf(session, manifest), task)})`;
  const reader = new RecordReader(store, manifest);
  const batches = await reader.batchesOf(await readState(store, manifest));
  const tasks = await Promise.all(
    batches.map(async ({ tasks: ref }) => [ref, (await reader.tasks(ref)).map(nameOf)] as const),
  );
  return timelineOf(histories, new Map(tasks));
}

async function replayWorkflow(run: string, histories: History[], code?: string): Promise<Mismatch | undefined> {
  const [{ logTo }, { replayHistories }] = await Promise.all([
    import('../../runtime/worker.ts'),
    import('../../runtime/replay.ts'),
  ]);
  logTo('ERROR', () => {}); // What the SDK would log is in the mismatch.
  return replayHistories(run, histories, code === undefined ? undefined : { code });
}
