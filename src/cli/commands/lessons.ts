import type { Command } from 'commander';
import type { SignOptions } from '../../client/control/remember.ts';
import { type OutputFlags, RUN_OR_BUNDLE } from '../options.ts';
import { present, say } from '../output.ts';
import { withOpened } from '../session.ts';
import { describeRemembered, withSigning } from './dismiss.ts';

export function lessons(program: Command): void {
  const command = program
    .command('lessons')
    .description("list the lessons that a run's agents suggest, or accept one for later runs")
    .argument(...RUN_OR_BUNDLE)
    .option('--accept <id>', 'let this lesson into the prompts of audits that are given the file');
  withSigning(command).action((run: string, flags: SignOptions & OutputFlags & { accept?: string }) =>
    withOpened(run, async (opened) => {
      const [{ acceptLesson, listLessons }, { renderLessons }] = await Promise.all([
        import('../../client/control/remember.ts'),
        import('../../terminal/trace.ts'),
      ]);
      if (flags.accept !== undefined)
        return present(await acceptLesson(opened, flags.accept, flags), flags, describeRemembered);
      const suggested = await listLessons(opened);
      say(
        suggested.length > 0
          ? 'No prompt holds any of these until you pass its id to --accept.'
          : 'No lesson was suggested.',
      );
      return present(suggested, flags, renderLessons);
    }),
  );
}
