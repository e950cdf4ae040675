import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maskSecrets } from '../../../src/workspace/secrets/masking.ts';

const mask = (text, path = 'a.js') => maskSecrets(text, 'key', path);
const valuesIn = (text, path) => mask(text, path).secrets.map(({ value }) => value);
const RANDOM = 'q7Zp3kV9x2Lm8Rt4';

// Each row is a file's text with «» around what must be masked. Tokens are assembled, so that no scanner takes them.
test.each([
  ['a.js', `use(«${'AKIA'}${RANDOM.toUpperCase()}») // «${'ghp'}_${RANDOM.repeat(3)}»`],
  ['a.md', `Send «${'sk'}-proj-${RANDOM.repeat(2)}» or «eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.${RANDOM}»`],
  ['a.js', 'connect("postgres://shop:«p@ss-w0rd»@db/shop", "redis://:«hunter2»@cache")'],
  ['a.cs', '"Server=db;User=sa;Password=«hunter2»;"'],
  ['a.js', `headers: { Authorization: 'Bearer «${RANDOM}»' }`],
  ['a.js', 'const dbPassword = "«hun\\"ter2»", options = { secret: \'«keyboard cat»\' };'],
  ['a.js', 'const jwtSecret = process.env.JWT_SECRET || `«fallback»`;'],
  ['a.js', 'if (password === "«letmein»") cookieSecret = "«session_cookie_key_here»"'],
  ['a.ts', `const apiKey: string = "«abcdef»"; const key = "«${RANDOM}»"`],
  ['a.py', `app.config['SECRET_KEY'] = '«dev!x»'\nX = os.getenv("DB_PASSWORD", "«hunter2»")`],
  [
    'a.py',
    `config['SECRET_KEY_MAIL'] = '«v3ryL0ngPhr4se»'\napp.secret_key = '«k2Xq9t W~p@Zr!m»'\nSECRET_KEY_FILE = 'k8s2go'`,
  ],
  ['a.py', `PASSWORD_HASH_ALGORITHM = 'pbkdf2sha256x'\nPASSWORD_HELP = 'Use 8 or more, such as a1b'`],
  ['a.go', 'password := "«hunter2»"\nvar signingKey = []byte("«hunter3»")'],
  ['A.java', 'source.setPassword("«hunter2»");'],
  ['a.json', '{"client_secret": "«hunter2»", "password2": "«hunter3»"}'],
  ['a.xml', '<password>«hunter2»</password><property name="db.password" value="«hunter3»"/>'],
  ['a.yml', 'db:\r\n  password: «hunter2» # old\r\n  env:\r\n    - DB_PASS=«hunter3»\r\n'],
  ['a.properties', 'spring.datasource.password=«hunter2»'],
  ['Dockerfile', 'ENV API_KEY=«hunter2»'],
  ['.npmrc', `//registry.example.com/:_authToken=«${RANDOM}»`],
  ['.env', `PORT=3000\nHOST=db.internal\nDB_PASSWORD=«password»\nexport PARTNER="«${RANDOM}»"\n# OLD_KEY=«abcd»`],
  ['.env.local', 'SMTP_AUTH=«letmein»\nPARTNER=«hunter2»\nTOKEN_TTL=3600\nAUTH_URL=https://example.com/login'],
  ['.env.example', 'API_KEY=your-key-here\nDB_PASSWORD=\nSECRET=<secret>'],
  ['a.js', 'const password = req.body.password, token = "identifier", key = "user.name", bypass = "always";'],
  ['a.js', 'x = { password: "Enter your password", type: shown ? "password" : "text", passwordField: "pw1" }'],
  ['a.js', 'PASSWORD = "password"; RESET_PASSWORD = "auth/reset"; apiKey = "API_KEY"; secret = "#secret-box"'],
  ['a.py', 'url = f"postgres://{user}:{password}@db"; u = "http://host:8080/a@b"; v = "ftp://user:password@host"'],
  ['a.yml', `password: $\{{ secrets.DB }}\nsecret: !vault |\napi_key: $API_KEY\ntoken: true\nsecretName: db1`],
  ['a.js', 'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) strip(pem, "-----END PRIVATE KEY-----");'],
  ['a.js', 'if (typeof apiKey === "function") user_pass = "%s:%s"'],
  ['package.json', '{"pbkdf2-password": "1.2.1", "jwt-secret": "^2.0.0", "password": "«hunter2»"}'],
  ['locales/de.json', '{"password": "Passwort"}'],
  ['src/lang/client.js', 'const password = "«hunter2»";'],
  ['pod.yaml', 'env:\n  - name: DB_PASSWORD\n    value: "«hunter2»"\n  - name: DB_HOST\n    value: db1'],
  ['task.json', '[{"name": "API_SECRET", "value": "«hunter2»"}, {"value": "«hunter3»", "name": "DB_PASS"}]'],
  [
    's.yaml',
    'kind: Secret\ndata:\n  username: YWRtaW4=\n  dsn: «aHVudGVyMg==»\n---\nkind: ConfigMap\ndata:\n  dsn: abcd',
  ],
  ['values.yaml', 'existingSecret: db-credentials\nimagePullSecret: registry1\npassword: |\n  «hunter2»\n'],
  ['main.tf', 'variable "db_password" {\n  type    = string\n  default = "«hunter2»"\n}'],
  ['stack.yaml', 'DBPassword:\n  Type: String\n  Default: «hunter2»\nDBName:\n  Default: shop1'],
  ['compose.yml', `- POSTGRES_PASSWORD=«postgres»\n- PGADMIN_PASSWORD=$\{PGADMIN_PASSWORD:-«admin»}`],
  ['Dockerfile', 'ENV DB_PASSWORD «hunter2»\nRUN echo "root:«hunter3»" | chpasswd'],
  ['run.sh', 'mysql -P3306 -uroot -p«hunter2» shop\nPGPASSWORD=«hunter3» psql\nmysql -p"$PASSWORD"'],
  ['run.sh', 'curl -u admin:«hunter2» x\nsshpass -p «hunter3» ssh x\ntool --password «hunter4» --token-file a'],
  ['a.js', 'spawn("tool", ["--password", "«hunter2»", "--api-key=«hunter3»", "--no-password", "input1"])'],
  ['init.sql', "CREATE USER a IDENTIFIED BY '«hunter2»';\nALTER ROLE b WITH LOGIN PASSWORD '«hunter3»';"],
  ['a.md', 'A check is identified by its name. Pass the token to the server.'],
  ['a.ipynb', '{"source": ["password = \\"«hunter2»\\"\\n", "token = load()\\n"]}'],
  ['db.go', 'sql.Open("mysql", "shop:«hunter2»@tcp(db:3306)/shop")'],
  ['a.py', 'get(url, auth=("admin", "«hunter2»")); password = "«correct horse battery staple»"'],
  ['a.py', 'x = {"password": "is too short", "db_password": "REPLACE_ME"}'],
  ['wp-config.php', "define( 'DB_PASSWORD', '«hunter2»' );\ndefine( 'DB_USER', 'shop1' );"],
  ['A.java', 'props.put("password", "«hunter2»"); reader.option("password", "«hunter3»"); t("password", "Kennwort")'],
  ['Makefile', 'DB_PASSWORD ?= «hunter2»\nAPI_SECRET := $(shell cat secret)'],
  ['a.R', 'db_password <- "«hunter2»"'],
  ['a.toml', 'password = """«hunter2»"""'],
  ['a.py', 'user, password = "«admin»", "«hunter2»"\npassword: SecretStr = Field(default="«hunter3»")'],
  ['a.py', 'parser.add_argument("--password", default="«hunter2»")\nparser.add_argument("--key", default="name")'],
  ['a.rb', 'ENV.fetch("DB_PASSWORD") { "«hunter2»" }'],
  [
    'a.yml',
    `password: &shared «hunter2»\nadminPassword:\n  value: «hunter3»\npwd: "{{ stored | default('«hunter4»') }}"`,
  ],
  ['pod.yaml', '- name: DB_PASSWORD\n  # rotate\n  value: «hunter2»\nNEO4J_AUTH: neo4j/«hunter3»'],
  ['a.tf', 'name = "/prod/db/password"\ntype = "SecureString"\nvalue = "«hunter2»"'],
  ['a.tf', 'variable "db_password" {\n  validation {\n    condition = true\n  }\n  default = "«hunter2»"\n}'],
  ['a.json', '[{"key":"password","value":"«hunter2»"},{"adminPassword":{"value":"«hunter3»"}}]'],
  [
    'a.sql',
    "CREATE LOGIN a WITH PASSWORD = N'«hunter2»';\nUPDATE u SET password = crypt('«hunter3»', gen_salt('bf'));",
  ],
  ['a.sql', "INSERT INTO u (name, at, password) VALUES ('a, b', now(), '«hunter2»'), ('c1', 1, '«hunter3»');"],
  ['a.sh', 'mysql -u root \\\n  -p«hunter2» shop\necho "«hunter3»" | docker login -u bob --password-stdin'],
  ['a.sh', 'aws configure set aws_secret_access_key «hunter2»\nrabbitmqctl add_user app «hunter3»'],
  ['a.sh', 'docker run --name mysql -p3306:3306 mysql\ndocker build --secret id=npmrc,src=.npmrc .'],
  ['nginx.conf', 'proxy_set_header X-Api-Key «hunter2»;'],
  ['a.py', 'A_PASS = "«blue.tiger.river»"; B_PASS = "«$ecretPa55x»"; C_PASS = "«SuperSecretPassword»"'],
  ['a.php', '["password" => "required|min:8", "db_password" => "$dbPass1", "pwd" => "auth.form.password"]'],
  ['redis.conf', 'requirepass «hunter2»\nproxy_pass http://backend;'],
  ['app.ini', ';admin_password = «hunter2»'],
  ['.netrc', 'machine a login b password «hunter2»'],
  ['.pgpass', 'db:5432:shop:admin:«hunter2»'],
  ['db/password.txt', '«hunter2»\n'],
  ['docs/password.txt', 'How to choose one.\nAnything\n'],
])('%s: %s', (path, marked) => {
  const expected = [...marked.matchAll(/«(.*?)»/g)].map(([, value]) => value);
  expect(valuesIn(marked.replace(/[«»]/g, ''), path)).toEqual(expected);
});

