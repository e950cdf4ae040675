import { ApplicationFailure, ContinueAsNew, isCancellation } from '@temporalio/workflow';
import type { Capability } from '../../../contracts/model.ts';
import type { ActionStatus } from '../../../contracts/protocol/actions.ts';
import type { RunRef } from '../../../contracts/protocol/run-state.ts';
import { fanOut } from '../../../workflows/fan-out.ts';
import { seekApproval } from '../../../workflows/gate.ts';
import { actOnRequests, consultLead } from '../../../workflows/lead.ts';
import type { Run } from '../../../workflows/run.ts';
import type { LeadDecision, SubagentRequest, SubagentResult } from '../types.ts';
import { activities, allPages, CallMemory } from './memory.ts';

/** A zod schema, or any other that implements Standard JSON Schema. */
export interface Schema<Data> {
  '~standard': {
    types?: { input: Data };
    jsonSchema: { input(options: { target: 'draft-2020-12' }): Record<string, unknown> };
  };
}

export interface SubagentOptions<Data = undefined> {
  task: string;
  /** Shown in its first message. It can read any other too. */
  files?: string[];
  /** What each finding holds as `data`, beside its title and its checked quotes. */
  findings?: Schema<Data>;
  /** Which of the configured models does it. `explore` by default. */
  capability?: Capability;
}

export interface ActionOutcome {
  status: ActionStatus;
  /** What the effect did, or why it did not. */
  outcome?: string;
  /** From the person who decided. */
  note?: string;
}

export const PAGE_CHARS = 400_000;
const MAX_ITEMS = 20_000;

/** What a workflow can do. Its calls take turns, in the order in which they were made. */
export class WorkflowRun {
  #phase = 'work';
  #turn: Promise<unknown> = Promise.resolve();
  readonly #requests = new Map<string, number>();
  readonly #run: Run;
  readonly #memory: CallMemory;
  readonly #interrupt: (reason: unknown) => void;

  constructor(run: Run, interrupt: (reason: unknown) => void) {
    this.#run = run;
    this.#memory = new CallMemory(run);
    this.#interrupt = interrupt;
  }

  /** Names what follows, in progress, costs and the timeline. */
  phase(name: string): void {
    this.#phase = name;
  }

  /** The text files in scope, or those that match the globs. */
  files(...globs: string[]): Promise<string[]> {
    return this.#inTurn(() =>
      allPages((start) => activities.listFiles(this.#run.position, globs.length > 0 ? globs : null, start)),
    );
  }

  async subagent<Data = undefined>(options: SubagentOptions<Data>): Promise<SubagentResult<Data>> {
    const [result] = await this.fanOut([options], (only) => only);
    if (!result) throw ApplicationFailure.nonRetryable('A subagent gave no result.');
    return result;
  }

  /** A subagent for each item, within the run's concurrency and budget. Results come in the items' order. */
  fanOut<Item, Data = undefined>(
    items: readonly Item[],
    toTask: (item: Item, index: number) => SubagentOptions<Data>,
  ): Promise<SubagentResult<Data>[]> {
    if (items.length > MAX_ITEMS)
      throw new RangeError(`A fan-out takes up to ${MAX_ITEMS} items. Split it into several.`);
    const pages = inPages(items.map(toTask).map(subagentRequestOf));
    return this.#inTurn(async (run, phase) => {
      const kept = await run.step(phase, (position) => keepAll(position, pages));
      if (this.#memory.isOn) {
        await fanOut(run, phase, (position) => activities.planCall(position, kept));
        return (await this.#memory.resultsOf(phase, kept)) as SubagentResult<Data>[];
      }
      await fanOut(run, phase, (position) => activities.planSubagents(position, kept));
      // Read outside any step, since results are too large to be carried across continue-as-new.
      return (await allPages((start) => activities.readResults(run.position, kept, start))) as SubagentResult<Data>[];
    });
  }

  /** Has the lead weigh all results so far. Any action that it asks for is put to a person first. */
  lead(instruction = ''): Promise<LeadDecision> {
    return this.#inTurn(async (run) => {
      await consultLead(run, true, instruction);
      await actOnRequests(run, instruction);
      return run.step('lead', activities.readDecision);
    });
  }

  /** Asks a person for an action, and waits until it has been done or refused. */
  request(kind: string, args: Record<string, unknown> = {}): Promise<ActionOutcome> {
    const key = JSON.stringify([kind, args]);
    const nth = (this.#requests.get(key) ?? 0) + 1;
    this.#requests.set(key, nth);
    return this.#inTurn(async (run) => {
      const { subject, refs } = await run.step('approval', (position) =>
        activities.proposeAction(position, kind, args, nth),
      );
      await seekApproval(run, async () => refs);
      const action = run.state.actions.findLast((known) => known.kind === kind && known.subject === subject);
      return { status: action?.status ?? 'failed', outcome: action?.outcome, note: action?.decision?.note };
    });
  }

  /** Does something of your own once, such as an activity, although the workflow runs again from its top. Its result must be small. */
  once<T>(work: () => Promise<T>): Promise<T> {
    return this.#inTurn((run, phase) => run.step(phase, () => work()));
  }

  /** A cancellation or continue-as-new passes the user's code by, so that no `catch` there can swallow it. */
  #inTurn<T>(work: (run: Run, phase: string) => Promise<T>): Promise<T> {
    const phase = this.#phase;
    const result = this.#turn
      .then(async () => {
        await this.#memory.tidy();
        return work(this.#run, phase);
      })
      .catch((error) => {
        if (!(error instanceof ContinueAsNew || isCancellation(error))) throw error;
        this.#interrupt(error);
        return new Promise<never>(() => {});
      });
    this.#turn = result.catch(() => {});
    return result;
  }

  /** Settles when no call is under way. */
  static idle(run: WorkflowRun): Promise<unknown> {
    return run.#turn;
  }
}

function subagentRequestOf({ task, files = [], findings, capability }: SubagentOptions<unknown>): SubagentRequest {
  if (typeof task !== 'string' || task.trim() === '') throw new TypeError('A subagent needs a `task`, in words.');
  if (capability !== undefined && !['explore', 'edit', 'verify', 'plan'].includes(capability))
    throw new TypeError(`There is no capability "${capability}".`);
  return {
    task,
    files: files.map(String),
    capability,
    schema: findings?.['~standard'].jsonSchema.input({ target: 'draft-2020-12' }),
  };
}

/** One at a time, since a workflow task can carry only 4 MiB. */
async function keepAll(run: RunRef, pages: unknown[]): Promise<string[]> {
  const refs: string[] = [];
  for (const page of pages) refs.push(await activities.keep(run, page));
  return refs;
}

function inPages<T>(items: T[]): T[][] {
  const pages: T[][] = [];
  let room = 0;
  for (const item of items) {
    const size = JSON.stringify(item).length;
    if (size > PAGE_CHARS)
      throw new RangeError(`A subagent's task is over ${PAGE_CHARS} characters. Give it files instead.`);
    if (size > room) {
      pages.push([]);
      room = PAGE_CHARS;
    }
    pages.at(-1)?.push(item);
    room -= size;
  }
  return pages;
}
