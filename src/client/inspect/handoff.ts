import type { Handoff } from '../../contracts/trace.ts';
import { kindOf } from '../../kinds/kind.ts';
import { reportOf } from '../../record/runs.ts';
import { handoffOf } from '../../reports/handoff.ts';
import type { OpenedRun } from './open.ts';

export async function handoff({ session, manifest }: OpenedRun): Promise<Handoff> {
  return handoffOf(manifest, await reportOf(session, manifest), kindOf(session, manifest).wording);
}
