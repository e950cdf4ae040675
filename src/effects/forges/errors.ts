import { UsageError } from '../../contracts/errors.ts';

/** The forge did nothing. */
export class ForgeRefusal extends UsageError {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Nothing was done, and the same request may succeed from `untilMs` on. */
export class RateLimited extends ForgeRefusal {
  constructor(
    label: string,
    readonly untilMs: number,
  ) {
    super(
      `${label}'s rate limit lasts until ${new Date(untilMs).toISOString().slice(0, 19).replace('T', ' ')} UTC.`,
      429,
    );
  }
}

/** For a `catch`: undefined if the forge answered with one of these statuses. */
export function unlessStatus(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof ForgeRefusal && statuses.includes(error.status))) throw error;
  };
}
