import { Option } from 'commander';
import { askModes } from '../../contracts/protocol.ts';
import type { LaunchCommand } from '../kind.ts';

export const askCommand: LaunchCommand = {
  kind: 'question',
  arguments: ['question', 'path'],

  define: (program) =>
    program
      .command('ask')
      .description('answer a question from code and documents, with checked quotes')
      .argument('<question>', 'in quotes')
      .argument('[path]', 'the sources: text, Markdown, HTML, CSV, PDF and code', '.')
      .addOption(
        new Option('--mode <mode>', 'by default single for a small corpus, and otherwise subagents').choices(askModes),
      )
      .option('--panel <models>', 'the models that each answer by themselves, separated by commas', (text) =>
        text.split(',').map((name) => name.trim()),
      ),
};
