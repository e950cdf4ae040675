import { randomUUID } from 'node:crypto';
import {
  WorkflowExecutionAlreadyStartedError,
  type WorkflowExecutionDescription,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { Publisher } from '../../activities/publisher.ts';
import { UsageError } from '../../contracts/errors.ts';
import { type Manifest, memoOf, staysOnHost, workflowTypeOf } from '../../contracts/manifest.ts';
import { signals } from '../../contracts/protocol/messages.ts';
import { hasEnded, isAtRest, nextEpoch } from '../../contracts/protocol/run-state.ts';
import { taskQueueOf } from '../../runtime/queues.ts';
import { hostOf } from '../../store/host-lock.ts';
import { leaseForFleet } from '../../store/leases.ts';
import { rootOf } from '../../store/members.ts';
import { findManifest, readState } from '../../store/runs.ts';
import { forgetLastHost } from '../hosting/reclaim.ts';
import { requireReplayable } from '../hosting/upgrade.ts';
import type { Session } from '../session.ts';

/** What a command has set in motion. It is done when a state of this epoch has its ticket, or the run has ended. */
export interface PendingCommand {
  epoch: number;
  /** Without one, only the end of the run will do. */
  ticket?: string;
  /** It only asks the run to go on, so whoever detaches need not wait for the ticket. */
  needsNoAnswer?: true;
  /** Set where it decides for runs of a campaign: the ticket that each was sent. The epoch and the outcome are the campaign's. */
  members?: Record<string, string>;
  isUndo?: true;
  /** Nobody waits for it, so a host that is stopped leaves the run going, for the next. */
  isUnattended?: true;
}

export interface Signal {
  name: string;
  fields?: object;
  /** The workflow to start if the run has ended. Without it, a run that has ended gets no signal. */
  restartAs?: string;
}

/** Gets a signal to the run's workflow, which is started first if the run has none: at launch, or after it ended. */
export async function signalOrStart(
  session: Session,
  manifest: Manifest,
  { name, fields, restartAs }: Signal,
  ticket: string = randomUUID(),
): Promise<PendingCommand> {
  if (manifest.parent && name === signals.decide) {
    const forward = { name: signals.forward, fields: { run: manifest.run, decision: { ...fields, ticket } } };
    return {
      ...(await signalOrStart(session, await rootOf(session.store, manifest), forward, ticket)),
      members: { [manifest.run]: ticket },
    };
  }
  const temporal = await session.temporal();
  const { client } = temporal;
  if (manifest.server === 'cluster') await leaseForFleet(session.store, manifest.nonce);
  const signalArgs = [{ ...fields, ticket }];
  for (;;) {
    const open = await openExecution(session, manifest);
    const state = await readState(session.store, manifest);
    const epoch = Number(open?.memo?.epoch);
    try {
      // An execution that has published its end has only to close, and would take no notice.
      if (open && !(hasEnded(state.status) && epoch <= state.epoch)) {
        if (manifest.server === 'embedded') await requireReplayable(session, manifest);
        if (staysOnHost(manifest) && !(await hostOf(session, manifest))) await forgetLastHost(temporal, manifest.run);
        await client.workflow.getHandle(manifest.run).signal(name, ...signalArgs);
        return { epoch, ticket };
      }
      if (hasEnded(state.status) && !restartAs) return { epoch: state.epoch, ticket };
      if (open) await client.workflow.getHandle(manifest.run, open.runId).terminate('The run had ended.');
      const input = isAtRest(state) ? state : nextEpoch(state);
      // An undo takes no agent, so a campaign's run needs nothing from its campaign for it.
      if (input.parent) input.loan = { ceiling: {}, budget: {}, concurrency: 0 };
      await client.workflow.signalWithStart(restartAs ?? workflowTypeOf(manifest), {
        workflowId: manifest.run,
        taskQueue: await taskQueueOf(manifest, session.store),
        args: [input],
        memo: memoOf(manifest, input),
        signal: name,
        signalArgs,
      });
      return { epoch: input.epoch, ticket };
    } catch (error) {
      // It closed, or another command started it, since we looked.
      if (!(error instanceof WorkflowNotFoundError || error instanceof WorkflowExecutionAlreadyStartedError))
        throw error;
    }
  }
}

export async function openExecution(
  session: Session,
  manifest: Manifest,
): Promise<WorkflowExecutionDescription | undefined> {
  const latest = await latestExecution(session, manifest);
  if (latest?.status.name !== 'RUNNING') return undefined;
  if (latest.memo?.nonce === manifest.nonce) return latest;
  throw idInUse(manifest);
}

/** Refuses the id of a workflow that this store knows nothing of, such as a run of another store on the same server. */
export async function requireFreeId(session: Session, manifest: Manifest): Promise<void> {
  if ((await latestExecution(session, manifest))?.status.name !== 'RUNNING') return;
  // The store is asked last, since a twin of this launch records its run before it starts the workflow.
  if (!(await findManifest(session.store, manifest.run))) throw idInUse(manifest);
}

function idInUse({ run }: Manifest): UsageError {
  return new UsageError(`Temporal is running another workflow with the id ${run}. Launch again with another --id.`);
}

export async function latestExecution(
  session: Session,
  manifest: Manifest,
): Promise<WorkflowExecutionDescription | undefined> {
  session.requireServer(manifest.server, `Run ${manifest.run} was launched`);
  const { client } = await session.temporal();
  try {
    return await client.workflow.getHandle(manifest.run).describe();
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}

/** Records the end of a workflow that could not publish it: one that was terminated, or whose report failed. */
export async function recordSilentEnd(
  session: Session,
  manifest: Manifest,
  { epoch }: PendingCommand,
  latest: WorkflowExecutionDescription | undefined,
): Promise<void> {
  if (latest?.status.name === 'RUNNING' || latest?.status.name === 'CONTINUED_AS_NEW') return;
  const state = await readState(session.store, manifest);
  if (hasEnded(state.status) && state.epoch >= epoch) return;
  const { client } = await session.temporal();
  const cause = await client.workflow.result(manifest.run).then(() => 'no cause given', rootMessage);
  const errors = [...state.errors, `The workflow ended early: ${cause}`];
  const publisher = new Publisher(session.store, session.config, session.notify);
  await publisher.publish(manifest, {
    ...state,
    epoch,
    status: 'failed',
    errors,
    report: undefined,
    revision: state.revision + 1,
  });
  await publisher.settled();
}

function rootMessage(error: Error): string {
  return error.cause instanceof Error ? rootMessage(error.cause) : error.message;
}
