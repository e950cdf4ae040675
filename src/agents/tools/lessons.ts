import { z } from 'zod';
import type { ReportingWork, Task } from '../../contracts/agent.ts';
import type { Lesson } from '../../contracts/memory.ts';
import { shortHash } from '../../store/artifacts.ts';
import { type Block, oneLine } from '../prompt.ts';
import type { RunContext } from '../run-context.ts';
import { Citations, checkCitations } from './citations.ts';
import { listOf, type ToolContext } from './tool.ts';

const MAX_LESSON_CHARS = 1000;

export const Lessons = listOf(
  z.object({ lesson: z.string().min(1).max(MAX_LESSON_CHARS), evidence: Citations }),
  5,
).describe('Rarely: a lasting fact that would help later runs');

/** A lesson is only a suggestion, so one whose evidence does not hold is left out rather than sent back. */
export async function withLessons(
  { source, task, work }: ToolContext<Task, ReportingWork>,
  given: z.output<typeof Lessons> = [],
) {
  const lessons = new Map<string, Lesson>(work.lessons?.map((lesson) => [lesson.id, lesson]));
  for (const { lesson, evidence: citations } of given) {
    const { evidence, problems } = await checkCitations(source, citations);
    const id = `L-${shortHash(lesson, 8)}`;
    if (evidence.length > 0 && problems.length === 0) lessons.set(id, { id, lesson, evidence, by: task.agent });
  }
  return lessons.size > 0 ? { lessons: [...lessons.values()] } : {};
}

export function acceptedLessons({ manifest }: RunContext, room: number): Block {
  const items = (manifest.memory?.lessons ?? []).map(({ lesson, cited, on }) => {
    const paths = [...new Set(cited.map(({ path }) => path))].join(', ');
    return `- ${oneLine(`${lesson} (${on}, from ${paths})`, 2 * MAX_LESSON_CHARS)}`;
  });
  return {
    heading: 'Lessons of earlier runs that a person accepted',
    items,
    allowance: { tokens: room / 20, otherwise: 'there is no room' },
  };
}
