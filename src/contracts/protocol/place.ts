// Where a user's code went wrong.

/** Frames of packages, of Muster, of Node, and of what wraps a workflow's bundle. */
const FOREIGN =
  /node_modules|\/dist\/src\/|node:|entrypoint|evalmachine\.|\/muster-workflow-|webpack\/|workflow-bundle-/;

/** The innermost file and line of a stack trace that are the user's own. */
export function placeIn(stack: string | null | undefined): string | undefined {
  return (stack ?? '')
    .split('\n')
    .filter((frame) => !isForeign(frame))
    .map((frame) => /^\s+at (?:.*? \(|async )?(?:file:\/\/)?(.*:\d+):\d+\)?$/.exec(frame)?.[1])
    .find(Boolean);
}

export function isForeign(path: string): boolean {
  return FOREIGN.test(path.replaceAll('\\', '/'));
}
