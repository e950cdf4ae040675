// Secrets that are known by the name that they are given.
import { type SecretSpan, spanOf } from './formats.ts';

const ENV_FILE = /(?:^|\/)(?:\.env(?:\.(?!example|sample|template|dist)[\w.-]+)?|[^/]+\.env|\.envrc)$/;
const CONFIG_FILE =
  /(?:\.(?:ya?ml|ini|cfg|conf|cnf|properties|toml|(?:ba|z)?sh|env[\w.-]*|npmrc|pypirc|service)|(?:^|\/)(?:credentials|Dockerfile[\w.-]*|Makefile))$/;
const TRANSLATIONS = /(?:^|\/)(?:locales?|i18n|l10n|langs?|translations?)\/|(?:^|\/)messages[\w-]*\.properties$/i;

/** Here a name such as `bcrypt-password` is a package's, and its value a version. */
const MANIFEST = /(?:^|\/)(?:package|package-lock|composer|bower)\.json$/;
const VERSION = /^[~^>=]{0,2}\d+\.(?:\d+|x)\b/;

const KEYWORD = String.raw`(?:pass|pwd|secret|token|key|credential)[\w-]{0,24}`;
const QUOTED = String.raw`(?:[bru@]|Buffer\.from\(|\[\]byte\()?(?<quote>["'\x60])(?<value>(?:(?!\k<quote>)[^\\\r\n]|\\.){3,4096})(?=\k<quote>)`;
const OPERATOR = String.raw`(?::[ \t]*&?\w{1,12}[ \t]*=|string[ \t]*=|:=|=>|[!=]==?|\|\||\?\?|[:=])`;

/** Each starts inside a name, at its keyword, which lets the search skip ahead quickly. */
const IN_CODE = [
  String.raw`(?<tail>${KEYWORD})["'\])]{0,2}[ \t]{0,40}${OPERATOR}[ \t]{0,40}(?:\r?\n[ \t]{1,40}(?=["'][^\n]{3,200}["'];))?${QUOTED}`,
  String.raw`(?<tail>${KEYWORD})(?=\()(?<=\b(?:set|with)\w{1,50})\(${QUOTED}`,
  String.raw`(?<tail>${KEYWORD})(?=["'],)(?<=(?:env|environ\.get|define|setdefault|Property|ENV\.fetch)\(["'][\w.]{1,80})["'], ?${QUOTED}`,
  String.raw`(?<tail>${KEYWORD})(?=" )(?<=\b(?:name|key)="[\w.:-]{1,80})" value=${QUOTED}`,
  String.raw`(?<tail>${KEYWORD})(?=>)(?<=<[\w.:-]{1,60})>(?<value>[^\s<]{3,4096})(?=</)`,
].map((source) => new RegExp(source, 'gi'));

