kind: migration
name: unittest-to-pytest
description: Moves a Python project's tests from unittest to pytest, in a virtual environment.
packageManager: pip
goal: |
  Move these tests from unittest to pytest. Keep every test, under its own name and in its class.
  - A class loses TestCase, and its name must then begin with Test, or pytest passes it over: FooTest becomes TestFoo.
    A mixin or base class that is no test by itself keeps its name.
  - Use plain assert, pytest.raises, pytest.warns and pytest.mark. setUp and tearDown are setup_method and teardown_method.
  - Write subTest as a plain loop. Keep unittest.mock.

files: ["**/{test,tests}/**/*.py", "test*.py", "*_test.py"]
select: '\bTestCase\b|\bself\.(assert[A-Z]|fail\(|skipTest\()|\bunittest\.(skip|expectedFailure|main)|\bdef (setUp|tearDown)|^class \w+Tests?\('

setup: |
  set -e
  python3 -m venv .venv
  .venv/bin/pip install pytest
  for file in requirements.txt requirements-dev.txt requirements-test.txt dev-requirements.txt test-requirements.txt; do
    if [ -f $file ]; then .venv/bin/pip install -r $file; fi
  done
  if [ -f setup.py ] || grep -qsE '^\[(project|build-system)\]' pyproject.toml; then .venv/bin/pip install -e .; fi

