import { CancellationScope, CancelledFailure, condition, defineSignal, setHandler } from '@temporalio/workflow';
import type { Member, Rest } from '../../../contracts/campaign.ts';
import { fieldsOf } from '../../../contracts/protocol/fields.ts';
import { signals } from '../../../contracts/protocol/messages.ts';
import {
  hasEnded,
  memberRun,
  type Pause,
  type PullRequestCounts,
  usedBy,
} from '../../../contracts/protocol/run-state.ts';
import { NOTHING, plus } from '../../../contracts/protocol/spending.ts';
import type { Run } from '../../../workflows/run.ts';
import { Children } from './children.ts';
import { haltsTheOthers, isOver, isUnderWay, nextLoan, owesAnswer, shortfallOf, total } from './lending.ts';

/** A run that was terminated says nothing. It is found out by a signal, after this long a silence. */
const SILENCE_MS = 120_000;

/** Keeps a campaign's runs at work within its limits, and rests when they all do. */
export class Supervisor {
  private readonly members: Member[];
  private readonly children: Children;
  private changed = false;
  private hasPassedPauseOn = false;

  constructor(
    private readonly run: Run,
    private readonly changesCode: boolean,
  ) {
    this.members = run.state.members ?? [];
    this.children = new Children(run, () => {
      this.changed = true;
    });
    run.state.phase = 'repositories';
    setHandler(defineSignal<[unknown]>(signals.rest), (rest) => this.hear(fieldsOf(rest)));
    run.onSignal(signals.forward, ({ run: to, decision }) => {
      const member = this.memberFor(to);
      if (member && isUnderWay(member)) this.children.send(member, signals.decide, fieldsOf(decision));
      this.changed = true;
    });
  }

  async supervise(): Promise<void> {
    const { run, children, members } = this;
    for (;;) {
      if (CancellationScope.current().consideredCancelled) throw new CancelledFailure('The run was cancelled.');
      this.changed = false;
      this.steer();
      this.tally();
      if (!children.isBusy && members.every(isOver)) return;
      if (!children.isBusy && !members.some(isAwake)) await this.rest();
      else if (run.historyIsFull && !children.isBusy) await run.continueAsNew();
      else await this.nextChange();
    }
  }

  /** The campaign's report is made only once each of its runs has made its own. */
  async cancelAll(): Promise<void> {
    for (const member of this.members.filter(isUnderWay)) this.children.cancel(member);
    await condition(() => !this.children.isBusy && !this.members.some(isUnderWay));
    this.tally();
  }

  private steer(): void {
    const { run, children, members } = this;
    const { state, wasResumed } = run;
    run.wasResumed = false;
    // Any other pause is one of a run's, and is worked out anew at each rest.
    if (state.pause?.cause !== 'person') state.pause = undefined;
    if (state.pause && !this.hasPassedPauseOn)
      for (const member of members.filter(({ loan }) => loan)) children.send(member, signals.pause);
    this.hasPassedPauseOn = state.pause !== undefined;
    if (state.pause) return;
    this.wake(wasResumed);
    this.failDependents();
    this.lend();
  }

  /** Resumes the runs whose timer is due. After the campaign's own resume, also those that were held or had failed. */
  private wake(wasResumed: boolean): void {
    const { children, members } = this;
    for (const member of members.filter(isUnderWay)) {
      const { loan, pause, wakeAtMs = Infinity, isReady, waiting } = member;
      const isDue = wakeAtMs <= Date.now() && !isReady && !isAwake(member);
      if (wasResumed) member.shortOf = undefined;
      // One that waits may have been sent a decision while it had no host.
      const isHeld = loan || waiting || wakeAtMs < Infinity || (pause && pause.cause !== 'budget');
      if (isDue || (wasResumed && isHeld)) children.send(member, signals.resume);
    }
    for (const member of wasResumed ? members.filter(({ status }) => status === 'failed') : [])
      Object.assign(member, { status: undefined, problem: undefined });
  }

  private lend(): void {
    const { run, children, members } = this;
    while (!run.historyIsFull) {
      const [member, loan] = nextLoan(members, run.state.limits, this.changesCode) ?? [];
      if (!member) return;
      Object.assign(member, { loan, isReady: undefined, pause: undefined });
      if (member.status) children.send(member, signals.lend, { loan });
      else children.launch(member);
    }
  }

  /** A change is not made on top of one that did not complete, or whose pull request was closed. */
  private failDependents(): void {
    for (const { name, status: ended, following } of this.changesCode ? this.members.filter(isOver) : []) {
      if (ended === 'complete' && !following?.closed) continue;
      const why = ended === 'complete' ? 'whose pull request was closed' : 'which did not complete';
      for (const member of this.members.filter(({ status, after }) => !status && after?.includes(name))) {
        Object.assign(member, { status: 'failed', problem: `It comes after ${name}, ${why}.` });
        this.changed = true;
      }
    }
  }

