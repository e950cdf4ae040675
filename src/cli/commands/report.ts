import { severities } from '../../contracts/choices.ts';
import { FAIL_ON } from '../../contracts/command.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { ReportFilter } from '../../reports/filter.ts';
import type { Format } from '../../reports/formats.ts';
import { type CliCommand, runOrBundle } from '../command.ts';
import { JSON_FLAG, RUN_OR_BUNDLE } from '../options.ts';
import type { ReportFlags } from '../reporting.ts';

const formats: Format[] = ['json', 'md', 'html', 'sarif'];

export const report: CliCommand<ReportFlags & ReportFilter> = {
  name: 'report',
  description: "print a run's whole report, or what it has so far",
  arguments: [RUN_OR_BUNDLE],
  flags: [
    ['--format <format>', 'instead of text for a terminal', { choices: formats }],
    ['--finding <id>', 'only this finding; as Markdown it is a ticket'],
    ['--severity <least>', 'only findings of this severity or a higher one', { choices: severities }],
    ['--owner <name>', "only this owner's findings, by CODEOWNERS"],
    FAIL_ON,
    JSON_FLAG,
  ],
  async run([run], flags, session) {
    if (flags.json && flags.format && flags.format !== 'json')
      throw new UsageError(`--json and --format ${flags.format} ask for different things. Leave one out.`);
    const { showReport } = await import('../reporting.ts');
    const opened = await runOrBundle(session, run);
    return showReport(opened.session, opened.manifest, { ...flags, filter: flags, all: true });
  },
};
