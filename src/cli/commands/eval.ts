import { type CliCommand, manifestOf } from '../command.ts';
import { Exit } from '../exit.ts';
import { JSON_FLAG, type OutputFlags, RUN_ARGUMENT } from '../options.ts';
import { present } from '../output.ts';

export const evaluation: CliCommand<OutputFlags & { labels: string }, [string, string?]> = {
  name: 'eval',
  description: 'score an audit or an answer against labels, layer by layer',
  arguments: [RUN_ARGUMENT, ['[other]', 'a second run, to score beside the first']],
  flags: [
    [
      '--labels <file>',
      'YAML, JSON or CSV, with path, lines, check or cwe, and label (real or decoy)',
      { required: true },
    ],
    JSON_FLAG,
  ],
  async run(runs, flags, session) {
    const { evaluate } = await import('../../client/inspect/evaluate.ts');
    const { renderEvaluation } = await import('../../terminal/evaluation.ts');
    const manifests = await Promise.all(runs.flatMap((run) => (run === undefined ? [] : manifestOf(session, run))));
    const evaluated = await evaluate(session, manifests, flags.labels);
    present(evaluated, flags, renderEvaluation);
    const isComplete = [...evaluated.scores, ...(evaluated.answers ?? [])].every(({ status }) => status === 'complete');
    return isComplete ? Exit.complete : Exit.incomplete;
  },
};
