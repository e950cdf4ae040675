import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildIndex } from '../../../src/workspace/index/build.ts';
import { tempFolder } from '../../support/repository.ts';
import { snapshotOf } from '../support.ts';

async function indexOf(files, { playbook = {}, home = tempFolder(), alter = (source) => source } = {}) {
  const { snapshot } = await snapshotOf(tempFolder(files));
  return buildIndex(alter(snapshot), home, { request: { path: '/project', playbook } });
}

const whole = (path) => ({ path, startLine: 1, endLine: 1000 });
const usedIn = (index, path) => index.usedBy(whole(path)).map(({ path, name }) => `${path} ${name}`);
const handlersIn = (index) => index.entryPoints.map(({ handler }) => `${handler.path}:${handler.startLine}`);

test.each([
  [
    'Express',
    {
      'app.js': `const orders = require('./orders');\napp.get('/orders', signedIn, orders.list);\napp.post('/ping', (req, res) => res.end());\n// app.get('/old', old);\naxios.get('/orders');\n`,
      'orders.js': '\nexports.list = (req, res) => res.json([]);\n',
      'test/app.test.js': `app.get('/fake', () => {});\n`,
    },
    ['orders.js:2', 'app.js:3'],
  ],
  [
    'NestJS',
    { 'a.ts': `export class A {\n  @Get(':id')\n  one() {\n    return 1;\n  }\n  other() {}\n}\n` },
    ['a.ts:2'],
  ],
  [
    'routers of any name',
    {
      'a.ts': `const admin = express.Router();\nadmin.get('/a', () => 1);\nrouter.post(PATHS.b, () => 1);\nfastify.get<{ Body: B }>('/c', () => 1);\nclient.get('/d', options);\napp.get('env');\n`,
    },
    ['a.ts:2', 'a.ts:3', 'a.ts:4'],
  ],
  [
    'chained Go routers',
    {
      'a.go':
        'package a\nfunc f() {\n\tr.With(auth).Get("/a", h)\n\tr.Method("PUT", "/b", h)\n\tg.Group("/v").GET("/c", h)\n}\n',
    },
    ['a.go:3', 'a.go:4', 'a.go:5'],
  ],
  [
    'chained Express routes',
    {
      'routes.js':
        "const { add, list } = require('./users.js');\nrouter\n  .route('/')\n  .post(auth(), add)\n  .get(list);\n",
      'users.js': 'function add() {}\nfunction list() {}\nmodule.exports = { add, list };\n',
    },
    ['users.js:1', 'users.js:2'],
  ],
  ['Next.js', { 'app/api/route.ts': 'const a = 1;\nexport async function POST() {}\n' }, ['app/api/route.ts:2']],
  ['Flask', { 'a.py': `x = 1\n@bp.route('/a')\ndef a():\n    pass\n\ndef b():\n    pass\n` }, ['a.py:2']],
  [
    'Django',
    {
      'shop/urls.py': `from shop import views\nurlpatterns = [\n    path('a/', views.basket),\n    path('b/', include('b.urls')),\n]\n`,
      'shop/views.py': 'import os\n\ndef basket(request):\n    pass\n',
    },
    ['shop/views.py:3'],
  ],
  [
    'OpenAPI',
    {
      'openapi.yml': 'a:\n  operationId: api.orders.list_all\nb:\n  operationId: elsewhere\n',
      'api/orders.py': 'def list_all():\n    pass\n',
    },
    ['api/orders.py:1'],
  ],
  [
    'net/http',
    {
      'web/routes.go': 'package web\nfunc Routes() {\n\tmux.HandleFunc("/feeds", h.showFeeds)\n}\n',
      'web/feeds.go': 'package web\nfunc (h *handler) showFeeds() {}\n',
    },
    ['web/feeds.go:2'],
  ],
  [
    'Spring',
    { 'A.java': '@RequestMapping("/a")\nclass A {\n  @PostMapping("/b")\n  void b() {}\n  void c() {}\n}\n' },
    ['A.java:3'],
  ],
])('the entry points of %s lead to their handlers', async (_, files, handlers) => {
  expect(handlersIn(await indexOf(files))).toEqual(handlers);
});