rewrites:
  # A message is moved behind the call, where it is right once the call has become an assert.
  - id: named-message
    rule: { pattern: "self.$CHECK($$$ARGS, msg=$MESSAGE)", inside: &statement { kind: expression_statement } }
    constraints:
      { CHECK: { regex: "^assert((Not)?(Equal|In|IsInstance)|Is(Not)?(None)?|True|False|(Greater|Less)(Equal)?)$" } }
    fix: self.$CHECK($$$ARGS), $MESSAGE
  - id: third-message
    rule: { pattern: "self.$CHECK($A, $B, $MESSAGE)", inside: *statement }
    constraints: { CHECK: { regex: "^assert((Not)?(Equal|In|IsInstance)|Is(Not)?|(Greater|Less)(Equal)?)$" } }
    fix: self.$CHECK($A, $B), $MESSAGE
  - id: second-message
    rule: { pattern: "self.$CHECK($A, $MESSAGE)", inside: *statement }
    constraints: { CHECK: { regex: ^assert(True|False|Is(Not)?None)$ } }
    fix: self.$CHECK($A), $MESSAGE

  - { id: equal, pattern: "self.assertEqual($A, $B)", fix: assert $A == $B }
  - { id: not-equal, pattern: "self.assertNotEqual($A, $B)", fix: assert $A != $B }
  - { id: is-true, pattern: self.assertTrue($A), fix: assert $A }
  - { id: is-false, pattern: self.assertFalse($A), fix: assert not $A }
  - { id: is, pattern: "self.assertIs($A, $B)", fix: assert $A is $B }
  - { id: is-not, pattern: "self.assertIsNot($A, $B)", fix: assert $A is not $B }
  - { id: is-none, pattern: self.assertIsNone($A), fix: assert $A is None }
  - { id: is-not-none, pattern: self.assertIsNotNone($A), fix: assert $A is not None }
  - { id: in, pattern: "self.assertIn($A, $B)", fix: assert $A in $B }
  - { id: not-in, pattern: "self.assertNotIn($A, $B)", fix: assert $A not in $B }
  - { id: instance, pattern: "self.assertIsInstance($A, $B)", fix: "assert isinstance($A, $B)" }
  - { id: not-instance, pattern: "self.assertNotIsInstance($A, $B)", fix: "assert not isinstance($A, $B)" }
  - { id: greater, pattern: "self.assertGreater($A, $B)", fix: assert $A > $B }
  - { id: greater-equal, pattern: "self.assertGreaterEqual($A, $B)", fix: assert $A >= $B }
  - { id: less, pattern: "self.assertLess($A, $B)", fix: assert $A < $B }
  - { id: less-equal, pattern: "self.assertLessEqual($A, $B)", fix: assert $A <= $B }
  - { id: almost, pattern: "self.assertAlmostEqual($A, $B)", fix: "assert $A == pytest.approx($B, abs=5e-8)" }

  # Pytest would take `msg` for an argument of the code under test.
  - id: raises
    rule: { pattern: self.assertRaises($$$ARGS), not: &with-message { regex: '\bmsg=' } }
    fix: pytest.raises($$$ARGS)
  - { id: warns, rule: { pattern: self.assertWarns($$$ARGS), not: *with-message }, fix: pytest.warns($$$ARGS) }
  - { id: raises-regex, pattern: "self.assertRaisesRegex($E, $R)", fix: "pytest.raises($E, match=$R)" }
  - { id: warns-regex, pattern: "self.assertWarnsRegex($E, $R)", fix: "pytest.warns($E, match=$R)" }
  - id: caught
    rule:
      all:
        - pattern: $CAUGHT.exception
        - inside:
            kind: function_definition
            stopBy: end
            has: { stopBy: end, kind: as_pattern, regex: '^pytest\.raises', has: { stopBy: end, pattern: $CAUGHT } }
    fix: $CAUGHT.value
  - { id: fail, pattern: self.fail($WHY), fix: pytest.fail($WHY) }
  - { id: skip-test, pattern: self.skipTest($WHY), fix: pytest.skip($WHY) }
  - { id: skip, pattern: unittest.skip($WHY), fix: pytest.mark.skip(reason=$WHY) }
  - { id: skip-if, pattern: "unittest.skipIf($IF, $WHY)", fix: "pytest.mark.skipif(bool($IF), reason=$WHY)" }
  - { id: skip-unless, pattern: "unittest.skipUnless($IF, $WHY)", fix: "pytest.mark.skipif(not $IF, reason=$WHY)" }
  - { id: expected-failure, pattern: unittest.expectedFailure, fix: pytest.mark.xfail(strict=True) }

  # A class that the file names again is a base of others, and takes a model.
  - id: class-name
    utils:
      test-class:
        kind: class_definition
        inside: { any: [{ kind: module }, { kind: decorated_definition }] }
        not: { regex: '\n\s+def __init__' }
        any:
          - has: { field: superclasses, regex: '\bTestCase\b.*,|,.*\bTestCase\b' }
          - all: [{ has: { field: superclasses, kind: argument_list } }, { regex: '\n\s+(async )?def test' }]
    rule:
      all:
        - { pattern: $NAME, kind: identifier, inside: { field: name, matches: test-class } }
        - not: { regex: ^Test|^_|Mixin|Base|Abstract }
        - not:
            inside:
              kind: module
              stopBy: end
              has: { stopBy: end, pattern: $NAME, not: { inside: { kind: class_definition, field: name } } }
    transform: { STEM: { replace: { source: $NAME, replace: (Tests?|TestCase)$, by: "" } } }
    fix: Test$STEM
  - {
      id: from-import,
      regex: '^(class Test\w*\((?:.*, )?)TestCase\b(?<=^from unittest import .*\bTestCase\b[\s\S]*)',
      fix: $1unittest.TestCase,
    }
  - { id: only-base, regex: '^(class Test\w*)\(unittest\.TestCase\):', fix: "$1:" }
  - { id: one-base, regex: '^(class Test\w*\(.*?)(unittest\.TestCase, |, unittest\.TestCase\b)', fix: $1 }

  # Pytest calls these in a class that is still a TestCase too.
  - { id: set-up, regex: '^(\s+def )setUp\(', fix: $1setup_method( }
  - { id: tear-down, regex: '^(\s+def )tearDown\(', fix: $1teardown_method( }
  - { id: set-up-class, regex: '^(\s+def )setUpClass\(', fix: $1setup_class( }
  - { id: tear-down-class, regex: '^(\s+def )tearDownClass\(', fix: $1teardown_class( }
  - { id: main, regex: '\n+if __name__ == .__main__.:\n\s+unittest\.main\(\)$(?!\n+[ \t])', fix: "" }

  - id: import-pytest
    regex: '(?<!^(?:import|from) [\s\S]*)^((?:(?:import|from) [^(\\\n]*\n)+)(?![\s\S]*^import pytest$)(?=[\s\S]*\bpytest\.)'
    fix: "$1\nimport pytest\n"
  - id: drop-unittest
    regex: '^(?:import unittest\n(?![\s\S]*\bunittest\.)|import unittest\n(?=import unittest\.mock\n)|from unittest import TestCase\n(?![\s\S]*\bTestCase\b))'
    fix: ""
  - {
      id: drop-test-case,
      regex: '(?<=^from unittest import .*)(, TestCase\b|TestCase, )(?![\s\S]*\bTestCase\b)',
      fix: "",
    }
  - { id: blank-start, regex: '(?<![\s\S])\n+', fix: "" }

done:
  absent:
    - '^[^#\n]*\b(TestCase\b|unittest\.(skip|expectedFailure|main))'
    - '^[^#\n]*\bself\.(assert(Not|Is|In|Equal|True|False|Raises|Warns|Logs|Almost|Greater|Less|Regex|Count|Dict|List|Set|Tuple|Sequence|MultiLine)|(subTest|addCleanup|enterContext|skipTest|fail)\()'
    - '^[^#\n]*\b(setUp|tearDown)(Class)?\('
    # The rewrites go past a class's own version of an assertion.
    - '^\s+def assert((Not)?(Equal|In|IsInstance)|Is(Not)?(None)?|True|False|Raises)\('
# Pytest runs unittest's tests too, so this is also the baseline. It takes all of them, since mixins have none of their own.
test: .venv/bin/python -m pytest -v -p no:cacheprovider

finish:
  files:
    [./pyproject.toml, ./setup.cfg, ./tox.ini, ./noxfile.py, ./Makefile, "./*requirements*.txt", ".github/workflows/*"]
  goal: |
    The tests have moved from unittest to pytest. Where these files run them with unittest, or list what the tests need
    and leave pytest out, make them use pytest. Change nothing else.
