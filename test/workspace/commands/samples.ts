// Failing runs in the shape that each tool prints, with the failures in them. `n` is a line number and a duration.
const RULE = (character) => character.repeat(70);

export const SAMPLES = {
  Jest: [
    (n) => `FAIL a b.test.js (${n}.1 s)
  ● Console

    console.log
      Error: only logged

  ● sums › breaks

    WHY
      at Object.toBe (a b.test.js:${n}:9)

FAIL c.test.js
  ● Test suite failed to run

    Cannot find module './gone' from 'c.test.js'

Summary of all failing tests
FAIL a b.test.js
  ● sums › breaks

    WHY

Test Suites: 2 failed, 2 total
Tests:       1 failed, 1 passed, 2 total
Time:        ${n} s`,
    ['load c.test.js', 'test a b.test.js > sums > breaks'],
  ],
  vitest: [
    (n) => ` RUN  v3.2.7 .
 ❯ a.test.js (2 tests | 2 failed) ${n}ms
   × each 1 ${n}ms
     → WHY
⎯⎯⎯⎯ Failed Suites 1 ⎯⎯⎯⎯
 FAIL  b.test.js [ b.test.js ]
Error: Cannot find module './gone'
⎯⎯⎯⎯ Failed Tests 2 ⎯⎯⎯⎯
 FAIL  a.test.js > each 1
 FAIL  a.test.js > each 2
Error: WHY
 ❯ a.test.js:${n}:3
⎯⎯⎯⎯ Unhandled Rejection ⎯⎯⎯⎯
Error: late
⎯⎯⎯⎯⎯⎯⎯⎯
 Test Files  2 failed (2)
      Tests  2 failed (2)
Type Errors  no errors
     Errors  1 error`,
    ['load b.test.js', 'diagnostic Unhandled: Error: late', 'test a.test.js > each 1', 'test a.test.js > each 2'],
  ],
  Mocha: [
    (n) => `  errors:
    ✔ adds
    1) breaks

  1 passing (${n}ms)
  1 failing

  1) errors:
       breaks:
     AssertionError: unequal:

WHY
      at Context.<anonymous> (a.js:${n}:2)
`,
    ['test errors: > breaks'],
  ],
  pytest: [
    (n) => `.FF                                  [100%]
=========== ERRORS ===========
_____ ERROR collecting tests/test_b.py _____
E   ModuleNotFoundError: No module named 'app.gone'
========== FAILURES ==========
_____ TestA.test_p[a - b] _____
${'    a_long_listing = of_the(source)\n'.repeat(200)}>   check()
_ _ _ _ _ _ _ _ _ _
E   AssertionError: WHY
tests/test_a.py:${n}: AssertionError
===== short test summary info =====
FAILED tests/test_a.py::TestA::test_p[a - b] - AssertionError: ...
ERROR tests/test_b.py
1 failed, 1 passed, 1 error in 0.0${n}s`,
    ['load tests/test_b.py', 'test tests/test_a.py > TestA > test_p[a - b]'],
  ],
  unittest: [
    (n) => `.FE
${RULE('=')}
ERROR: tests.test_b (unittest.loader._FailedTest.tests.test_b)
${RULE('-')}
ImportError: Failed to import test module: tests.test_b
${RULE('=')}
FAIL: test_a (tests.test_a.ATest.test_a)
${RULE('-')}
Traceback (most recent call last):
${`  File "app/deep.py", line ${n}, in descend\n    descend()\n`.repeat(100)}app.Refused: WHY

${RULE('-')}
Ran 3 tests in 0.00${n}s

FAILED (failures=1, errors=1)`,
    ['load tests/test_b.py', 'test tests/test_a.py > ATest > test_a'],
  ],
  'go test': [
    (n) => `# m/b [m/b.test]
b/b_test.go:${n}:2: undefined: gone
--- FAIL: TestA (0.0${n}s)
    --- FAIL: TestA/one (0.00s)
${'        a_test.go:1: a line of the log\n'.repeat(200)}        a_test.go:${n}: WHY
FAIL
FAIL\tm/a\t0.00${n}s
FAIL\tm/b [build failed]
ok  \tm/c\t(cached)
FAIL`,
    ['test m/a > TestA > one', 'load b/b_test.go: undefined: gone'],
  ],
  'go vet': [(n) => `# m\n# [m]\nvet: ./a.go:${n}:2: WHY`, ['diagnostic a.go: WHY']],
  'cargo test': [
    (n) => `warning: unused variable
 --> src/lib.rs:4:1
  |

     Running unittests src/lib.rs (target/debug/deps/m-${n}f)
running 1 test
test tests::bad ... FAILED

failures:

---- tests::bad stdout ----
${'a line of the log\n'.repeat(300)}thread 'tests::bad' (${n}12) panicked at src/lib.rs:${n}:6:
WHY

failures:
    tests::bad

test result: FAILED. 0 passed; 1 failed; 0 ignored; finished in 0.${n}s

error: test failed, to rerun pass \`--lib\``,
    ['test src/lib.rs > tests > bad'],
  ],
  rustc: [
    (n) =>
      `error[E0425]: WHY\n --> src/a.rs:${n}:1\n  |\n${n} | gone()\n\nerror: could not compile \`m\` (lib) due to 1 previous error`,
    ['load src/a.rs: error[E0425]: WHY'],
  ],
  Surefire: [
    (n) => `[INFO] Running p.ATest
[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.${n} s <<< FAILURE! -- in p.ATest
[ERROR] p.ATest.bad -- Time elapsed: 0.0${n} s <<< FAILURE!
org.opentest4j.AssertionFailedError: WHY
\tat p.ATest.bad(ATest.java:${n})

[ERROR] Failures: 
[ERROR]   ATest.bad:${n} WHY
[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0
[INFO] BUILD FAILURE
[ERROR] Failed to execute goal a:b:1:test (default-test) on project m: There are test failures.
[ERROR] -> [Help 1]`,
    ['test p.ATest > bad'],
  ],
  'javac in Maven': [
    (n) => `[ERROR] src/A.java:[${n},6] WHY
  symbol:   method gone()
[ERROR] Failed to execute goal a:b:1:compile (default-compile) on project m: Compilation failure
[ERROR] src/A.java:[${n},6] WHY
[ERROR]   symbol:   method gone()`,
    ['load src/A.java: WHY: method gone()'],
  ],
  javac: [(n) => `A.java:${n}: error: WHY\nclass A { x }\n          ^\n1 error`, ['diagnostic A.java: WHY']],
  tsc: [
    (n) => `> m@1.0.0 test\n> tsc\n\na.ts(${n},7): error TS2322: WHY\n  Because.`,
    ['diagnostic a.ts: TS2322: WHY'],
  ],
  ESLint: [
    (n) =>
      `a.js\n  ${n}:5  error    WHY  no-undef\n  9:1  warning  Hm   no-console\n\n✖ 2 problems (1 error, 1 warning)`,
    ['diagnostic a.js: WHY no-undef'],
  ],
  mypy: [
    (n) =>
      `a.py:${n}: error: WHY  [misc]\na.py:${n}: note: See the manual\nFound 1 error in 1 file (checked 1 source file)`,
    ['diagnostic a.py: WHY  [misc]'],
  ],
  ruff: [
    (n) =>
      `F401 [*] WHY\n --> a.py:${n}:8\n  |\nhelp: Remove it\n\nb.py:${n}:1: E501 Long\nFound 2 errors.\n[*] 1 fixable with \`--fix\`.`,
    ['diagnostic a.py: F401 WHY', 'diagnostic b.py: E501 Long'],
  ],
};
