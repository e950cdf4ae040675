import type { RememberOptions } from '../../client/control/remember.ts';
import { type CliCommand, runOrBundle } from '../command.ts';
import { type OutputFlags, RUN_OR_BUNDLE } from '../options.ts';
import { present, say } from '../output.ts';
import { describeRemembered, REMEMBER_FLAGS } from './dismiss.ts';

export const lessons: CliCommand<RememberOptions & OutputFlags & { accept?: string }> = {
  name: 'lessons',
  description: "list the lessons that a run's agents suggest, or accept one for later runs",
  arguments: [RUN_OR_BUNDLE],
  flags: [['--accept <id>', 'let this lesson into the prompts of audits that are given the file'], ...REMEMBER_FLAGS],
  async run([run], flags, session) {
    const { acceptLesson, listLessons } = await import('../../client/control/remember.ts');
    const { renderLessons } = await import('../../terminal/trace.ts');
    const opened = await runOrBundle(session, run);
    if (flags.accept !== undefined)
      return present(await acceptLesson(opened, flags.accept, flags), flags, describeRemembered);
    const suggested = await listLessons(opened);
    say(
      suggested.length > 0
        ? 'No prompt holds any of these until you pass its id to --accept.'
        : 'No lesson was suggested.',
    );
    return present(suggested, flags, renderLessons);
  },
};
