import { compose, defuse, oneLine, showSpans } from '../../../agents/prompt.ts';
import { outlineResearch, type Role, reporting, UNTRUSTED } from '../../../agents/role.ts';
import { findSymbol } from '../../../agents/tools/find-symbol.ts';
import { listFiles } from '../../../agents/tools/list-files.ts';
import { readArtifact } from '../../../agents/tools/read-artifact.ts';
import { readFile } from '../../../agents/tools/read-file.ts';
import { submitResultWith } from '../../../agents/tools/submit-result.ts';
import { planScope } from '../../../plan/scope.ts';
import { wholeFile } from '../../../plan/units.ts';
import { notedSearch, rankedSearch } from '../tools/ranked-search.ts';
import type { InquiryTask, InquiryWork } from '../types.ts';

/** A researcher in a run that answers a question, where a finding is a note of what the sources say. */
export const researcher: Role<InquiryTask, InquiryWork> = {
  ...reporting,
  outline: outlineResearch,
  capability: 'explore',
  usualTurns: 12,
  tools: () => [listFiles, notedSearch, rankedSearch, readFile, readArtifact, findSymbol],
  finish: submitResultWith(),

  system: () => `\
You research one question in a set of sources, which may be code or documents, then call submit_result.
- Use search for exact names and numbers, ranked_search for topics, and read_file for what surrounds a passage.
- Each finding is one thing that the sources say: its title is the claim, its evidence the shortest quote for it. Note \
what speaks against an answer too, and sources that disagree.
- The summary is your answer, in the language of the question. Use nothing that you know from elsewhere. "The sources \
do not say" is a good answer when it is true.
- List under skipped a source that looks relevant but that you set aside, with the reason. What is still missing is an \
open question.
- ${UNTRUSTED}`,

  async brief({ question, spans, tried = [] }, { manifest, source }, room) {
    const { files } = planScope(source.files, manifest.request);
    const { goal } = manifest.request.playbook;
    const sources = manifest.corpus?.isWhole
      ? [{ heading: 'All of the sources', items: await showSpans(source, files.map(wholeFile)) }]
      : [
          {
            heading: 'The sources',
            items: files.map(({ path }) => oneLine(path)),
            allowance: { tokens: Math.min(room / 20, 1500), otherwise: 'use list_files' },
          },
          {
            heading: 'Where to start',
            items: await showSpans(source, spans),
            allowance: { tokens: room / 5, otherwise: 'use read_file' },
          },
        ];
    return compose([
      ...sources,
      {
        heading: 'Queries that others have tried',
        items: tried.map((query) => oneLine(query)),
        allowance: { tokens: 500, otherwise: 'they are older' },
      },
      {
        heading: 'The whole question, of which yours is a part',
        items: goal && goal !== question ? [defuse(goal)] : [],
      },
      { heading: 'Your question', items: [defuse(question)] },
    ]);
  },
};