test('a snapshot of the first edition is masked as it was when it was taken', () => {
  const text = 'password: hunter2\nenv:\n  - name: DB_PASSWORD\n    value: hunter3\n';
  expect(maskSecrets(text, 'key', 'a.yml', 1).secrets.map(({ value }) => value)).toEqual(['hunter2']);
  expect(valuesIn(text, 'a.yml')).toEqual(['hunter2', 'hunter3']);
});

test('a placeholder gives the length, and depends on the value and the key alone', () => {
  const { text, secrets } = mask('\n\npassword = "hunter2"');
  expect(text).toMatch(/^\n\npassword = "MASKED_7_CHARS_[0-9a-f]{12}"$/);
  expect(secrets).toMatchObject([{ line: 3, kind: 'password' }]);
  expect(mask('pwd: hunter2', 'b.yml').secrets[0].placeholder).toBe(secrets[0].placeholder);
  expect(maskSecrets('password = "hunter2"', 'other').secrets[0].placeholder).not.toBe(secrets[0].placeholder);
  expect(mask(text).text).toBe(text);
});

const armour = (edge) => `-----${edge} EC PRIVATE KEY-----`;
const pemLines = [armour('BEGIN'), ...['A', 'B', 'C'].map((end) => RANDOM.repeat(4).slice(1) + end), armour('END')];
const pem = `${pemLines.join('\n')}\n`;

