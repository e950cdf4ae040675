// Whether a name and a value, taken together, look like a secret.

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

export function secretKind(name: string, value: string): string | undefined {
  const words = snakeCase(name).replace(QUALIFIER, '');
  const kind = PASSWORD_NAME.test(words) ? 'password' : SECRET_NAME.test(words) ? 'secret' : undefined;
  if (!kind && !TOKEN_NAME.test(words)) return undefined;
  if ([NO_VALUE, REFERENCE, STAND_IN, POINTER].some((pattern) => pattern.test(value))) return undefined;
  if (!kind) return looksRandom(value, words) ? 'token' : undefined;
  return isLabel(value, words) ? undefined : kind;
}

/** A real `.env` file holds secrets under any name, so only what is plainly harmless stays. */
export function envSecretKind(name: string, value: string): string | undefined {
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

const NAMES_A_SECRET =
  /(?:existing|pull|tls|cert|certificate|external|sealed)_?(?:\w+_)?secret$|secret_?key_?ref|existing_secret/;

const SENTENCE = /\b(?:pass\w*|is|are|be|the|an?|to|of|your?|not|must|enter|required|invalid|wrong|empty|\w+ed)\b/;

/** A stand-in, a mapping of ports, Docker's name for a secret, or a rule of validation. */
const NO_SECRET = /^REPLACE[_-]|^\d+:\d+$|^id=|^(?:required|nullable|sometimes)\|/i;

/** Passwords that read like a variable, a setting's path or a label, and yet name nothing of the kind. */
const DISGUISED = [
  /^\$(?!.*(?:pass|pwd|secret|token|key))(?=.*[a-z])(?=.*\d)[a-z\d]{7,}$/i,
  /^(?!.*(?:pass|pwd|secret|auth|login|user|account|config|settings|env|form|field|label|error))[a-z]+(?:\.[a-z]+){2,}$/,
  /^(?:super|very|top|my|secret|strong|secure)[a-z_-]*password$/i,
];

/** As in `SECRET_KEY_HMAC` or `PASSWORD_ADMIN`, where the word is not the last. */
const SECRET_WORD = /(?:^|_)(?:secret|password|passwd|(?:api|private|signing|encryption)_?key)(?:_|$)/;
const ABOUT_A_SECRET =
  /_(?:name|id|arn|ref|path|file|url|uri|field|label|hash|algorithm|cipher|pattern|regex|version|chars)s?$/;

/** What the second edition adds to `secretKind`, and takes from it. */
export function refinedSecretKind(name: string, value: string): string | undefined {
  const words = snakeCase(name).replace(QUALIFIER, '');
  // Kubernetes and Helm refer to a stored secret by its name, under keys such as `existingSecret`.
  const isSecretsName = NAMES_A_SECRET.test(words) && /^[a-z][a-z0-9]*(?:[.-][a-z0-9]+)*$/.test(value);
  if (isSecretsName || NO_SECRET.test(value)) return undefined;
  const namesOwner = /^[a-z]{3,}$/.test(value) && words.replace(PASSWORD_NAME, '').includes(value);
  const isPassphrase = /^[a-z]+(?: [a-z]+){2,7}$/.test(value) && !SENTENCE.test(value);
  const isLikely = namesOwner || isPassphrase || DISGUISED.some((pattern) => pattern.test(value));
  if (PASSWORD_NAME.test(words) && isLikely && !NO_VALUE.test(value)) return 'password';
  const isSecretsWord = SECRET_WORD.test(words) && !ABOUT_A_SECRET.test(words);
  return secretKind(name, value) ?? (isSecretsWord && isScrambled(value) ? 'secret' : undefined);
}

/** Letters, digits and signs alternate as in no word, sentence or address. */
function isScrambled(value: string): boolean {
  if ([REFERENCE, POINTER].some((pattern) => pattern.test(value)) || /^\^|\]\{|\(\?|^[\w-]+\.\w+$/.test(value))
    return false;
  // A key in this form is masked by its lines.
  if (value.includes('PRIVATE KEY-----')) return false;
  const turns = value.match(/[a-z]\d+[a-z]|[a-z][~@!#^&*?][a-z]/gi)?.length ?? 0;
  return value.length >= 8 && turns >= Math.max(2, value.length / 12);
}
