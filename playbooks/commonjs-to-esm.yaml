kind: migration
name: commonjs-to-esm
description: Turns one npm package from CommonJS into ES modules, for Node 20.19 and newer.
packageManager: npm
goal: |
  Turn these files from CommonJS into ES modules, for Node 20.19 and newer. Their package is now "type": "module".
  - `module.exports = value` becomes the default export. `exports.name` and `module.exports = { a, b }` become named exports.
  - Use import.meta.dirname and import.meta.filename. Code is now strict, so declare every variable.
  - A relative import names its file in full. JSON is imported `with { type: 'json' }`.
  - Imports run before the rest of a file. Where something must come first, or a module is loaded on a condition, use
    `await import()`. If that cannot be awaited, use `const load = createRequire(import.meta.url)`.
  - A module's exports cannot be assigned to from outside, so a test must mock in another way.
  - Keep every test, under its exact name.

files: ["**/*.{js,mjs}"]
exclude: [.eslintrc.js, .mocharc.js]
# A module that takes a default export from the package's own files may find that it is gone.
select: '\brequire[(.]|\bmodule\.parent\b|\bexports\b|\b__(dir|file)name\b|^import \w+\b.* from [''"]\.'

setup: if [ -f package-lock.json ]; then npm ci; else npm install --no-package-lock; fi

