import type { Planning } from '../../agents/planning/assign.ts';
import type { Survey } from '../../contracts/findings.ts';
import type { Ref } from '../../contracts/snapshot.ts';
import { type Note, notesOfType, type RunRecord } from '../../record/record.ts';
import { putJsonArtifact } from '../../store/artifacts.ts';
import type { EntryPoint } from '../../workspace/index/code-index.ts';
import { concludeSurvey } from './plan/survey.ts';

/** What an audit knows of a program before its auditors start. */
interface ProgramMap extends Note {
  type: 'map';
  entryPoints: EntryPoint[];
  survey?: Survey;
  /** What the index or the survey lacks. */
  notices: string[];
}

export function programMapOf(record: RunRecord): ProgramMap | undefined {
  return notesOfType<ProgramMap>(record, 'map')[0];
}

export async function mapProgram(planning: Planning): Promise<ProgramMap | undefined> {
  if (programMapOf(planning)) return undefined;
  const [{ entryPoints, notices }, { survey, notice }] = await Promise.all([
    planning.index(),
    concludeSurvey(planning),
  ]);
  return { type: 'map', entryPoints, survey, notices: [...notices, ...(notice ? [notice] : [])] };
}

/** The survey as a task names it. */
export async function surveyOf(record: RunRecord): Promise<Ref | undefined> {
  const survey = programMapOf(record)?.survey;
  return survey && putJsonArtifact(record.store, survey);
}
