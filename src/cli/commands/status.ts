import type { Command } from 'commander';
import type { Session } from '../../client/session.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import { jsonOption, type OutputFlags, RUN_ARGUMENT } from '../options.ts';
import { present } from '../output.ts';
import { withRun } from '../session.ts';

export function status(program: Command): void {
  program
    .command('status')
    .description('show where a run stands')
    .argument(...RUN_ARGUMENT)
    .addOption(jsonOption())
    .action((run: string, flags: OutputFlags) =>
      withRun(run, (session, manifest) => showStatus(session, manifest, flags)),
    );
}

export async function showStatus(session: Session, manifest: Manifest, flags: OutputFlags): Promise<number> {
  const [{ rowOf, summarize }, { renderStatus }] = await Promise.all([
    import('../../record/runs.ts'),
    import('../../terminal/runs.ts'),
  ]);
  return present(await summarize(session, manifest), flags, (summary, style) =>
    renderStatus(rowOf(session, summary), style),
  );
}
