// Secrets that are known by their own form. Every repetition is bounded or consumes its input, so time is linear.

/** Offsets into a text, within one line. */
export interface SecretSpan {
  start: number;
  end: number;
  kind: string;
}

export const PRIVATE_KEY = 'private key';

const PROVIDER_TOKENS = Object.entries({
  'AWS access key': /(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
  'GitHub token': /gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}/,
  'GitLab token': /gl(?:pat|rt|dt|ptt)-[\w-]{20,}/,
  'Slack token': /(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{15,}/,
  'Slack webhook': /hooks\.slack\.com\/services\/T\w{6,20}\/B\w{6,20}\/\w{20,}/,
  'Stripe key': /[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9]{24,}/,
  'model provider key': /sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|(?:sk-|gsk_|xai-)[A-Za-z0-9]{32,}/,
  'Google API key': /AIza[\w-]{35}|GOCSPX-[\w-]{24,}|ya29\.[\w-]{40,}/,
  'npm token': /npm_[A-Za-z0-9]{36}\b/,
  'PyPI token': /pypi-AgE[\w-]{50,}/,
  'Hugging Face token': /hf_[A-Za-z0-9]{34,}/,
  'SendGrid key': /SG\.[\w-]{22}\.[\w-]{43}/,
  'DigitalOcean token': /do[opr]_v1_[0-9a-f]{64}/,
  'Shopify token': /shp(?:at|ca|pa|ss)_[0-9a-f]{32}/,
  'Vault token': /hv[sb]\.[A-Za-z0-9][\w-]{60,}/,
});
const TOKEN = new RegExp(`\\b(?:${PROVIDER_TOKENS.map(([, format]) => `(${format.source})`).join('|')})`, 'g');

/** The secret is the group that ends each match. */
const EMBEDDED = Object.entries({
  'JSON web token': /(?<![\w-])(eyJ[\w-]{8,2000}\.eyJ[\w-]{8,8000}\.[\w-]{16,})/g,
  'password in a URL': /:\/\/[^\s:/@"'`<>]{0,100}:([^\s/"'`<>\\]{1,200})(?=@[\w[$%{])/g,
  'password in a connection string': /[;?&](?:password|pwd|accountkey|sharedaccesskey)=([^\s;&"'`<>\\]{4,200})/gi,
  'authorization header': /\b(?:Bearer|Basic) (?=[\w.~+/-]{0,60}[\d=])([\w.~+/-]{16,}={0,2})/g,
});

const STAND_IN =
  /^(?:pass(?:word|wd)?|pwd|secret|token|(.)\1*)$|^[$%#<[{(:]|\$\{|\{\{|^your[_-]|x{6}|\*{3}|\.{3}|EXAMPLE/i;

export function isProviderToken(kind: string): boolean {
  return PROVIDER_TOKENS.some(([name]) => name === kind);
}

export function* findFormattedSecrets(text: string): Generator<SecretSpan> {
  for (const match of text.matchAll(TOKEN)) {
    const kind = PROVIDER_TOKENS[match.indexOf(match[0], 1) - 1]?.[0] ?? 'token';
    yield spanOf(match, match[0], kind);
  }
  for (const [kind, format] of EMBEDDED) {
    for (const match of text.matchAll(format)) {
      if (match[1] && !STAND_IN.test(match[1])) yield spanOf(match, match[1], kind);
    }
  }
  for (const header of text.matchAll(/-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g)) {
    yield* keyLines(text, header.index + header[0].length);
  }
}

/** The span of `value`, which ends the match. */
export function spanOf(match: RegExpExecArray, value: string, kind: string): SecretSpan {
  const end = match.index + match[0].length;
  return { start: end - value.length, end, kind };
}

const MIN_KEY_LINE = 32;
const MAX_GAP = 300;

/** Only the base64 runs, so that quotes, escapes and concatenation between them stay as they are. */
function* keyLines(text: string, from: number): Generator<SecretSpan> {
  const runs = /-----|\\[nr]|[A-Za-z0-9+/][A-Za-z0-9+/=]{3,}/g;
  runs.lastIndex = from;
  let keyEnd = from;
  for (let run = runs.exec(text); run && run[0] !== '-----' && run.index - keyEnd < MAX_GAP; run = runs.exec(text)) {
    if (run[0].startsWith('\\')) continue;
    const isLast = () =>
      run[0].length % 4 === 0 && text.slice(runs.lastIndex, runs.lastIndex + 80).includes('-----END');
    if (run[0].length < MIN_KEY_LINE && !(keyEnd > from && /[\n"'n \t]/.test(text.charAt(run.index - 1)) && isLast()))
      continue;
    yield spanOf(run, run[0], PRIVATE_KEY);
    keyEnd = runs.lastIndex;
  }
}
