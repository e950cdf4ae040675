// Scores each way to search apart, with the models of your config.yaml. See docs/questions.md.

import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { Session } from '../../dist/src/client/session.js';
import { embedSections } from '../../dist/src/kinds/question/embed.js';
import { findSections } from '../../dist/src/kinds/question/find.js';
import { pinSearchModel } from '../../dist/src/kinds/question/search-models.js';
import { createModels } from '../../dist/src/models/client.js';
import { snapshotDocuments } from '../../dist/src/workspace/documents/listing.js';
import { Ranking } from '../../dist/src/workspace/documents/ranking.js';
import { sectionsOf } from '../../dist/src/workspace/documents/sections.js';
import { searchSource } from '../../dist/src/workspace/search/search.js';
import { openSnapshot } from '../../dist/src/workspace/snapshot/open.js';
import { fail, say } from '../../scripts/lib/project.mjs';

/** What a researcher is shown of one search: sections of a ranked one, and lines of an exact one. */
const [SHOWN, LINES_SHOWN] = [8, 60];
const HELD_OUT = new URL('../retrieval/held-out.csv', import.meta.url);

export async function retrieval({ documents, questions: file, only }) {
  if (!documents) fail('Name the folder to search with --documents. docs/questions.md says how to make it.');
  const session = await Session.open({ notify: say });
  const snapshot = await openSnapshot(session, await snapshotDocuments(session, documents, () => true));
  try {
    const paths = snapshot.files.map(({ path }) => path);
    const sections = await sectionsOf(snapshot, paths);
    const questions = parse(readFileSync(file || HELD_OUT), { columns: true }).map((row) => labelled(row, sections));
    const methods = { exact: exactSearch(snapshot, paths, sections), ...(await rankedSearches(session, sections)) };
    const rows = [];
    for (const [engine, search] of Object.entries(methods).filter(([name]) => only.test(name))) {
      const results = [];
      for (const question of questions) {
        const found = (await search(question)).slice(0, SHOWN);
        results.push({ ...question, rank: found.findIndex((section) => question.answers.includes(section)) + 1 });
      }
      for (const style of [...new Set(questions.map((each) => each.style)), 'all']) {
        const ranks = results.filter((each) => style === 'all' || each.style === style).map(({ rank }) => rank);
        rows.push({ measure: `${ranks.length} questions (${style})`, engine, result: describe(ranks) });
      }
    }
    return rows;
  } finally {
    await snapshot.close();
  }
}

/** A section answers a question if it holds the labelled words. */
function labelled(row, sections) {
  const answers = sections.filter(
    ({ path, text }) => path === row.path && text.replace(/\s+/g, ' ').includes(row.passage),
  );
  if (answers.length === 0) fail(`No section of ${row.path} says "${row.passage}". Are these the right documents?`);
  return { ...row, answers };
}

/** The sections that hold a matching line, in the order of those lines. */
function exactSearch(snapshot, paths, sections) {
  const files = paths.map(snapshot.file);
  const holderOf = ({ path, line }) =>
    sections.find((section) => section.path === path && section.startLine <= line && line <= section.endLine);
  return async ({ pattern }) => {
    const matches = await searchSource(snapshot, { pattern: new RegExp(pattern, 'i'), files, limit: LINES_SHOWN });
    return [...new Set(matches.map(holderOf))];
  };
}

async function rankedSearches(session, sections) {
  const [embedder, reranker] = await Promise.all(['embed', 'rerank'].map((use) => pinSearchModel(session, use, {})));
  const stored = embedder && (await embedSections(session, embedder, sections, {})).bytes;
  const ranking = await Ranking.of(sections, stored && new Float32Array(new Uint8Array(stored).buffer), true);
  const [models, { signal }] = [createModels(session.config), new AbortController()];
  const embed = (queries) => models.embed(embedder, queries, signal);
  const rerank = (query, texts) => models.rerank(reranker, query, texts, signal);
  const using =
    (searchModels) =>
    async ({ question }) => {
      const { sections: found, faults } = await findSections(ranking, [question], searchModels);
      return faults.length > 0 ? fail(faults[0]) : found;
    };
  return {
    ranked: using({}),
    ...(embedder && {
      'embeddings alone': async ({ question }) => ranking.search([], await embed([question]), SHOWN),
      fused: using({ embed }),
    }),
    ...(reranker && { 'ranked, reranked': using({ rerank }) }),
    ...(embedder && reranker && { 'fused, reranked': using({ embed, rerank }) }),
  };
}

/** A rank of 0 is a miss. */
function describe(ranks) {
  const within = (most) => ranks.filter((rank) => rank > 0 && rank <= most).length;
  const reciprocal = ranks.reduce((sum, rank) => sum + (rank && 1 / rank), 0) / ranks.length;
  return `${within(1)} first, ${within(SHOWN)} shown, MRR ${reciprocal.toFixed(2)}`;
}
