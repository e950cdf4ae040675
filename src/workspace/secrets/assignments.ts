// Secrets that are known by the name that they are given.

import type { MaskingEdition } from '../../contracts/snapshot.ts';
import { type SecretSpan, spanOf } from './formats.ts';
import { findSecretsInIdioms } from './idioms.ts';
import { envSecretKind, refinedSecretKind, secretKind } from './names.ts';

const ENV_FILE = /(?:^|\/)(?:\.env(?:\.(?!example|sample|template|dist)[\w.-]+)?|[^/]+\.env|\.envrc)$/;
const CONFIG_FILE =
  /(?:\.(?:ya?ml|ini|cfg|conf|cnf|properties|toml|(?:ba|z)?sh|env[\w.-]*|npmrc|pypirc|service)|(?:^|\/)(?:credentials|Dockerfile[\w.-]*|Makefile))$/;
const TRANSLATIONS = /(?:^|\/)(?:locales?|i18n|l10n|langs?|translations?)\/|(?:^|\/)messages[\w-]*\.properties$/i;

const TRANSLATED_DATA =
  /\.(?:pot?|xliff|xlf|strings|resx|arb|ftl)$|(?:^|\/)(?:messages|strings|translations?)[\w-]*\.(?:properties|json|ya?ml|xml)$/i;
const FOR_A_LOCALE = /[/._](?!(?:db|io|js|ts|go|py|ui|ci|qa)\b)[a-z]{2}(?:[-_][A-Za-z]{2,4})?(?:\/|\.\w+$)/;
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

export function* findAssignedSecrets(text: string, path: string, edition: MaskingEdition): Generator<SecretSpan> {
  if (edition === 1 ? TRANSLATIONS.test(path) : isTranslation(path)) return;
  const kindOf = edition === 1 ? secretKind : refinedSecretKind;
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
  if (ENV_FILE.test(path) || CONFIG_FILE.test(path)) yield* findSettings(text, ENV_FILE.test(path), kindOf);
  if (edition > 1) yield* findSecretsInIdioms(text, path);
}

/** Code can lie in a folder named `lang` too, so a translation must also be data, or be named for a locale. */
function isTranslation(path: string): boolean {
  return TRANSLATIONS.test(path) && (TRANSLATED_DATA.test(path) || FOR_A_LOCALE.test(path));
}

/** In configuration, a value needs no quotes. */
function* findSettings(text: string, isEnvFile: boolean, kindOf: typeof secretKind): Generator<SecretSpan> {
  for (const match of text.matchAll(SETTING)) {
    const [, name = '', rest = ''] = match;
    const quoted = /^"((?:[^"\\]|\\.){0,8192})"|^'([^']*)'/.exec(rest);
    const value = quoted ? (quoted[1] ?? quoted[2] ?? '') : (rest.split(/[ \t][#\\]/, 1)[0] ?? '').trimEnd();
    const isSyntax = !quoted && !isEnvFile && /^[&*!|>[{"'`]/.test(value);
    const kind = isSyntax ? undefined : isEnvFile ? envSecretKind(name, value) : kindOf(name, value);
    const start = match.index + match[0].length - rest.length + (quoted ? 1 : 0);
    if (kind) yield { start, end: start + value.length, kind };
  }
}
