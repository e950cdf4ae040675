import type { Command } from 'commander';
import { Exit } from '../exit.ts';
import { jsonOption, type OutputFlags, RUN_ARGUMENT } from '../options.ts';
import { present } from '../output.ts';
import { withRun } from '../session.ts';

export function evaluation(program: Command): void {
  program
    .command('eval')
    .description('score an audit or an answer against labels, layer by layer')
    .argument(...RUN_ARGUMENT)
    .argument('[other]', 'a second run, to score beside the first')
    .requiredOption('--labels <file>', 'YAML, JSON or CSV, with path, lines, check or cwe, and label (real or decoy)')
    .addOption(jsonOption())
    .action((run: string, other: string | undefined, { labels, json }: OutputFlags & { labels: string }) =>
      withRun(run, async (session, manifest) => {
        const [{ evaluate }, { findRun }, { renderEvaluation }] = await Promise.all([
          import('../../client/inspect/evaluate.ts'),
          import('../../record/runs.ts'),
          import('../../terminal/evaluation.ts'),
        ]);
        const others = other === undefined ? [] : [await findRun(session, other)];
        const evaluated = await evaluate(session, [manifest, ...others], labels);
        present(evaluated, { json }, renderEvaluation);
        return [...evaluated.scores, ...(evaluated.answers ?? [])].every(({ status }) => status === 'complete')
          ? Exit.complete
          : Exit.incomplete;
      }),
    );
}
