import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { maskSecrets } from '../secrets/masking.ts';
import type { Snapshot } from '../source.ts';
import { decodeText } from '../text.ts';

const SETTINGS_FILE =
  /(?:^|\/)(?:\.env[^/]*|[^/]*\.env|\.(?:npmrc|netrc|pypirc)|\.?(?:secrets?|credentials)(?:\.(?:json|ya?ml|toml|ini|properties))?)$/i;
const MAX_SETTINGS_FILES = 500;
/** Shorter values are ordinary words too often. */
const MIN_SECRET_LENGTH = 6;

/** Makes a command's output fit to keep and to show. `roots` are the paths at which it saw the tree. */
export type Redactor = (text: string, roots: string[]) => string;

/** A command may print a secret without the name that gives it away, so the known ones are masked by value. */
export async function redactorFor(snapshot: Snapshot, env: Record<string, string>, maskKey: string): Promise<Redactor> {
  const files = snapshot.files.filter(({ path, unreadable }) => !unreadable && SETTINGS_FILE.test(path));
  const settings = await Promise.all(
    files.slice(0, MAX_SETTINGS_FILES).map(async ({ path }) => ({
      path,
      text: decodeText(await snapshot.bytes(path))?.text ?? '',
    })),
  );
  // A variable such as SSL_CERT_DIR only names a place.
  const variables = Object.entries(env).filter(([, value]) => !(isAbsolute(value) && existsSync(value)));
  settings.push(...variables.map(([name, value]) => ({ path: '.env', text: `${name}=${value}\n` })));
  const known = settings
    .flatMap(({ path, text }) => maskSecrets(text, maskKey, path).secrets)
    .filter(({ value }) => value.length >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.value.length - a.value.length);
  return (raw, roots) => {
    const plain = roots.reduce(relativeTo, stripVTControlCharacters(raw).replaceAll('\r\n', '\n'));
    const text = known.reduce((rest, { value, placeholder }) => rest.replaceAll(value, placeholder), plain);
    return maskSecrets(text, maskKey).text;
  };
}

function relativeTo(text: string, root: string): string {
  return text
    .replaceAll(`${pathToFileURL(root)}/`, '')
    .replaceAll(`${root}/`, '')
    .replaceAll(root, '.');
}
