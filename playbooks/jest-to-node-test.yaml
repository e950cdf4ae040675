kind: migration
name: jest-to-node-test
description: Moves an npm project's JavaScript tests from Jest to Node's own test runner.
packageManager: npm
goal: |
  Move these tests from Jest to node:test and node:assert, on Node 20. Keep every test, under its exact name.
  - Import what is used from node:test. A callback's first parameter is the test context; `done` is the second.
  - jest.fn and jest.spyOn become t.mock.fn and t.mock.method, which are restored when the test ends.
    Calls are in fn.mock.calls[i].arguments. Fake timers are t.mock.timers.
  - Jest set NODE_ENV to "test"; node:test does not.
  - Write it.each and describe.each as loops that give the same names.
  - A test must wait for all that it starts, and close the servers that it opens: node:test fails a test whose work
    outlives it.

files: ["**/__tests__/**/*.{js,cjs,mjs}", "**/*.{test,spec}.{js,cjs,mjs}"]
exclude: [__mocks__, __fixtures__, fixtures]
select: '\b(describe|it|test)\b[\w.]*\s*\('

setup: if [ -f package-lock.json ]; then npm ci; else npm install --no-package-lock; fi
baseline: node_modules/.bin/jest --json --forceExit

# Node finds tests by the name *.test.js, not by the folder __tests__.
rename:
  - { from: "**/__tests__/**/*.{js,cjs,mjs}", to: "**/__tests__/**/*.test.{js,cjs,mjs}" }
  - { from: "*.test.test.*", to: "*.test.*" }
  - { from: "*.spec.test.*", to: "*.test.*" }
  - { from: "*.spec.*", to: "*.test.*" }