prepare:
  # What takes more than one file to know: which file a path means, and whether that file has a default export.
  run: |
    set -e
    node --input-type=commonjs - <<'END'
    const fs = require('node:fs');
    const path = require('node:path');
    const tracked = require('node:child_process').execSync('git ls-files -z', { maxBuffer: 1e9 }).toString().split('\0');
    const read = (file) => fs.readFileSync(file, 'latin1');
    const isScript = (file) => !path.extname(file) && /^#!.*\bnode\b/.test(read(file));
    const isOwn = (file) => fs.lstatSync(file, { throwIfNoEntry: false })?.isFile() && (file.endsWith('.js') || isScript(file));
    const own = new Map(tracked.filter(isOwn).map((file) => [path.resolve(file), read(file)]));
    const REQUIRE = /(?:^(?:const|var) (\w+) = (?=.*\);?$))?\brequire\((['"])([\w@./-]+)\2\)/gm;
    for (const [file, text] of own) {
      if (/^\.(eslint|mocha)rc\.js$/.test(path.basename(file))) {
        fs.renameSync(file, file.replace(/js$/, 'cjs'));
        continue;
      }
      const spelledOut = text.replace(REQUIRE, (whole, name, quote, given) => {
        let target;
        try {
          target = require('node:module').createRequire(file).resolve(given);
        } catch {
          return whole;
        }
        const relative = path.relative(path.dirname(file), target).replace(/^(?!\.\.\/)/, './');
        const source = quote + (given.startsWith('.') ? relative : given) + quote;
        const isAssigned = name && text.split(new RegExp(`\\b${name}(?:\\.\\w+|\\[.*?\\])? [-+|?]*= `)).length > 2;
        const isSettings = /\.config\.js$|\/\.\w+rc\.js$/.test(target);
        const hasOnlyNames = own.has(target) && !isSettings && !/module\.exports\s*=(?!\s*\{[\w\s,]*\})/.test(own.get(target));
        if (name && hasOnlyNames && !isAssigned) return `const { ...${name} } = require(${source})`;
        return whole.replace(quote + given + quote, source);
      });
      if (spelledOut !== text) fs.writeFileSync(file, spelledOut, 'latin1');
    }
    END
    npm pkg set type=module

rewrites:
  - { id: use-strict, files: ["*.js"], regex: '^([''"])use strict\1;?\n+', fix: "" }

  - id: var
    rule:
      all:
        - { pattern: var $NAME = $VALUE, inside: { kind: program }, regex: '= require\([^()]*\)(\.\w+)?;?$' }
        - not: { inside: { has: { stopBy: end, kind: assignment_expression, has: { field: left, pattern: $NAME } } } }
        - pattern: $LINE
    transform: { CONSTANT: { replace: { source: $LINE, replace: ^var, by: const } } }
    fix: $CONSTANT

  # An import runs first, so only those that nothing else precedes are rewritten.
  - id: namespace
    pattern: const { ...$NAME } = require($FROM)
    constraints:
      FROM: &leading
        kind: string
        inside:
          stopBy: { any: [{ kind: lexical_declaration }, { kind: expression_statement }] }
          inside: { kind: program }
          not:
            follows:
              stopBy: end
              any:
                - { kind: if_statement }
                - { kind: try_statement }
                - { regex: "^(const|let|var) ", has: { stopBy: end, kind: assignment_expression } }
                - { kind: expression_statement, not: { regex: '^require\([^()]*\);?$' } }
    fix: import * as $NAME from $FROM
  - id: json
    pattern: const $NAME = require($FROM)
    constraints: { NAME: &name { kind: identifier }, FROM: { all: [*leading, { regex: '\.json.$' }] } }
    fix: "import $NAME from $FROM with { type: 'json' }"
  - id: default
    pattern: const $NAME = require($FROM)
    constraints: { NAME: *name, FROM: *leading }
    fix: import $NAME from $FROM
  - id: named
    pattern: const $NAMES = require($FROM)
    constraints: { NAMES: { regex: '^\{[\w\s,:$]*\}$' }, FROM: *leading }
    transform: { ALIASED: { replace: { source: $NAMES, replace: '\s*:\s*', by: " as " } } }
    fix: import $ALIASED from $FROM
  - id: member
    pattern: const $NAME = require($FROM).$NAME
    constraints: { FROM: *leading }
    fix: import { $NAME } from $FROM
  - id: aliased-member
    pattern: const $NAME = require($FROM).$MEMBER
    constraints: { NAME: *name, FROM: *leading }
    fix: import { $MEMBER as $NAME } from $FROM
  - id: side-effect
    rule: { pattern: require($FROM), inside: { kind: expression_statement } }
    constraints: { FROM: *leading }
    fix: import $FROM

  # Where `module.exports` is replaced, what is then put on it is no export of its own.
  - id: export-same
    utils: &named
      named-export:
        has: { field: left, has: { field: object, regex: '^(module\.)?exports$' } }
        inside: { kind: expression_statement, inside: { kind: program, not: { regex: 'module\.exports\s*=' } } }
    rule: { pattern: $_.$NAME = $NAME, matches: named-export }
    fix: export { $NAME }
  - id: export-alias
    utils: *named
    rule: { pattern: $_.$NAME = $LOCAL, matches: named-export }
    constraints: { LOCAL: *name }
    fix: export { $LOCAL as $NAME }
  - id: export-value
    utils: *named
    rule:
      all:
        - { pattern: $_.$NAME = $VALUE, matches: named-export }
        - not: { inside: { kind: program, stopBy: end, has: { stopBy: end, kind: identifier, pattern: $NAME } } }
    fix: export const $NAME = $VALUE
  - id: export-names
    rule: &whole { pattern: module.exports = $VALUE, inside: { kind: expression_statement, inside: { kind: program } } }
    constraints: { VALUE: { regex: '^\{[\w\s,]*\}$' } }
    exclude: ["*.config.js", ".*rc.js"] # Tools read the default export.
    fix: export $VALUE
  - { id: export-default, rule: *whole, fix: export default $VALUE }

  - id: dirname
    rule:
      { kind: identifier, regex: ^__dirname$, not: &declared { inside: { kind: variable_declarator, field: name } } }
    fix: import.meta.dirname
  - { id: filename, rule: { kind: identifier, regex: ^__filename$, not: *declared }, fix: import.meta.filename }

done:
  # Lines that are comments may speak of these.
  absent:
    - '^(?!\s*(\*|//|/\*)).*(?<![\w.''"`])(require[(.]|module\.exports\b|exports(\.\w|\[| =)|__(dir|file)name\b)'
    - '^(?!\s*(\*|//|/\*)).*(\btypeof (module|exports|require)\b|(?<![\w.''"`])module(\[|\.(parent|children|paths)\b))'

# Node links a module's whole graph before it runs any of it. So this checks every import, and runs none of the code.
test: >-
  for file in {files}; do
  node --input-type=module -e '
  const url = (await import("node:url")).pathToFileURL(process.argv[1]);
  await import(`data:text/javascript,import "data:text/javascript,process.exit()"; import "${encodeURIComponent(url)}"`)'
  -- "$file" || exit; done

finish:
  files: [./package.json, "*.cjs"]
  goal: |
    The package's files are now ES modules. Make package.json agree, if it does not: its entry points, the Node versions
    that it claims, and any flag that its scripts need. Change no dependency. A .cjs file that requires one of them now
    gets its namespace, so it must take what was `module.exports` from `.default`.
finalTest: npm test
