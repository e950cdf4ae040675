import type { Task } from '../contracts/agent.ts';
import { sum } from '../contracts/collections.ts';
import type { PinnedModel } from '../contracts/model.ts';
import { type Budget, NOTHING, type Spend } from '../contracts/protocol/spending.ts';
import type { Span } from '../contracts/snapshot.ts';
import { worstCase } from '../models/bill.ts';
import { tokensOf } from '../plan/units.ts';
import { sha256 } from '../store/artifacts.ts';
import { plannedCap } from './caps.ts';
import { preambleOf } from './conversation.ts';
import { roomOf } from './limits.ts';
import { reuseKeyOf } from './reuse/replies.ts';
import { modelOf, roleOf } from './role.ts';
import type { RunContext } from './run-context.ts';
import { Transcript } from './transcript.ts';

/** About the worst case of the largest first call among these tasks. An agent that needs more will ask for it. */
export async function firstCallOf(context: RunContext, tasks: readonly Task[], budget: Budget): Promise<Spend> {
  if (tasks.length === 0) return NOTHING;
  const sized = tasks.map((task) => ({ task, tokens: sourceTokens(context, task) }));
  const { task: largest } = sized.reduce((a, b) => (b.tokens > a.tokens ? b : a));
  const model = modelOf(context, largest);
  if (!model) return NOTHING;
  const { bytes } = await firstRequestOf(context, largest, model);
  return worstCase(model, bytes, plannedCap(model, budget));
}

/** Its size, and with a model the hash by which an earlier run's replies are found. Nothing is stored. */
export async function firstRequestOf(context: RunContext, task: Task, model?: PinnedModel) {
  const { text } = await roleOf(context.kind, task).brief(task, context, model ? roomOf(model) : Infinity);
  const preamble = preambleOf(task, context);
  const opening = {
    type: 'open',
    choice: 0,
    preamble: sha256(JSON.stringify(preamble)),
    brief: text.toWellFormed(),
  } as const;
  return {
    bytes: Buffer.byteLength(JSON.stringify([preamble, text])),
    hash: model && reuseKeyOf(context, task, new Transcript({ ...opening, model, shown: [] }, preamble)),
  };
}

/** The size of the lines that a task is given, by their share of their files. */
export function sourceTokens({ source }: RunContext, task: Task & { spans?: Span[] }): number {
  return sum(task.spans ?? [], ({ path, startLine, endLine }) => {
    const file = source.file(path);
    return file?.lines ? (tokensOf(file) * (endLine - startLine + 1)) / file.lines : 0;
  });
}
