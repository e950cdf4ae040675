import type { Ref } from '../../../contracts/snapshot.ts';
import type { RunRecord } from '../../../record/record.ts';
import { getJsonArtifact } from '../../../store/artifacts.ts';
import type { Learning } from '../types.ts';

/** What one run of a campaign hands to the later ones. */
export interface Lesson {
  learning: Learning;
  /** A stored diff that was accepted. */
  example: Ref;
}

export async function lessonOf({ manifest: { taught }, store }: RunRecord): Promise<Lesson | undefined> {
  return taught === undefined ? undefined : getJsonArtifact<Lesson>(store, taught);
}