rewrites:
  - { id: before-all, pattern: beforeAll($$$ARGS), fix: before($$$ARGS) }
  - { id: after-all, pattern: afterAll($$$ARGS), fix: after($$$ARGS) }
  - { id: xit, pattern: xit($$$ARGS), fix: it.skip($$$ARGS) }
  - { id: xdescribe, pattern: xdescribe($$$ARGS), fix: describe.skip($$$ARGS) }

  - id: done-callback
    utils:
      test-callback:
        inside:
          kind: arguments
          inside:
            kind: call_expression
            has: { field: function, regex: '^(it|test|before|after|beforeEach|afterEach)(\.(only|skip))?$' }
    rule:
      any:
        - {
            kind: identifier,
            regex: ^done$,
            inside: { kind: arrow_function, field: parameter, matches: test-callback },
          }
        - { kind: formal_parameters, regex: '^\(done\)$', inside: { matches: test-callback } }
    fix: (t, done)

  # Only matchers whose replacement is at least as strict. The rest take a model.
  - { id: to-be, pattern: expect($A).toBe($B), fix: "assert.strictEqual($A, $B)" }
  - { id: not-to-be, pattern: expect($A).not.toBe($B), fix: "assert.notStrictEqual($A, $B)" }
  - { id: to-equal, pattern: expect($A).toEqual($B), fix: "assert.deepStrictEqual($A, $B)" }
  - { id: to-strict-equal, pattern: expect($A).toStrictEqual($B), fix: "assert.deepStrictEqual($A, $B)" }
  - { id: to-be-truthy, pattern: expect($A).toBeTruthy(), fix: assert.ok($A) }
  - { id: to-be-falsy, pattern: expect($A).toBeFalsy(), fix: "assert.strictEqual(Boolean($A), false)" }
  - { id: to-be-null, pattern: expect($A).toBeNull(), fix: "assert.strictEqual($A, null)" }
  - { id: to-be-undefined, pattern: expect($A).toBeUndefined(), fix: "assert.strictEqual($A, undefined)" }
  - { id: to-be-defined, pattern: expect($A).toBeDefined(), fix: "assert.notStrictEqual($A, undefined)" }
  - { id: to-throw, pattern: expect($A).toThrow(), fix: assert.throws($A) }
  - { id: not-to-throw, pattern: expect($A).not.toThrow(), fix: assert.doesNotThrow($A) }
  - id: to-match
    pattern: expect($A).toMatch($B)
    constraints: { B: { kind: regex } }
    fix: assert.match($A, $B)

  # Everything is imported before the first statement, and what the file does not use is then taken out again.
  - id: require-node-test
    utils: &placement
      statement:
        inside: { kind: program }
        regex: '^[^''"]'
        any:
          - kind: lexical_declaration
          - kind: variable_declaration
          - kind: expression_statement
          - kind: import_statement
          - kind: function_declaration
      first-statement:
        matches: statement
        not: { follows: { matches: statement, stopBy: end } }
    rule:
      pattern: $FIRST
      matches: first-statement
      inside:
        {
          not:
            {
              any: [{ regex: "node:test" }, { has: { any: [{ kind: import_statement }, { kind: export_statement }] } }],
            },
        }
    exclude: ["*.mjs"]
    fix: |-
      const { describe, it, test, before, after, beforeEach, afterEach, } = require('node:test')
      $FIRST
  - id: import-node-test
    utils: *placement
    rule: { pattern: $FIRST, matches: first-statement, inside: { not: { regex: "node:test" } } }
    fix: |-
      import { describe, it, test, before, after, beforeEach, afterEach, } from 'node:test'
      $FIRST
  - id: drop-unused
    rule:
      all:
        - pattern: $NAME
          any:
            [{ kind: shorthand_property_identifier_pattern }, { kind: identifier, inside: { kind: import_specifier } }]
          inside:
            { stopBy: end, regex: '^(const|import) \{ describe, it, test, before.*, \}', inside: { kind: program } }
        - not:
            inside:
              kind: program
              stopBy: end
              has:
                stopBy: end
                pattern: $NAME
                any:
                  [
                    { inside: { kind: call_expression, field: function } },
                    { inside: { kind: member_expression, field: object } },
                  ]
    fix: UNUSED
  - id: tidy-import
    rule:
      pattern: $LINE
      any: [{ kind: lexical_declaration }, { kind: import_statement }]
      regex: '^(const|import) \{.*, \}.*node:test'
    transform:
      USED: { replace: { source: $LINE, replace: "UNUSED, ", by: "" } }
      TIDY: { replace: { source: $USED, replace: ', \}', by: " }" } }
    fix: $TIDY
  - id: require-assert
    utils: &needs-assert
      needs-assert:
        inside:
          kind: program
          has: { stopBy: end, pattern: assert.$_ }
          not: { regex: '(?m)^\s*(const|let|var|import)\b.*\bassert\b' }
    rule: { pattern: $LINE, kind: lexical_declaration, regex: "node:test", matches: needs-assert }
    fix: |-
      $LINE
      const assert = require('node:assert')
  - id: import-assert
    utils: *needs-assert
    rule: { pattern: $LINE, kind: import_statement, regex: "node:test", matches: needs-assert }
    fix: |-
      $LINE
      import assert from 'node:assert'

done:
  absent: ['\bjest\.\w', '(?<![.\w])expect\(', "@jest/globals"]
  present: ["node:test"]
test: node --test --test-force-exit --test-reporter=tap {files}
timeout: 3m

finish:
  # The lock file is updated in a folder of its own, since node_modules is read-only here.
  run: |
    set -e
    npm pkg set scripts.test="node --test --test-force-exit"
    npm pkg delete jest
    if [ ! -f package-lock.json ]; then npm pkg delete devDependencies.jest; exit; fi
    apart=$(mktemp -d)
    cp package.json package-lock.json "$apart"
    (cd "$apart" && npm uninstall jest --package-lock-only --offline --ignore-scripts)
    cp "$apart"/package.json "$apart"/package-lock.json .
  files: [package.json, "jest.config.*", ".eslintrc*", "eslint.config.*"]
  goal: The tests have left Jest. Remove what is left of it in these files, such as lint environments. Change nothing else.
finalTest: npm test --silent -- --test-reporter=tap
inventory:
  baseline: { format: jest-json }
  finalTest: { format: tap }
