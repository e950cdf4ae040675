import type { FileDiff } from '../../contracts/changes.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Revision } from '../../contracts/protocol/actions.ts';
import { globMatcher } from '../globs.ts';

/** A renamed file goes by either name. A glob that is not valid matches nothing, since anyone may send a signal. */
export function diffsMatching(files: FileDiff[], globs: string[]): FileDiff[] {
  try {
    const matches = globMatcher(globs);
    return files.filter(({ path, from = path }) => matches(path) || matches(from));
  } catch (error) {
    if (error instanceof UsageError) return [];
    throw error;
  }
}

export function filesTakenOut(files: FileDiff[], { only = [], except = [] }: Revision): FileDiff[] {
  const wanted = new Set(only.length > 0 ? diffsMatching(files, only) : files);
  const unwanted = new Set(diffsMatching(files, except));
  return files.filter((file) => !wanted.has(file) || unwanted.has(file));
}
