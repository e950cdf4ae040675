const OUT_OF_SPACE = 'The disk is full';

/** Bad usage, input or configuration. The message names the cause and the next step, and is shown as it is. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

export function messageOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  if (!isOutOfSpace(error) || message.includes(OUT_OF_SPACE)) return message;
  return `${OUT_OF_SPACE} (${message}). Free some space: \`muster gc --older-than 0 --keep 0\` removes all runs that have ended.`;
}

/** As Node says it, or git, or SQLite. */
export function isOutOfSpace(error: unknown): boolean {
  return (
    error instanceof Error &&
    /ENOSPC|EDQUOT|no space left on device|disk quota exceeded|disk is full/i.test(error.message)
  );
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

/** A launch that finds no file to work on. For a campaign that is an outcome, and no fault. */
export class NothingToDo extends UsageError {
  constructor(
    readonly finding: string,
    nextStep: string,
  ) {
    super(`${finding} ${nextStep}`);
  }
}
