import { runContextOf } from '../../agents/run-context.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Evaluation } from '../../contracts/evaluation.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import type { Report } from '../../contracts/report.ts';
import { readLabels } from '../../eval/labels.ts';
import { recheck } from '../../findings/evidence.ts';
import { kindOf } from '../../kinds/kind.ts';
import { RecordReader } from '../../record/record.ts';
import { reportOf } from '../../record/runs.ts';
import { readState } from '../../store/runs.ts';
import { withSource } from '../../workspace/snapshot/bundled.ts';
import type { Source } from '../../workspace/source.ts';
import type { Session } from '../session.ts';

/** Scores runs of one kind against a labels file. It reads only the store, and calls no model. */
export async function evaluate(session: Session, manifests: Manifest[], labelsPath: string): Promise<Evaluation> {
  const labels = await readLabels(labelsPath);
  const evaluation: Evaluation = { format: 1, scores: [] };
  for (const manifest of manifests) {
    const kind = kindOf(session, manifest);
    if (!kind.score)
      throw new UsageError(
        `Run ${manifest.run} is of the kind ${kind.name}, which has no scores. See \`muster list\`.`,
      );
    const other = manifests.find((each) => kindOf(session, each) !== kind);
    if (other)
      throw new UsageError(`Run ${other.run} is of another kind than run ${manifest.run}. Give runs of one kind.`);
    const report = await reportOf(session, manifest);
    const record = await new RecordReader(session.store, manifest).read(await readState(session.store, manifest));
    const { scores = [], answers } = await withSource(session, manifest, async (snapshot) => {
      const falseQuotes = await countFalseQuotes(runContextOf(manifest, session, snapshot).source, report);
      return (await kind.score?.({ record, report, source: snapshot, falseQuotes }, labels)) ?? {};
    });
    evaluation.scores.push(...scores);
    if (answers) evaluation.answers = [...(evaluation.answers ?? []), ...answers];
  }
  return evaluation;
}

async function countFalseQuotes(source: Source, { findings }: Report): Promise<number> {
  const quotes = findings.flatMap(({ evidence, verdict }) => [...evidence, ...(verdict?.evidence ?? [])]);
  return (await Promise.all(quotes.map((quote) => recheck(source, quote)))).filter(Boolean).length;
}
