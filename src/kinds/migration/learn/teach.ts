import type { Planning } from '../../../agents/planning/assign.ts';
import type { Ref } from '../../../contracts/snapshot.ts';
import { putJsonArtifact } from '../../../store/artifacts.ts';
import { Stack } from '../stack.ts';
import { exampleOf } from '../units/example.ts';
import { learn } from './learn.ts';
import type { Lesson } from './lesson.ts';

/** Undefined where the playbook's rules did it all, since every run has those. */
export async function teach(given: Planning): Promise<Ref | undefined> {
  const planning = { ...given, stack: await Stack.of(given) };
  const example = planning.stack.unitsByModel.length > 0 && (await exampleOf(planning));
  if (!example) return undefined;
  const lesson: Lesson = { learning: { ...(await learn(planning)), setAside: [] }, example };
  return putJsonArtifact(planning.store, lesson);
}
