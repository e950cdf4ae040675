// A file is named in the listing, in a task and in its result. These leave one copy in memory, and change no value.

import type { Result, Task } from '../contracts/agent.ts';
import type { SnapshotFile, Span } from '../contracts/snapshot.ts';
import { fileAt } from '../workspace/file-list.ts';

export function sharePaths<T extends Task>(tasks: T[], files: readonly SnapshotFile[] = []): T[] {
  for (const task of tasks) for (const span of spansOf(task)) span.path = fileAt(files, span.path)?.path ?? span.path;
  return tasks;
}

export function shareSpans(result: Result, task: Task): void {
  const given = new Map(spansOf(task).map((span) => [JSON.stringify(span), span]));
  result.scopeCovered = result.scopeCovered.map((span) => given.get(JSON.stringify(span)) ?? span);
}

function spansOf({ spans = [] }: Task & { spans?: Span[] }): Span[] {
  return spans;
}
