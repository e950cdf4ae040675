// Tools always run anew, and an earlier agent's replies are reused only while all that it had seen is still true.

import { isDeepStrictEqual } from 'node:util';
import type { Task } from '../../contracts/agent.ts';
import type { ReplyStep, Step } from '../../contracts/journal.ts';
import type { ToolCall } from '../../contracts/model.ts';
import { sha256 } from '../../store/artifacts.ts';
import type { Journal } from '../../store/journal.ts';
import { roleOf } from '../role.ts';
import type { RunContext } from '../run-context.ts';
import type { Transcript } from '../transcript.ts';
import { asidesIn } from './asides.ts';
import { Moves } from './moves.ts';
import { findOffer } from './offers.ts';
import { type Files, rowsOf } from './rows.ts';

/** Walks an earlier conversation beside the present one. */
export class ReusableReplies {
  /** How many steps the two have in common. */
  private shared = 0;
  private hasParted = false;

  private constructor(
    readonly journal: Journal,
    private readonly earlier: Step[],
    /** Absent where only the very same text will do. */
    private readonly moves: Moves | undefined,
  ) {}

  static async find(context: RunContext, task: Task, key: string): Promise<ReusableReplies | undefined> {
    const found = context.manifest.request.fresh ? undefined : (await findOffer(context.store, key))?.journal;
    const files = found && filesOf(context, task);
    return found && new ReusableReplies(found, stepsInRequest(found.steps), files && new Moves(files));
  }

  /** The reply that follows these steps, if it still holds. */
  async replyAfter(steps: readonly Step[]): Promise<ReplyStep | undefined> {
    await this.catchUp(stepsInRequest(steps));
    const reply = this.earlier[this.shared];
    if (this.hasParted || reply?.type !== 'reply') return undefined;
    const { text, calls } = reply.message;
    if (
      this.moves?.outdate(
        text,
        calls.map((call, index) => this.ranWith(this.shared + 1 + index, call)),
      )
    )
      return undefined;
    return { ...reply, reusedFrom: reply.reusedFrom ?? this.journal.run };
  }

  /** What to run for the call that follows these steps, if that is from a reused reply, and names lines that have moved. */
  async argumentsAfter(steps: readonly Step[], call: ToolCall): Promise<string | undefined> {
    const present = stepsInRequest(steps);
    await this.catchUp(present);
    const isReused = this.shared > present.findLastIndex(({ type }) => type === 'reply');
    const moved = isReused && this.moves?.apply(this.ranWith(present.length, call));
    return moved && moved !== call.arguments ? moved : undefined;
  }

  /** The arguments of the earlier step at this index. They may have been moved once already. */
  private ranWith(index: number, call: ToolCall): string {
    const outcome = this.earlier[index];
    return (outcome?.type === 'tool' && outcome.arguments) || call.arguments;
  }

  private async catchUp(present: Step[]): Promise<void> {
    for (const step of present.slice(this.shared)) {
      this.hasParted ||= !(await this.agree(this.earlier[this.shared], step));
      if (!this.hasParted) this.shared++;
    }
  }

  private async agree(before: Step | undefined, now: Step): Promise<boolean> {
    const holds = (old = '', shown = '') => (this.moves ? this.moves.follow(old, shown) : old === shown);
    if (before?.type === 'open' && now.type === 'open') return holds(before.brief, now.brief);
    if (before?.type === 'reply' && now.type === 'reply') return isDeepStrictEqual(before.message, now.message);
    if (before?.type === 'tool' && now.type === 'tool')
      return (await holds(before.output, now.output)) && holds(before.handoff, now.handoff);
    return JSON.stringify(before) === JSON.stringify(now);
  }
}

/** The first request's hash; or one that is the same for requests which differ only in what `Moves` can follow. */
export function reuseKeyOf(context: RunContext, task: Task, transcript: Transcript): string {
  const files = filesOf(context, task);
  if (!files) return transcript.atStart().measure().hash;
  const { model, preamble, brief } = transcript.opening;
  const said = rowsOf(brief, files).flatMap(({ text, asideIn }) => (asideIn ? [] : text));
  return sha256([model.provider, model.name, preamble, ...said].join('\n'));
}

function filesOf({ kind, source }: RunContext, task: Task): Files | undefined {
  const { paths, findings = [] } = roleOf(kind, task).outline(task);
  const own = new Set([...paths, ...findings.flatMap(({ evidence }) => evidence[0]?.path ?? [])]);
  if (!kind.followsMovedLines) return undefined;
  return { own, exists: (path) => source.file(path) !== undefined, asidesIn: (path) => asidesIn(source, path) };
}

/** The steps of the last conversation that are part of a request. */
function stepsInRequest(steps: readonly Step[]): Step[] {
  return steps
    .slice(steps.findLastIndex(({ type }) => type === 'open'))
    .filter((step) => (step.type === 'reply' ? !step.discarded : ['open', 'tool', 'nudge'].includes(step.type)));
}
