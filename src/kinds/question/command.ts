import { askModes } from '../../contracts/choices.ts';
import type { LaunchCommand } from '../kind.ts';

export const askCommand: LaunchCommand = {
  kind: 'question',
  name: 'ask',
  description: 'answer a question from code and documents, with checked quotes',
  arguments: [
    ['<question>', 'in quotes'],
    ['[path]', 'the sources: text, Markdown, HTML, CSV, PDF and code', { default: '.' }],
  ],
  argumentNames: ['question', 'path'],
  flags: [
    ['--mode <mode>', 'by default single for a small corpus, and otherwise subagents', { choices: askModes }],
    ['--panel <models>', 'the models that each answer by themselves, separated by commas', { parse: names }],
  ],
};

function names(text: string): string[] {
  return text.split(',').map((name) => name.trim());
}
