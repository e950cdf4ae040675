// Secrets that are known by their own form. Every repetition is bounded or consumes its input, so time is linear.

import type { MaskingEdition } from '../../contracts/snapshot.ts';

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
/** Since edition 2. The prefixes and lengths are those that gitleaks records. */
const LATER_TOKENS = Object.entries({
  'AWS key': /(?:ABIA|ACCA)[A-Z2-7]{16}\b|ABSK[A-Za-z0-9+/]{100,}=*/,
  'Azure client secret': /[\w~.]{3}\dQ~[\w~.-]{31,34}/,
  'Alibaba access key': /LTAI[A-Za-z0-9]{20}\b/,
  '1Password token': /ops_eyJ[A-Za-z0-9+/]{200,}=*/,
  'age key': /AGE-SECRET-KEY-1[A-Z0-9]{58}/,
  'Airtable token': /pat[A-Za-z0-9]{14}\.[0-9a-f]{64}/,
  'Artifactory key': /AKCp[A-Za-z0-9]{69}\b|cmVmd[A-Za-z0-9]{59}\b/,
  'Atlassian token': /ATATT3[\w=-]{100,}/,
  'Brevo key': /xkeysib-[0-9a-f]{64}-\w{16}/,
  'Databricks token': /dapi[0-9a-f]{32}\b/,
  'Doppler token': /dp\.pt\.[A-Za-z0-9]{43}/,
  'Dynatrace token': /dt0c01\.\w{24}\.\w{64}/,
  'Fly.io token': /fo1_[\w-]{43}|fm(?:1[ar]|2)_[A-Za-z0-9+/]{100,}=*/,
  'GitLab credential': /gl(?:cbt|ft|ffct|imt|agent|oas|soat)-[\w-]{20,}/,
  'Grafana token': /glc_[A-Za-z0-9+/]{32,}=*|glsa_[A-Za-z0-9]{32}_[0-9A-Fa-f]{8}/,
  'Heroku key': /HRKU-AA[\w-]{58}/,
  'Linear key': /lin_api_[A-Za-z0-9]{40}/,
  'Notion token': /ntn_\d{11}[A-Za-z0-9]{35}/,
  'OpenShift token': /sha256~[\w-]{43}/,
  'Perplexity key': /pplx-[A-Za-z0-9]{48}/,
  'PlanetScale credential': /pscale_(?:tkn|oauth|pw)_[\w=.-]{32,64}/,
  'Postman key': /PMAK-[0-9a-f]{24}-[0-9a-f]{34}/,
  'Pulumi token': /pul-[0-9a-f]{40}/,
  'RubyGems key': /rubygems_[0-9a-f]{48}/,
  'Sentry token': /sntryu_[0-9a-f]{64}|sntrys_eyJ[\w+/=]{60,}/,
  'Sourcegraph token': /sgp_(?:\w{5,16}_)?[0-9a-fA-F]{40}/,
  'Square token': /sq0(?:atp|csp)-[\w-]{22,60}/,
  'Terraform Cloud token': /[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,70}/,
  'Twilio key': /SK[0-9a-f]{32}\b/,
});
const ALL_TOKENS = [...PROVIDER_TOKENS, ...LATER_TOKENS];
const anyOf = (tokens: [string, RegExp][]) =>
  new RegExp(`\\b(?:${tokens.map(([, format]) => `(${format.source})`).join('|')})`, 'g');
const TOKEN = { 1: anyOf(PROVIDER_TOKENS), 2: anyOf(ALL_TOKENS) };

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
  return ALL_TOKENS.some(([name]) => name === kind);
}

export function* findFormattedSecrets(text: string, edition: MaskingEdition): Generator<SecretSpan> {
  for (const match of text.matchAll(TOKEN[edition])) {
    const kind = ALL_TOKENS[match.indexOf(match[0], 1) - 1]?.[0] ?? 'token';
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