test.each([
  ['a file', pem],
  ['CRLF', pem.replaceAll('\n', '\r\n')],
  ['JSON', JSON.stringify({ private_key: pem })],
  ['concatenation', pemLines.map((line) => `  "${line}\\n" +`).join('\n')],
])('a private key in %s keeps all but its body', (_, text) => {
  expect(valuesIn(text, 'a')).toEqual(pemLines.slice(1, -1));
  expect(mask(text).text.split('\n')).toHaveLength(text.split('\n').length);
});

function restored({ text, secrets }) {
  const values = new Map(secrets.map(({ placeholder, value }) => [placeholder, value]));
  return text.replace(/MASKED_\d+_CHARS_[0-9a-f]{12}/g, (placeholder) => values.get(placeholder));
}

test('masking keeps the lines and can be undone, for any mixture', () => {
  const pieces = ['password', 'KEY', '=', ': ', '"', "'", '\n', '\r\n', '\\', RANDOM, 'x://u:', '@h', '😀', ' #', pem];
  const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 40, size: 'max' }).map((parts) => parts.join(''));
  const holds = (text, path) => {
    const masked = mask(text, path);
    expect(masked.text.match(/\r?\n/g)).toEqual(text.match(/\r?\n/g));
    expect(masked.text.isWellFormed()).toBe(true);
    expect(restored(masked)).toBe(text);
  };
  fc.assert(fc.property(texts, fc.constantFrom('a.js', '.env', 'a.yml', 'a.sh'), holds), { seed: 1, numRuns: 1000 });
});

test.each(['password', 'key=', 'password="', '://a:', 'eyJ-', ' ', '-----BEGIN PRIVATE KEY-----', 'Bearer ', 'a'])(
  'half a megabyte of %j is got through',
  (piece) => {
    const text = piece.repeat(500_000 / piece.length);
    const masked = mask(text, '.env');
    expect(restored(masked) === text).toBe(true);
  },
);