const SETTING =
  /^[ \t]{0,80}(?:[-#] ?|export |ENV |ARG |Environment=|\/\/[^\s=]{1,200}:)?([\w.-]{1,100})[ \t]{0,40}[:=][ \t]{0,40}(\S[^\r\n]*)/gm;

export function* findAssignedSecrets(text: string, path: string): Generator<SecretSpan> {
  if (TRANSLATIONS.test(path)) return;
  for (const pattern of IN_CODE) {
    for (const match of text.matchAll(pattern)) {
      const { tail = '', value = '' } = match.groups ?? {};
      const before = text.slice(Math.max(0, match.index - 60), match.index);
      const head = /[\w.-]*$/.exec(before)?.[0] ?? '';
      const isChoice = /\? ?["']$/.test(before.slice(0, before.length - head.length));
      const isVersion = VERSION.test(value) && MANIFEST.test(path);
      const kind = isChoice || isVersion ? undefined : kindOf(head + tail, value);
      if (kind) yield spanOf(match, value, kind);
    }
  }
  if (ENV_FILE.test(path) || CONFIG_FILE.test(path)) yield* findSettings(text, ENV_FILE.test(path));
}

/** In configuration, a value needs no quotes. */
function* findSettings(text: string, isEnvFile: boolean): Generator<SecretSpan> {
  for (const match of text.matchAll(SETTING)) {
    const [, name = '', rest = ''] = match;
    const quoted = /^"((?:[^"\\]|\\.){0,8192})"|^'([^']*)'/.exec(rest);
    const value = quoted ? (quoted[1] ?? quoted[2] ?? '') : (rest.split(/[ \t][#\\]/, 1)[0] ?? '').trimEnd();
    const isSyntax = !quoted && !isEnvFile && /^[&*!|>[{"'`]/.test(value);
    const kind = isSyntax ? undefined : isEnvFile ? envKindOf(name, value) : kindOf(name, value);
    const start = match.index + match[0].length - rest.length + (quoted ? 1 : 0);
    if (kind) yield { start, end: start + value.length, kind };
  }
}

const NO_VALUE =
  /^(?:true|false|yes|no|on|off|null|none|nil|undefined|string|function|object|number|boolean|required|optional|inherit|.{0,2})$/i;
const REFERENCE = /^\$[A-Za-z_]\w*$|\$[{(]|\{\{|#\{|<%|^\{\w*\}$|%\(\w+\)s|^%\w+%?$|^%s|^<.*>$|^@.*@$/;
const STAND_IN = /^(\D)\1+$|^your[_ -]|x{6}|\*{3}|\.{3}|^\W+$/i;
/** A path, an address, a selector, or the name of a variable or of a setting. */
const POINTER =
  /^(?:~|\.{0,2})\/[\w./-]*$|^\w+:\/\/|^[#.][a-z][a-zA-Z_-]+$|^[A-Z]+(?:_[A-Z]+)+$|^[a-zA-Z_-]+(?:[.:/]+[a-zA-Z_-]+)+$/;

const QUALIFIER = /(?:_(?:\d+|value|base|b|hex|str|string|prod|production|dev|test|live))+$/;
const PASSWORD_NAME = /(?:pass(?:word|wd|phrase)|(?:^|_)(?:pass|pwd))$/;
const SECRET_NAME = /secret$|(?:secret|api|private|access|signing|encryption|crypto|auth|master|hmac|jwt|aes)_?key$/;
const TOKEN_NAME = /(?:token|credentials?|(?:^|_)key)$/;

function kindOf(name: string, value: string): string | undefined {
  const words = snakeCase(name).replace(QUALIFIER, '');
  const kind = PASSWORD_NAME.test(words) ? 'password' : SECRET_NAME.test(words) ? 'secret' : undefined;
  if (!kind && !TOKEN_NAME.test(words)) return undefined;
  if ([NO_VALUE, REFERENCE, STAND_IN, POINTER].some((pattern) => pattern.test(value))) return undefined;
  if (!kind) return looksRandom(value, words) ? 'token' : undefined;
  return isLabel(value, words) ? undefined : kind;
}

/** A real `.env` file holds secrets under any name, so only what is plainly harmless stays. */
function envKindOf(name: string, value: string): string | undefined {
  if (NO_VALUE.test(value) || /^\$\{?[A-Z_]+\}?$/.test(value)) return undefined;
  const words = snakeCase(name).replace(QUALIFIER, '');
  if ([PASSWORD_NAME, SECRET_NAME, TOKEN_NAME, /salt$/].some((pattern) => pattern.test(words))) return 'secret';
  if (/^[\d.]+$/.test(value)) return undefined;
  const isOpaque = (part: string) =>
    part.length >= 20 || (part.length >= 7 && /[a-z]/i.test(part) && /[^a-zA-Z_-]|[a-z][A-Z]/.test(part));
  const soundsSecret = /pass|secret|token|key|auth|cred/.test(words) && !/^\w+:\/\//.test(value);
  return soundsSecret || value.split(/[\s/:.,@=?&${}]/).some(isOpaque) ? 'environment value' : undefined;
}

/** Text for people, or a constant that spells its own name. */
function isLabel(value: string, name: string): boolean {
  if (/\s/.test(value)) return !/secret|phrase/.test(name) || !/^[a-z]+(?: [a-z]+){1,7}$/.test(value);
  if (/[^\p{L}_:-]/u.test(value)) return false;
  const spelled = snakeCase(value);
  return (
    /[^\w:-]/.test(value) ||
    name.includes(spelled) ||
    spelled.endsWith(`_${name}`) ||
    /_password$|^password_/.test(spelled)
  );
}

/** Lexers have tokens and maps have keys, so those names count only with a value that no person would write. */
function looksRandom(value: string, name: string): boolean {
  const isCredential = /(?:api|auth|access|refresh|bearer|secret|admin|bot)_?token$/.test(name);
  if (!/^[\w+/=.~-]+$/.test(value) || /public|pub_key/.test(name)) return false;
  if (isCredential) return value.length >= 8 && /\d/.test(value);
  return value.length >= 16 && (value.match(/[a-z]\d|\d[a-z]/gi)?.length ?? 0) >= Math.max(3, value.length / 12);
}

function snakeCase(name: string): string {
  const parted = name.replace(/([a-z])([A-Z])|([A-Za-z])(\d)/g, '$1$3_$2$4');
  return parted.replace(/[.:-]/g, '_').toLowerCase();
}
