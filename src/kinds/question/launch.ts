import { z } from 'zod';
import { roomOf } from '../../agents/limits.ts';
import { askModes } from '../../contracts/choices.ts';
import { sum } from '../../contracts/collections.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { AskMode } from '../../contracts/question.ts';
import { pinPanel } from '../../launch/models.ts';
import type { LaunchOptions } from '../../launch/options.ts';
import { requestOf, requireScope } from '../../launch/request.ts';
import { tokensOf } from '../../plan/units.ts';
import { snapshotDocuments } from '../../workspace/documents/listing.ts';
import { scopeMatcher } from '../../workspace/globs.ts';
import type { KindLaunch } from '../kind.ts';
import { estimateQuestion } from './estimate.ts';
import { pinSearchModel } from './search-models.ts';
import type { QuestionPlaybook } from './types.ts';

export interface AskOptions extends LaunchOptions {
  question: string;
  mode?: AskMode;
  /** The names of the models of a panel. */
  panel?: string[];
}

const MAX_QUESTION_CHARS = 20_000;

/** Of the window: the rest is for the prompt, the reply and any tool. */
const WHOLE_SHARE = 0.5;

export const questionLaunch: KindLaunch<AskOptions> = {
  options: { question: z.string(), mode: z.enum(askModes).optional(), panel: z.array(z.string()).optional() },

  request(_, { question, mode, panel, ...options }) {
    const goal = question.trim();
    if (goal === '' || goal.length > MAX_QUESTION_CHARS)
      throw new UsageError('A question must have between 1 and 20,000 characters.');
    if (panel && (mode ?? 'panel') !== 'panel')
      throw new UsageError(`--panel is for the mode panel, not ${mode}. Leave one of them out.`);
    const playbook: QuestionPlaybook = {
      kind: 'question',
      name: 'question',
      goal,
      mode: panel ? 'panel' : mode,
      panel,
      exclude: [],
      context: [],
    };
    return requestOf(options, playbook);
  },

  async freeze(context, { request: { path, include, exclude } }, parent) {
    if (parent) return { snapshot: parent.snapshot };
    const isWanted = scopeMatcher({ files: include.length > 0 ? include : undefined, exclude });
    return { snapshot: await snapshotDocuments(context, path, isWanted) };
  },

  /** Settles how the question will be researched, from the size of its sources. */
  async prepare(context, draft) {
    const { files } = await requireScope(context, draft);
    if (!draft.models) return {};
    const { mode, panel: names = context.config.models.panel } = draft.request.playbook as QuestionPlaybook;
    const panel = mode === 'panel' ? await pinPanel(context, names) : undefined;
    const room = Math.min(...(panel ?? draft.models.explore).map(roomOf));
    const isWhole = sum(files, (file) => tokensOf(file) + file.path.length) <= room * WHOLE_SHARE;
    const reranker = isWhole ? undefined : await pinSearchModel(context, 'rerank', draft.limits.budget);
    return { panel, corpus: { mode: mode ?? (isWhole ? 'single' : 'subagents'), isWhole, reranker } };
  },

  checkWithoutModel(_, remedy) {
    throw new UsageError(`A question needs a model. ${remedy}.`);
  },

  estimate: estimateQuestion,

  finish: async (context, manifest) => (await import('./embed.ts')).withEmbeddings(context, manifest),
};
