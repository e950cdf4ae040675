import { type ApproverKey, type Approvers, MAX_APPROVER_KEYS, SIGNATURE_NAMESPACE } from '../contracts/approvers.ts';
import { counted, someOf } from '../contracts/collections.ts';
import type { Config } from '../contracts/config.ts';
import { UsageError } from '../contracts/errors.ts';
import { invalidFile, readText } from '../plan/user-file.ts';
import { parseSigner, type Signer } from './allowed-signers.ts';

const WHAT = 'file of approvers';

/** The configured approvers as a manifest pins them. A list that could approve nothing is refused. */
export async function loadApprovers(config: Pick<Config, 'approvers' | 'file'>): Promise<Approvers | undefined> {
  if (!config.approvers) return undefined;
  const { file, required } = config.approvers;
  const signers = signersIn(await readText(file, WHAT, 'plain text'), file);
  const personOf = peopleAmong(signers);
  const keys = signers.flatMap(({ names: _, isForMuster, ...key }) =>
    isForMuster ? { person: personOf(key.fingerprint), ...key } : [],
  );
  const now = new Date().toISOString();
  const people = peopleOf(keys.filter(({ validBefore = now }) => validBefore >= now));
  if (people.length >= required) return { required, keys };
  throw new UsageError(
    `${config.file} requires ${counted(required, 'approver')}, but ${file} has ${people.length}${people.length > 0 ? `: ${someOf(people)}` : ''}. ` +
      `Lines that share a name or a key are one person. A key does not count if it has expired, or its namespaces lack "${SIGNATURE_NAMESPACE}". ` +
      'Add people, or lower `required`.',
  );
}

export function peopleOf(keys: ApproverKey[]): string[] {
  return [...new Set(keys.map(({ person }) => person))];
}

export function isValidAt(at: string, { validAfter = at, validBefore = at }: ApproverKey): boolean {
  return validAfter <= at && at <= validBefore;
}

function signersIn(text: string, file: string): Signer[] {
  const problems: string[] = [];
  const signers = text.split('\n').flatMap((line, index) => {
    try {
      return parseSigner(line) ?? [];
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      problems.push(`${file}:${index + 1}: ${error.message}`);
      return [];
    }
  });
  if (signers.length > MAX_APPROVER_KEYS) problems.push(`${file}: it has over 1,000 keys, which is the limit`);
  if (problems.length > 0) throw invalidFile(WHAT, problems);
  return signers;
}

/** Lines that share a name or a key, directly or through other lines, are one person, who has the first of their names. */
function peopleAmong(signers: Signer[]): (fingerprint: string) => string {
  const marksOf = ({ names, fingerprint }: Signer) => [fingerprint, ...names.map((name) => name.toLowerCase())];
  let people: { name: string; marks: Set<string> }[] = [];
  for (const signer of signers) {
    const own = marksOf(signer);
    const [first, ...same] = people.filter(({ marks }) => own.some((mark) => marks.has(mark)));
    if (!first) people.push({ name: signer.names[0] ?? '', marks: new Set(own) });
    for (const mark of [...own, ...same.flatMap(({ marks }) => [...marks])]) first?.marks.add(mark);
    people = people.filter((person) => !same.includes(person));
  }
  return (fingerprint) => people.find(({ marks }) => marks.has(fingerprint))?.name ?? '';
}
