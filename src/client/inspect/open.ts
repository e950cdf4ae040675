import { UsageError } from '../../contracts/errors.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import type { Report } from '../../contracts/report.ts';
import { findRunOrJson } from '../../record/open.ts';
import type { RecordReader } from '../../record/record.ts';
import { resolveId } from '../../store/members.ts';
import type { Session } from '../session.ts';

/** A run, and the session through which to read it. That of a bundle can only read. */
export interface OpenedRun {
  session: Session;
  manifest: Manifest;
  /** Kept by a caller that asks about one run many times, so that nothing is read or compiled twice. */
  reader?: RecordReader;
  report?(): Promise<Report>;
}

/** `name` is a run, as `findRun` takes it, or the path of a bundle. */
export async function openRun(session: Session, name: string): Promise<OpenedRun> {
  const found = await findRunOrJson(session, name);
  if ('manifest' in found) return { session: session.over(found.store), manifest: found.manifest };
  throw new UsageError(`${name} is not a bundle. Name a run, or a file that \`muster export\` wrote.`);
}

/** The run that an id belongs to, and the id as that run has it. They differ only in a campaign. */
export async function ownerOf(opened: OpenedRun, id: string): Promise<[OpenedRun, string]> {
  const [manifest, own] = await resolveId(opened.session.store, opened.manifest, id);
  return [manifest === opened.manifest ? opened : { session: opened.session, manifest }, own];
}