test('a playbook adds the entry points of its own framework', async () => {
  const files = { 'a.py': `import x\n@bus.listen('paid')\ndef on_paid():\n    pass\n` };
  const playbook = { entryPoints: [{ regex: '^@bus\\.listen' }] };

  expect((await indexOf(files)).entryPoints).toEqual([]);
  expect((await indexOf(files, { playbook })).entryPoints).toMatchObject([{ handler: { startLine: 2, endLine: 4 } }]);
});

test.each([
  ['a.ts', `import { save as keep } from './two/db.js';\nkeep();\n`, 'ts', 'export function save() {}\n', 'save'],
  ['a.py', 'from two.db import save\nsave()\n', 'py', 'def save():\n    pass\n', 'save'],
  [
    'a.go',
    'package a\nimport "example.com/m/two"\nfunc f() { two.Save() }\n',
    'go',
    'package p\nfunc Save() {}\n',
    'Save',
  ],
  [
    'A.java',
    'import two.db;\nclass A {\n  void f() { db.save(); }\n}\n',
    'java',
    'class db {\n  void save() {}\n}\n',
    'save',
  ],
])('in %s an import settles which of two definitions is meant', async (path, text, extension, definition, name) => {
  const index = await indexOf({
    [path]: text,
    [`one/db.${extension}`]: definition,
    [`two/db.${extension}`]: definition,
  });

  expect(usedIn(index, path)).toEqual([`two/db.${extension} ${name}`]);
});

test.each([
  [
    'apps/web/a.ts',
    "import { save } from '@acme/db';\nsave();\n",
    'packages/db/src/orders.ts',
    'export function save() {}\n',
  ],
  ['src/a.ts', "import { save } from '@core/db';\nsave();\n", 'src/core/db.ts', 'export function save() {}\n'],
  [
    'backend/web/a.go',
    'package a\nimport "example.com/m/db"\nfunc f() { db.save() }\n',
    'backend/db/a.go',
    'package db\nfunc save() {}\n',
  ],
])('in a monorepo, %s finds what it imports', async (path, text, other, definition) => {
  expect(usedIn(await indexOf({ [path]: text, [other]: definition }), path)).toEqual([`${other} save`]);
});

test("a library's name is linked to nothing, and one with many meanings is called unresolved", async () => {
  const meanings = [1, 2, 3, 4].map((n) => [`m${n}.js`, 'export function loadAll() {}\nexport function parse() {}\n']);
  const index = await indexOf({
    ...Object.fromEntries(meanings),
    'a.js': `import { parse } from 'yaml';\nparse(thing.loadAll());\n`,
  });

  expect(usedIn(index, 'a.js')).toEqual([]);
  expect(index.unresolvedIn(whole('a.js'))).toEqual(['loadAll']);
});

test('a broken file gives what can be told, and a language without an index is named', async () => {
  const index = await indexOf({ 'a.js': 'function sound() {}\nfunction broken( {{{\n', 'b.rb': 'def b; end\n' });

  expect(index.definitionsNamed('sound')).toMatchObject([{ path: 'a.js', startLine: 1 }]);
  expect(index.notices).toEqual([expect.stringContaining('does not cover ruby')]);
});

test('only changed files are read again, a damaged cache costs nothing, and a failure is a notice', async () => {
  const home = tempFolder();
  const files = { 'a.js': 'function one() {}\n', 'b.js': 'function two() {}\n' };
  const failingOn = (name) => (source) => ({
    ...source,
    files: source.files,
    file: (path) => source.file(path),
    read: (path, ...rest) => (path === name ? Promise.reject(new Error('no disk')) : source.read(path, ...rest)),
  });
  await indexOf(files, { home });

  const edited = await indexOf({ ...files, 'b.js': 'function three() {}\n' }, { home, alter: failingOn('a.js') });
  expect(['one', 'two', 'three'].map((name) => edited.definitionsNamed(name).length)).toEqual([1, 0, 1]);

  const cache = join(home, 'indexes', readdirSync(join(home, 'indexes'))[0]);
  writeFileSync(cache, readFileSync(cache).subarray(0, 30));
  expect((await indexOf(files, { home, alter: failingOn('a.js') })).notices).toEqual([
    expect.stringContaining('no disk'),
  ]);
  expect((await indexOf(files, { home })).definitionsNamed('two')).toHaveLength(1);
});
