import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { format } from 'node:util';
import type { Session } from '../session.ts';

/** Keeps the warnings of Temporal's SDK off the terminal. */
export async function logToHome({ home }: Session): Promise<void> {
  const { logTo } = await import('../../runtime/worker.ts');
  const folder = join(home, 'hosts');
  logTo('WARN', ({ level, message, meta }) => {
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      appendFileSync(join(folder, 'temporal.log'), `${format(new Date(), level, message, meta ?? '')}\n`);
    } catch {
      // A full disk brings the most warnings, and must not end the host.
    }
  });
}
