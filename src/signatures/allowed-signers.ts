// OpenSSH's allowed-signers format: NAMES [OPTIONS] TYPE KEY [COMMENT]. See ssh-keygen(1).
import { createHash } from 'node:crypto';
import { type ApproverKey, SIGNATURE_NAMESPACE } from '../contracts/approvers.ts';
import { UsageError } from '../contracts/errors.ts';

/** How many fields a public key of each type has. */
const KEY_FIELDS = new Map([
  ['ssh-ed25519', 2],
  ['ssh-rsa', 3],
  ['ecdsa-sha2-nistp256', 3],
  ['ecdsa-sha2-nistp384', 3],
  ['ecdsa-sha2-nistp521', 3],
  ['sk-ssh-ed25519@openssh.com', 3],
  ['sk-ecdsa-sha2-nistp256@openssh.com', 4],
]);
const KEY_TYPE = /^(?:sk-)?(?:ssh-(?:ed25519|rsa|dss)|ecdsa-sha2-)/;
const WORD = /(?:"[^"]*"|\S)+/g;
const OPTION = /(?:"[^"]*"|[^,])+/g;
const TIME = /^(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?)?(Z|UTC)?$/i;
const FORM = 'Write a name, and then the line of its .pub file';
const MAX_LINE_CHARS = 10_000;
const MAX_NAME_CHARS = 200;

export interface Signer extends Omit<ApproverKey, 'person'> {
  names: string[];
  /** False where `namespaces` keeps the key for other uses. */
  isForMuster: boolean;
}

/** Undefined for a comment or an empty line. A `UsageError` says what is wrong with any other. */
export function parseSigner(line: string): Signer | undefined {
  if (/^\s*(?:#|$)/.test(line)) return undefined;
  if (line.length > MAX_LINE_CHARS) throw new UsageError('it has over 10,000 characters, which is the limit');
  const [principals = '', ...words] = line.match(WORD) ?? [];
  if (KEY_TYPE.test(principals)) throw new UsageError(`it names no one. ${FORM}`);
  const typeAt = words.findIndex((word) => KEY_TYPE.test(word));
  if (typeAt < 0) throw new UsageError(`it has no public key. ${FORM}`);
  if (typeAt > 1 || (typeAt > 0 && principals.endsWith(',')))
    throw new UsageError('it has a space among its names or options. Separate them by commas alone');
  const [type = '', key = ''] = words.slice(typeAt);
  const { namespaces, isAuthority, ...validity } = optionsIn(typeAt > 0 ? words[0] : '');
  const isForMuster = namespaces === undefined || matchesList(SIGNATURE_NAMESPACE, namespaces);
  const names = unquoted(principals).split(',').filter(Boolean);
  const pattern = names.find((name) => /^!|[*?]/.test(name));
  // The file may be shared with git, and what is only git's need not be supported.
  if (!isForMuster && (isAuthority || pattern)) return undefined;
  if (isAuthority) throw new UsageError("cert-authority is not supported. List each person's own key");
  if (pattern) throw new UsageError(`${pattern} is a pattern, which tells no two people apart. Write the name in full`);
  if (names.length === 0) throw new UsageError(`it names no one. ${FORM}`);
  if (names.some((name) => name.length > MAX_NAME_CHARS))
    throw new UsageError(`a name can have ${MAX_NAME_CHARS} characters. Shorten it`);
  return { names, fingerprint: fingerprintOf(type, key), isForMuster, ...validity };
}

interface Options extends Pick<ApproverKey, 'validAfter' | 'validBefore'> {
  namespaces?: string;
  isAuthority?: true;
}

function optionsIn(text = ''): Options {
  const options: Options = {};
  const seen = new Set<string>();
  for (const option of text.match(OPTION) ?? []) {
    const [, given = '', quoted = ''] = /^([^=]*)=?(.*)$/s.exec(option) ?? [];
    const [name, value] = [given.toLowerCase(), unquoted(quoted)];
    if (seen.has(name)) throw new UsageError(`${name} is given twice. Keep one`);
    seen.add(name);
    if (name === 'cert-authority') options.isAuthority = true;
    else if (name === 'namespaces' && value) options.namespaces = value;
    else if (name === 'valid-after') options.validAfter = timeOf(name, value);
    else if (name === 'valid-before') options.validBefore = timeOf(name, value);
    else
      throw new UsageError(
        `"${given.slice(0, 40)}" is no option. There are namespaces="…", valid-after="…" and valid-before="…". Put a name with a space in double quotes`,
      );
  }
  const { validAfter, validBefore } = options;
  if (validAfter && validBefore && validBefore <= validAfter)
    throw new UsageError('valid-before must be later than valid-after');
  return options;
}

function unquoted(text: string): string {
  if (/[“”]/.test(text) || text.split('"').length % 2 === 0)
    throw new UsageError('it has a curly or unclosed quote. Use straight double quotes, in pairs');
  return text.replaceAll('"', '');
}

/** Without a Z it is this machine's local time, as for ssh-keygen. */
function timeOf(option: string, text: string): string {
  const [, year, month, day, hour = '00', minute = '00', second = '00', zone] = TIME.exec(text) ?? [];
  const written = `${year}-${month}-${day}T${hour}:${minute}:${second}`;
  // February 30 would otherwise be taken for a day in March.
  if (new Date(`${written}Z`).toJSON()?.startsWith(written)) return new Date(zone ? `${written}Z` : written).toJSON();
  throw new UsageError(`${option} must be a time such as "20270131", or "202701311800Z" for UTC`);
}

/** OpenSSH's pattern lists: `*` and `?` are wildcards, and a match that begins with `!` overrules all others. */
function matchesList(text: string, list: string): boolean {
  const matching = list.split(',').filter((pattern) => {
    const literal = pattern.replace(/^!/, '').replace(/[^\w*?]/g, (character) => `\\${character}`);
    return new RegExp(`^${literal.replaceAll('?', '.').replace(/\*+/g, '.*')}$`).test(text);
  });
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith('!'));
}

function fingerprintOf(type: string, base64: string): string {
  const count = KEY_FIELDS.get(type);
  if (!count)
    throw new UsageError(`keys of the type ${type.slice(0, 60)} are not supported. Use Ed25519, ECDSA or RSA`);
  const bytes = Buffer.from(base64, 'base64');
  const fields: Buffer[] = [];
  let end = 0;
  while (end + 4 <= bytes.length) {
    const start = end + 4;
    end = start + bytes.readUInt32BE(end);
    fields.push(bytes.subarray(start, end));
  }
  if (end !== bytes.length || fields.length !== count || String(fields[0]) !== type)
    throw new UsageError('its key is cut short or damaged. Copy it again from the .pub file, on one line');
  return `SHA256:${createHash('sha256').update(bytes).digest('base64').replace(/=+$/, '')}`;
}
