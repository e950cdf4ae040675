// Secrets that are known by the idiom around them, in configuration, infrastructure, shell, SQL and notebooks.

import { type SecretSpan, spanOf } from './formats.ts';
import { refinedSecretKind } from './names.ts';

interface Idiom {
  /** Has the group `value`, and the group `name` unless the idiom itself says that the value is a password. */
  pattern: RegExp;
  files?: RegExp;
  /** A quick test that spares most files the pattern. */
  needs: RegExp;
}

const { raw } = String;
const TELLING = /pass|pwd|secret|token|key|credential/i;
const WHOLE_NAME = raw`(?<name>[\w.:-]{0,60}(?:pass|pwd|secret|token|key|credential)[\w.-]{0,24})`;
/** A name in quotes, or a path that ends in one. */
const NAMED = raw`\\?["'][\w/-]{0,100}?${WHOLE_NAME}\\?["']`;
const NAME = raw`(?<![\w.-])${WHOLE_NAME}`;
const OPTION = raw`(?<![\w-])--(?!no-|disabled?-|ask-|prompt-)${WHOLE_NAME}`;
/** Inside a JSON string, a double quote is escaped. */
const QUOTED = raw`\\?"(?:[^"\\\r\n]|\\[^"\r\n]){3,500}\\?"|'[^'\r\n]{3,500}'`;
const WORD = raw`(?<value>${QUOTED}|[^\s"'\x60\\;,|&()<>-][^\s"'\x60\\;,|&()<>]{2,500})`;
const LITERAL = `(?<value>${QUOTED})`;
/** The rest of a command's line, up to one of its options. */
const THEN = raw`(?![\w-])(?:[^\r\n|;\\]|\\\r?\n|\\[^\r\n]){0,200}?[ \t]`;
const NOT_CODE = /^(?!.*\.(?:[cm]?[jt]sx?|py|go|java|kt|rb|php|cs|rs|c|cpp|h|swift|scala|vue|svelte|html?|css)$)/;
const YAML = /\.(?:ya?ml|tpl|j2|template)$/;

function idiom(needs: RegExp, source: string, files?: RegExp): Idiom {
  return { needs, pattern: new RegExp(source, 'dgim'), files };
}