  private async nextChange(): Promise<void> {
    const { run } = this;
    const isSilent = !(await condition(() => this.changed || run.hasNews, SILENCE_MS));
    if (isSilent) for (const member of this.members.filter(isAwake)) this.children.send(member, signals.look);
    if (!run.hasNews && run.state.status === 'running') return;
    run.state.status = 'running';
    await run.publish();
  }

  private async rest(): Promise<void> {
    const { run, members } = this;
    const { state } = run;
    if (run.historyIsFull) await run.continueAsNew();
    const wakeAtMs = Math.min(...members.flatMap((member) => (isOver(member) ? [] : (member.wakeAtMs ?? []))));
    const wakes = Number.isFinite(wakeAtMs) && !state.pause;
    state.pause ??= this.pauseOfMembers();
    const { pause } = state;
    const hasChanged = () => this.changed || run.wasResumed || state.pause !== pause;
    await run.waitUntil(
      pause ? 'paused' : 'waiting',
      hasChanged,
      wakes && pause?.cause !== 'person' ? wakeAtMs : undefined,
    );
  }

  private pauseOfMembers(): Pause | undefined {
    const { run, spent, limits } = this.run.state;
    const paused = this.members.filter((member) => member.pause && !isOver(member));
    const { name = '', pause } = paused.find(haltsTheOthers) ?? paused[0] ?? {};
    if (!pause) return undefined;
    if (pause.cause !== 'budget') {
      const message = pause.message.replaceAll(`resume ${memberRun(run, name)}`, `resume ${run}`);
      return { ...pause, message: `${name}: ${message}` };
    }
    const { tokens = Infinity, usd = Infinity } = limits.budget;
    const [amount, flag] =
      spent.tokens / tokens > spent.usd / usd || usd === Infinity ? [`${tokens} tokens`, 'tokens'] : [`$${usd}`, 'usd'];
    const left = this.members.filter((member) => !isOver(member)).length;
    return {
      cause: 'budget',
      message: `The budget of ${amount} is used up, with ${left} of ${this.members.length} repositories unfinished. Raise it with \`muster resume ${run} --budget-${flag} N\`.`,
    };
  }

  /** A run may have had a later signal since it spoke, and then keeps its loan until it has answered that one too. */
  private hear({ run, ...told }: Record<string, unknown>): void {
    const member = this.memberFor(run);
    const rest = told as unknown as Rest;
    if (!member || !isUnderWay(member) || !Number.isFinite(fieldsOf(rest.spent).tokens)) return;
    if (!hasEnded(rest.status) && rest.heard !== member.sent) return;
    const shortOf = rest.pause?.cause === 'budget' ? (shortfallOf(member, rest.spent) ?? member.shortOf) : undefined;
    Object.assign(member, { pause: undefined, wakeAtMs: undefined }, rest, { shortOf, loan: undefined });
    this.changed = true;
    this.run.hasNews ||= this.run.state.status !== 'running';
  }

  private tally(): void {
    const { run, members } = this;
    const spendOf = (some: Member[]) => ({
      spent: some.map(({ spent }) => spent).reduce(plus, NOTHING),
      unused: some.map(({ unused = NOTHING }) => unused).reduce(plus, NOTHING),
      findings: total(some, ({ findings }) => findings),
    });
    Object.assign(run.state, spendOf(members), { following: followingOf(members) });
    // Those at work publish their own figures, which whoever reads the progress adds.
    const others = spendOf(members.filter(({ loan }) => !loan));
    const ended = members.filter(isOver);
    run.pulse({
      ...usedBy(others),
      findings: others.findings,
      total: members.length,
      done: ended.length,
      failed: ended.filter(({ status }) => status !== 'complete').length,
      members: members.flatMap(({ name, loan }) => (loan ? name : [])),
    });
  }

  private memberFor(run: unknown): Member | undefined {
    return this.members.find(({ name }) => memberRun(this.run.state.run, name) === run);
  }
}

function isAwake(member: Member): boolean {
  return isUnderWay(member) && (member.loan !== undefined || owesAnswer(member));
}

function followingOf(members: Member[]): PullRequestCounts | undefined {
  if (!members.some(({ following }) => following)) return undefined;
  const going = members.filter((member) => !isOver(member));
  return {
    open: total(going, ({ following }) => following?.open),
    needPerson: total(going, ({ following }) => following?.needPerson),
    closed: total(members, ({ following }) => following?.closed),
    needsSoFar: total(members, ({ following }) => following?.needsSoFar),
  };
}
