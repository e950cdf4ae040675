import type { ScheduleOptions } from '../../client/schedules/add.ts';
import type { Session } from '../../client/session.ts';
import { depths } from '../../contracts/choices.ts';
import { collect } from '../../contracts/command.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { CliCommand } from '../command.ts';
import { JSON_FLAG, LIMITS, type OutputFlags } from '../options.ts';
import { present, say, withWaitNotice } from '../output.ts';

const verbs = ['add', 'list', 'pause', 'resume', 'remove'] as const;
type Verb = (typeof verbs)[number];

export const schedule: CliCommand<ScheduleOptions & OutputFlags, [Verb, string?]> = {
  name: 'schedule',
  description: 'run an audit or a campaign every night, on fresh commits',
  arguments: [
    ['[verb]', 'what to do', { choices: verbs, default: 'list' }],
    ['[what]', "for add: a folder, a git address or a campaign's file; otherwise a schedule's name"],
  ],
  flags: [
    ['--cron <fields>', 'when, in your time zone (default: "0 2 * * *")'],
    ['--every <time>', 'or how often, such as 6h'],
    ['--id <name>', "the schedule's name (default: that of the folder or file)"],
    ['--playbook <name|file>', 'of an audit (default: security)'],
    ['--depth <depth>', 'of an audit', { choices: depths }],
    ['--dismissals <file>', 'of an audit; it is read anew for each run'],
    ...LIMITS,
    ['--include <glob>', 'only these files; may be repeated', { parse: collect }],
    ['--exclude <glob>', 'not these files; may be repeated', { parse: collect }],
    ['--model <name>', 'the model to use'],
    ['--no-model', "run the playbook's rules alone"],
    JSON_FLAG,
  ],
  async run([verb, what], { json, ...options }, session) {
    const { listSchedules, showSchedule } = await import('../../client/schedules/list.ts');
    const { renderSchedules } = await import('../../terminal/schedules.ts');
    if (verb !== 'add' && Object.keys(options).length > 0)
      throw new UsageError('Only `schedule add` takes these flags. To change a schedule, remove it and add it again.');
    const name = await act(session, verb, what, options);

    const summaries =
      verb === 'remove' || name === undefined ? await listSchedules(session) : [await showSchedule(session, name)];
    if (verb === 'remove') say(`Removed the schedule ${name}. Its runs stay.`);
    else if (summaries.length === 0 && !json) say('There are no schedules yet. Add one with `muster schedule add`.');
    return present(summaries, { json }, renderSchedules);
  },
};

/** Returns the name of the schedule that the command is about, if it is about one. */
async function act(session: Session, verb: Verb, what: string | undefined, options: ScheduleOptions) {
  if (verb === 'list') return what;
  if (verb === 'add') {
    const { addSchedule } = await import('../../client/schedules/add.ts');
    return (await withWaitNotice('Checking the launch', addSchedule(session, what ?? '.', options))).name;
  }
  if (what === undefined) throw new UsageError(`Name the schedule to ${verb}. See \`muster schedule list\`.`);
  const { removeSchedule, setPaused } = await import('../../client/schedules/manage.ts');
  await (verb === 'remove' ? removeSchedule(session, what) : setPaused(session, what, verb === 'pause'));
  return what;
}
