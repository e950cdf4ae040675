import { UsageError } from '../../contracts/errors.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import type { Action, Revision } from '../../contracts/protocol/actions.ts';
import { diffsMatching, filesTakenOut } from '../../workspace/editing/narrow.ts';
import { globMatcher } from '../../workspace/globs.ts';
import { viewAction } from '../inspect/actions.ts';
import type { Session } from '../session.ts';

/** A decision is final, so a revision that could not do what it says is refused while the action still waits. */
export async function checkRevision(
  session: Session,
  manifest: Manifest,
  { id }: Action,
  { note = '', only = [], except = [], rebase }: Revision & { note?: string },
): Promise<void> {
  const globs = [...only, ...except];
  const takesNoModel = globs.length > 0 || rebase;
  if (!manifest.models && (note.trim() || !takesNoModel)) {
    throw new UsageError(
      'This run has no model to revise anything by a note. Use --only, --except or --rebase; or reject the action, and launch again with a fixed playbook.',
    );
  }
  if (!takesNoModel && !note.trim())
    throw new UsageError('Say what should change, with --note, --only, --except or --rebase.');
  if (rebase && !manifest.checkout?.branch)
    throw new UsageError('The run was launched on no branch, so there is none to rebase onto.');
  if (globs.length === 0) return;
  const { files, kind } = await viewAction(session, manifest, id);
  globMatcher(globs); // Throws if one is malformed.
  const unmatched = globs.find((glob) => diffsMatching(files, [glob]).length === 0);
  if (kind !== 'create_branch') throw new UsageError(`Only a branch can be narrowed, and ${id} is none. Use --note.`);
  if (unmatched)
    throw new UsageError(
      `${id} changes no file that matches ${unmatched}. Globs are relative to ${manifest.request.path}.`,
    );
  if (filesTakenOut(files, { only, except }).length === files.length)
    throw new UsageError(`That would leave nothing of ${id}. Reject it instead.`);
}