const IDIOMS = [
  // A name and a value under keys of their own: Kubernetes, ECS, Terraform, plists and Hadoop.
  idiom(
    /value/i,
    raw`\b(?:name|key|ParameterKey)["']?[ \t]?[:=][ \t]{0,20}["']?(?:/[\w/-]{0,100}/)?${NAME}["']?,?\s{0,80}(?:(?:#|["']?(?:type|description)\b)[^\n]{0,200}\n\s{0,80}){0,4}["']?(?:Parameter)?value["']?[ \t]{0,20}[:=][ \t]{0,20}${WORD}`,
  ),
  idiom(
    /value/i,
    raw`(?:- |\{\s{0,80})["']?value["']?:[ \t]{0,20}${WORD},?\s{1,80}["']?name["']?:[ \t]{0,20}["']?${NAME}`,
  ),
  idiom(/<\/(?:key|name)>/, raw`<(?:key|name)>${NAME}</\w{3,4}>\s{0,80}<(?:string|value)>(?<value>[^\s<]{3,500})<`),
  idiom(/name="/, raw`\bname="${NAME}"[ \t]?>(?<value>[^\s<]{3,500})<`, /\.(?:xml|config)$/),
  idiom(/value/, raw`${NAME}["']?:\s{0,80}\{?\s{0,80}["']?(?:default)?value["']?:[ \t]{0,20}${WORD}`, NOT_CODE),
  // The same as the arguments of a call that sets something.
  idiom(
    TELLING,
    raw`\b(?:define|put|set\w{0,30}|option|config|addParameter)\(\s{0,40}${NAMED},\s{0,40}${LITERAL}\s{0,40}[,)]`,
  ),
  // Less common ways to assign: Make, R, triple quotes, and a user's name beside the password.
  idiom(/\?=|:=/, raw`^[ \t]{0,20}(?:export )?${NAME}[ \t]{0,20}[?:]=[ \t]{0,20}${WORD}`, /Makefile|\.mk$/),
  idiom(/<-/, raw`${NAME}[ ]{0,20}<-[ ]{0,20}${LITERAL}`),
  idiom(/"""|'{3}/, raw`${NAME}[ ]{0,20}=[ ]{0,20}(?:"""|'{3})(?<value>[^\s"']{3,500})["']{3}`),
  idiom(TELLING, raw`^[ \t]{0,40}\w{1,60}, ?${NAME} :?= (?:${QUOTED}), ?${LITERAL}`),
  // A default in code or in a template: argparse, Click, Pydantic, Ruby and Jinja.
  idiom(
    /default/,
    raw`${NAME}(?:["'],|:[^=\n]{0,60}= ?\w{1,30}\(| ?= ?\w{1,30}\()[^()\n]{0,120}?\bdefault ?[=:] ?${LITERAL}`,
  ),
  idiom(/fetch/, raw`\bfetch\(${NAMED}\) ?\{ ?${LITERAL}`),
  idiom(/default/, raw`${NAME}: ["']?\{\{[^{}\n]{1,120}\| ?default[( ]${LITERAL}`),
  // The default of a parameter: Terraform, CloudFormation, a shell and Spring.
  idiom(
    /variable "/,
    raw`\bvariable "${NAME}" \{(?:[^{}]|\{[^{}]{0,600}\}){0,600}?\bdefault[ \t]{0,20}=[ \t]{0,20}${LITERAL}`,
  ),
  idiom(
    /default/i,
    raw`^(?<indent>[ ]{0,40})${NAME}:[ ]?\r?\n(?:\k<indent> [^\n]{0,200}\n){0,8}?\k<indent> {1,8}default:[ ]${WORD}`,
    YAML,
  ),
  idiom(/\$\{/, raw`\$\{(?<name>[\w.]{1,80}):[-=]?(?<value>[^\s{}$"'?+=-][^\s{}"']{2,200})\}`, NOT_CODE),
  // A variable that is set for a command or an image.
  idiom(/ENV /, raw`^[ \t]{0,20}ENV[ \t]{1,20}${NAME}[ \t]{1,20}${WORD}`),
  idiom(TELLING, raw`(?<![$\{])${NAME}=${WORD}`, NOT_CODE),
  idiom(/[A-Z]=/, raw`(?:["'\x60]|-e |--env |%env |export )(?<name>[\w]{1,80})=(?<value>[^\s"'\x60\\;,&]{3,500})`),
  // Options of commands.
  idiom(/--\w/, raw`${OPTION}(?:=|["'],\s{0,40}(?=["'])|["']?\r?\n[ \t]{0,40}- )${WORD}`),
  idiom(/--\w/, raw`${OPTION}[ \t]${WORD}`, NOT_CODE),
  // `-P` is the port.
  { needs: /mysql|mariadb/, pattern: new RegExp(raw`\b(?:mysql(?:dump|admin)?|mariadb)${THEN}-p${WORD}`, 'dg') },
  idiom(
    /sshpass|login|sqlcmd|mongo/,
    raw`\b(?:sshpass|(?:docker|podman|az|oc|cf) login|sqlcmd|mongo(?:sh|dump|restore)?)${THEN}-p[ \t]${WORD}`,
  ),
  idiom(/redis-cli|pass/, raw`(?:\bredis-cli${THEN}-a| -(?:dest|src)?(?:store|key)pass)[ \t]${WORD}`),
  idiom(/curl/, raw`\bcurl${THEN}(?:-u|--user)[ \t]["']?[^\s:"']{1,100}:(?<value>[^\s"'\x60\\]{3,200})`),
  idiom(/ pass:/, raw`[ \t]-(?:pass(?:in|out|word)?)[ \t]pass:${WORD}`),
  idiom(/chpasswd/, raw`\becho ["']?[\w-]{1,40}:(?<value>[^\s"']{3,200})["']? ?\| ?(?:sudo )?chpasswd`),
  idiom(/htpasswd/, raw`\bhtpasswd -\w{0,4}b\w{0,4} \S{1,200} \S{1,100} ${WORD}`),
  idiom(/-stdin/, raw`\becho (?:-n )?${WORD} ?\| ?\w{1,40}${THEN}--password-stdin`),
  idiom(/configure set/, raw`\bconfigure set ${NAME} ${WORD}`),
  idiom(/rabbitmqctl/, raw`\brabbitmqctl (?:add_user|change_password) \S{1,100} ${WORD}`),
  idiom(/NEO4J_AUTH/, raw`\bNEO4J_AUTH[:=] ?["']?\w{1,60}/(?<value>[^\s"']{3,200})`),
  idiom(/_header /, raw`\b(?:proxy_set|add)_header ${NAME} ${WORD}`),
  idiom(/SecureString/i, raw`ConvertTo-SecureString (?:-String )?${LITERAL}`),
  // Connection strings: ADO.NET, libpq, Go's MySQL driver and Oracle.
  idiom(
    /(?:pwd|password) ?=/i,
    raw`(?:\w=[^;"'\r\n]{1,100}; |["'])(?:password|pwd) ?= ?(?<value>[^\s;"'\x60]{3,200})(?=;|["'][ ,)/]|["']$)`,
  ),
  idiom(/password=/, raw`\b(?:host|user|dbname|port)=[\w.%-]{1,100} password=${WORD}`),
  idiom(/@(?:tcp|unix)\(/, raw`["'\x60= ][\w.-]{1,60}:(?<value>[^\s"'\x60]{3,100})@(?:tcp|unix)\(`),
  idiom(/oracle:thin|sqlplus/, raw`(?:oracle:thin:|sqlplus (?:-s )?)\w{1,60}/(?<value>[^\s@"']{3,100})@`),
  // SQL.
  idiom(/identified/i, raw`\bIDENTIFIED (?:WITH \w{1,40} )?BY (?:PASSWORD )?${LITERAL}`),
  idiom(/identified/i, raw`\b(?:CREATE|ALTER) USER \S{1,100}\s{1,40}IDENTIFIED BY ${WORD}`),
  idiom(
    /password/i,
    raw`\b(?:(?:USER|ROLE|LOGIN) [^;]{1,120}?\sPASSWORD[ \t=]{1,8}N?|SET PASSWORD [^;=]{0,80}= ?(?:PASSWORD\()?)(?<value>'[^'\r\n]{3,200}')`,
  ),
  idiom(/crypt\(|md5\(|sha\d\(/i, raw`\b(?:SET|,) ?${NAME} ?= ?(?:crypt|md5|sha\d)\((?<value>'[^'\r\n]{3,200}')`),
  // A setting that is commented out, in the manner of INI files.
  idiom(TELLING, raw`^;[ ]?${NAME}[ ]{0,20}=[ ]{0,20}${WORD}`, /\.(?:ini|cfg|conf|cnf)$/),
  // Settings with no `=`: Redis, netrc, Gradle and pgpass.
  idiom(
    TELLING,
    raw`^[ \t]{0,40}(?<name>[\w.-]{0,40}(?:password|passwd|secret|_pass))[ \t]{1,20}${WORD};?[ \t]?\r?$`,
    /\.(?:conf|cfg|gradle)$|rc$/,
  ),
  idiom(/requirepass|masterauth/, raw`(?:^[ \t]{0,40}|--)(?:requirepass|masterauth)(?:[ \t]|", ?)${WORD}`),
  idiom(/login/, raw`\blogin \S{1,100}\s{1,40}password ${WORD}`, /netrc$/),
  idiom(/:/, raw`^(?:[^:#\r\n]{1,100}:){4}(?<value>[^\r\n]{3,200})`, /pgpass(?:\.conf)?$/),
  idiom(/"auths"/, raw`"auth": ?(?<value>"[\w+/=]{8,2000}")`),
  // A file that holds one secret and nothing else, as Docker's secrets do.
  idiom(/^\S{3,500}\s{0,4}$/, raw`^(?<value>\S+)`, /(?:password|passwd|secret|token|api[_-]?key)(?:\.txt)?$/i),
  // A value on the next line of YAML, and code inside a JSON string, as in a notebook.
  idiom(TELLING, raw`${NAME}: [|>][+-]?\r?\n[ ]{1,80}(?<value>\S{3,2000})\r?$`, YAML),
  idiom(/: &/, raw`${NAME}: &[\w-]{1,60} ${WORD}`, YAML),
  idiom(/\\"/, raw`${NAME}(?:\\"|')?\]?[ ]?[:=][ ]?(?<value>\\"[^"\\\r\n]{3,500}\\")`),
  // A user's name and a password as arguments.
  idiom(
    /auth|Credential|getConnection|\.login\(/i,
    raw`(?:\bauth ?= ?|BasicAuth|Credentials?|\.login)\((?:${QUOTED}), ?${LITERAL}\)`,
  ),
  idiom(/getConnection/, raw`getConnection\([^,\r\n]{1,200},\s{0,40}"\w{1,60}",\s{0,40}${LITERAL}\)`),
];

export function* findSecretsInIdioms(text: string, path: string): Generator<SecretSpan> {
  for (const { pattern, files, needs } of IDIOMS) {
    if (files?.test(path) === false || !needs.test(text)) continue;
    for (const { groups: { name = 'password', value: written = '' } = {}, indices } of text.matchAll(pattern)) {
      const quote = /^\\?["']/.exec(written)?.[0].length ?? 0;
      const value = written.slice(quote, written.length - quote);
      const start = (indices?.groups?.value?.[0] ?? 0) + quote;
      const kind = refinedSecretKind(name, value);
      if (kind && value.isWellFormed() && !value.startsWith('--')) yield { start, end: start + value.length, kind };
    }
  }
  if (YAML.test(path)) yield* findKubernetesSecrets(text);
  if (/insert into/i.test(text)) yield* findInsertedSecrets(text);
}

const PUBLIC_KEY_NAME = /(?:user|name|host|addr|address|port|db|database|region|\.crt)$/i;

/** A value of a Secret is one, unless its key says that it only names something. */
function* findKubernetesSecrets(text: string): Generator<SecretSpan> {
  let offset = 0;
  for (const document of text.split(/^(?=---)/m)) {
    const blocks = /^kind: Secret\r?$/m.test(document)
      ? document.matchAll(/^(?:data|stringData):\r?\n(?: .*\r?\n?)+/gm)
      : [];
    for (const block of blocks) {
      for (const match of block[0].matchAll(/^ {1,4}([\w.-]{1,200}): ["']?([^\s"'{$|><][^\s"']{3,})(?=["']?\r?$)/gm)) {
        if (PUBLIC_KEY_NAME.test(match[1] ?? '')) continue;
        const { start, end, kind } = spanOf(match, match[2] ?? '', 'secret');
        yield { start: offset + block.index + start, end: offset + block.index + end, kind };
      }
    }
    offset += document.length;
  }
}

const INSERT = /\bINSERT INTO \S{1,100} ?\(([\w\s,"`[\]]{1,2000})\)\s{0,80}VALUES([^;]{1,20000})/dgi;
const CELL = /'(?:[^'\r\n]|''){0,2000}'|[(),]/g;

/** The cells of an INSERT whose columns are named as secrets. */
function* findInsertedSecrets(text: string): Generator<SecretSpan> {
  for (const { 1: list = '', 2: rows = '', indices } of text.matchAll(INSERT)) {
    const columns = list.split(',').map((column) => column.replace(/\W/g, ''));
    let [depth, column] = [0, 0];
    for (const { 0: part, index } of TELLING.test(list) ? rows.matchAll(CELL) : []) {
      if (part === '(' && depth++ === 0) column = 0;
      else if (part === ')') depth--;
      else if (part === ',' && depth === 1) column++;
      const value = part.slice(1, -1);
      const kind = depth === 1 && value.isWellFormed() && refinedSecretKind(columns[column] ?? '', value);
      const start = (indices?.[2]?.[0] ?? 0) + index + 1;
      if (kind) yield { start, end: start + value.length, kind };
    }
  }
}
