import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import {
  CancellationScope,
  ChildWorkflowCancellationType,
  getExternalWorkflowHandle,
  isCancellation,
  ParentClosePolicy,
  sleep,
  startChild,
} from '@temporalio/workflow';
import type { Member } from '../../../contracts/campaign.ts';
import { signals } from '../../../contracts/protocol/messages.ts';
import { memberRun } from '../../../contracts/protocol/run-state.ts';
import { activitiesOf, describeFailure, onHost } from '../../../workflows/activities.ts';
import { takeLoan } from '../../../workflows/parent.ts';
import type { Run } from '../../../workflows/run.ts';
import type { CampaignActivities, MemberStart } from '../activities.ts';
import { isOver, isUnderWay, teachersAmong } from './lending.ts';

const activities = activitiesOf<CampaignActivities>();

const MAX_TEACHERS = 5;
const CLOSING_MS = 1000;

/** Starts the workflows of a campaign's runs, and signals them. They outlive each execution of the campaign's own. */
export class Children {
  /** By name, the last of what is being done for each. One thing at a time keeps its signals in order. */
  private readonly turns = new Map<string, Promise<void>>();

  constructor(
    private readonly run: Run,
    private readonly onChange: () => void,
  ) {}

  get isBusy(): boolean {
    return this.turns.size > 0;
  }

  /** Clones the repository and records its run, or takes up the run that an earlier epoch left. */
  launch(member: Member): void {
    const { state } = this.run;
    const teachers = teachersAmong(state.members ?? []).slice(0, MAX_TEACHERS);
    member.status = 'running';
    this.send(member, signals.lend, { loan: member.loan }, async () => {
      const names = teachers.map(({ name }) => name);
      const found = await onHost<CampaignActivities>(state).launchMember(this.run.position, member.name, names);
      await this.start(member, found);
    });
  }

  /** Its answer is the next `Rest` that has heard this signal. */
  send(member: Member, name: string, fields: object = {}, first?: () => Promise<void>): void {
    const payload = { ...fields, number: ++member.sent };
    const signal = () => CancellationScope.nonCancellable(() => this.handleOf(member).signal(name, payload));
    this.inTurn(member, async () => {
      await first?.();
      if (isOver(member)) return;
      await signal().catch(async () => {
        if (!isOver(member)) await this.start(member, await activities.recoverMember(this.run.position, member.name));
        if (!isOver(member)) await signal();
      });
    });
  }

  cancel(member: Member): void {
    this.inTurn(member, async () => {
      if (isUnderWay(member)) await this.handleOf(member).cancel();
    });
  }

  private async start(member: Member, start: MemberStart): Promise<void> {
    if ('ended' in start) return void Object.assign(member, start.ended, { loan: undefined });
    const { workflowType, state, memo } = start;
    Object.assign(state, { heard: 0, loan: undefined });
    takeLoan(state, member.loan);
    const options = {
      workflowId: state.run,
      args: [state],
      memo,
      parentClosePolicy: ParentClosePolicy.ABANDON,
      cancellationType: ChildWorkflowCancellationType.ABANDON,
    };
    try {
      await CancellationScope.nonCancellable(() => startChild(workflowType, options));
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      // One that has published its end has only to close. Any other outlived a campaign that was terminated, and goes on.
      if (!start.hasEndedBefore) return;
      await sleep(CLOSING_MS);
      await this.start(member, start);
    }
  }

  private inTurn(member: Member, work: () => Promise<void>): void {
    const turn: Promise<void> = (this.turns.get(member.name) ?? Promise.resolve())
      .then(work)
      .catch((error) => {
        if (isOver(member)) return;
        const failure = { status: 'failed', problem: describeFailure(error).slice(0, 500) };
        Object.assign(member, isCancellation(error) ? { status: undefined } : failure, { loan: undefined });
      })
      .finally(() => {
        if (this.turns.get(member.name) === turn) this.turns.delete(member.name);
        this.onChange();
      });
    this.turns.set(member.name, turn);
  }

  private handleOf({ name }: Member) {
    return getExternalWorkflowHandle(memberRun(this.run.state.run, name));
  }
}
