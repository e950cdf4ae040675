kind: audit
name: error-handling
description: Failures that are lost, misreported or left half done.
depth: standard
goal: >-
  Find where a failure is lost, misreported or leaves work half done. For each, name what fails and what the user or
  operator then sees. One that does no harm today is low or info, and is still reported. Leave out errors that are
  ignored on purpose and harmlessly.
exclude:
  [
    "*.md",
    "*.rst",
    "*.adoc",
    "*.svg",
    "*.po",
    "*.css",
    "*.scss",
    "*.less",
    LICENSE,
    LICENSE.txt,
    test/,
    tests/,
    __tests__/,
    testdata/,
    e2e/,
    src/it/,
    "*.test.*",
    "*.spec.*",
    "*_test.go",
    "test_*.py",
    "*_test.py",
    conftest.py,
  ]

checks:
  - id: swallowed-error
    severity: medium
    cwe: 390
    description: A failure is dropped, or turned into a default or a success, so the caller goes on as if all were well.
    rules:
      - id: js-empty-catch
        message: &dropped Every error is dropped here, with no comment to say why.
        language: &js [javascript, typescript]
        rule:
          any:
            - { kind: catch_clause, has: { field: body, regex: &empty '^\{\s*\}$' } }
            - { pattern: $_.catch($HANDLER) }
        constraints: { HANDLER: { has: { field: body, regex: *empty } } }
        examples:
          match: ["try { save() } catch (error) {}", "save().catch(() => {})"]
          skip: ["try { save() } catch { /* the cache is optional */ }", save().catch(report)]
      - id: py-except-pass
        message: *dropped
        language: python
        rule: { kind: except_clause, regex: '^except(\s+(Base)?Exception(\s+as\s+\w+)?)?:\s*(pass|continue|\.\.\.)$' }
        examples:
          match: ["try:\n  save()\nexcept Exception:\n  pass"]
          skip:
            [
              "try:\n  save()\nexcept FileNotFoundError:\n  pass",
              "try:\n  save()\nexcept Exception:\n  # optional\n  pass",
            ]
      - id: java-empty-catch
        message: The exception is dropped here, with no comment to say why.
        language: java
        rule: { kind: catch_clause, has: { field: body, regex: *empty }, not: { regex: '\b(ignored?|expected|_)\)' } }
        examples:
          match: ["try { save(); } catch (IOException e) {}"]
          skip:
            ["try { save(); } catch (IOException ignored) {}", "try { save(); } catch (IOException e) { report(e); }"]
      - id: go-error-becomes-nil
        message: The function has an error in hand and returns none.
        language: go
        rule:
          kind: if_statement
          all:
            - has: { field: condition, regex: ^err != nil$ }
            - has: { field: consequence, regex: '^\{\s*(return (nil, )?nil\s*)?\}$' }
          inside:
            stopBy: &go-function { any: [kind: function_declaration, kind: method_declaration, kind: func_literal] }
            has: { field: result, regex: \berror\)?$ }
        examples:
          match: ["func f() error { if err != nil { return nil }; return g() }"]
          skip:
            [
              "func f() error { if err != nil { return err }; return nil }",
              "func f() *User { if err != nil { return nil }; return u }",
            ]
      - id: return-in-finally
        message: Returning from finally discards any exception in flight.
        language: [javascript, typescript, python, java]
        rule: { kind: return_statement, inside: { inside: { kind: finally_clause } } }
        examples:
          match: ["function f() { try { save() } finally { return true } }"]
          skip: ["function f() { try { return save() } finally { close() } }"]

  - id: unhandled-failure
    severity: high
    cwe: 252
    description: >-
      A failure that will happen is never looked at: an unchecked error, status or exit code, a promise that nothing
      awaits, or code that carries on after reporting an error.
    rules:
      - id: js-return-without-await
        message: The promise is returned without await, so this catch never sees it fail.
        severity: medium
        language: *js
        rule:
          kind: return_statement
          regex: ^return (fetch|axios\.\w+|fs\.promises\.\w+|Promise\.all)\(
          not: { regex: \.catch\( }
          inside: { inside: { kind: try_statement, field: body, has: { kind: catch_clause } } }
        examples:
          match: ["async function f() { try { return fetch(url) } catch { return cached } }"]
          skip: ["async function f() { try { return await fetch(url) } catch { return cached } }"]
      - id: js-async-executor
        message: An error thrown in an async executor leaves the promise pending for ever.
        severity: medium
        language: *js
        pattern: new Promise($EXECUTOR)
        constraints: { EXECUTOR: { regex: ^async\b, not: { regex: \bcatch\b } } }
        examples:
          match: ["new Promise(async (resolve) => resolve(await load()))"]
          skip: ["new Promise((resolve) => setTimeout(resolve, 10))"]
      - id: py-exception-not-raised
        message: The exception is made but never raised.
        language: python
        rule:
          {
            kind: expression_statement,
            has: { kind: call, has: { field: function, regex: '^([A-Z]\w*)?(Error|Exception)$' } },
          }
        examples: { match: ['ValueError("empty cart")'], skip: ['raise ValueError("empty cart")'] }
      - id: java-exception-not-thrown
        message: The exception is made but never thrown.
        language: java
        rule:
          {
            kind: expression_statement,
            has: { kind: object_creation_expression, has: { field: type, regex: (Exception|Error)$ } },
          }
        examples:
          { match: ['new IllegalStateException("empty");'], skip: ['throw new IllegalStateException("empty");'] }
      - id: go-error-discarded
        message: The error of a call that often fails is discarded.
        severity: medium
        language: go
        rule:
          any:
            - {
                kind: short_var_declaration,
                regex: '^\w+, _ := (os\.(Open|Create|ReadFile)|http\.(Get|Post)|sql\.Open|\w+\.(QueryContext|Begin))\(',
              }
            - { kind: expression_statement, regex: '^(json\.Unmarshal|os\.(WriteFile|Rename)|\w*[tT]x\.Commit)\(' }
        examples:
          match: ["func f() { file, _ := os.Open(name) }", "func f() {\njson.Unmarshal(body, &order)\n}"]
          skip: ["func f() { file, err := os.Open(name) }", "func f() error { return json.Unmarshal(body, &order) }"]
      - id: go-continues-after-error
        message: The handler sends an error and then carries on.
        language: go
        rule:
          kind: if_statement
          has: { field: consequence, regex: '^\{\s*http\.Error\([^\n]*\)\s*\}$' }
          not: { has: { field: alternative, regex: . } }
          precedes: { regex: ^\w, not: { kind: return_statement } }
        examples:
          match: ["func f() {\nif err != nil { http.Error(w, text, 400) }\nsave()\n}"]
          skip: ["func f() {\nif err != nil { http.Error(w, text, 400); return }\nsave()\n}"]

  - id: misreported-error
    severity: low
    cwe: 755
    description: A catch is so wide, or a message or status so wrong or bare, that the real cause is lost.
    rules:
      - id: js-throw-string
        message: A thrown string has no stack trace and no message property.
        language: *js
        rule: { kind: throw_statement, has: { any: [kind: string, kind: template_string] } }
        examples: { match: ["throw 'not found'"], skip: ["throw new Error('not found')"] }
      - id: py-bare-except
        message: A bare except also catches Ctrl-C and exits.
        language: python
        rule:
          {
            kind: except_clause,
            regex: "^except:",
            not: { any: [has: { kind: raise_statement, stopBy: end }, regex: '^except:\s*pass$'] },
          }
        examples:
          match: ["try:\n  save()\nexcept:\n  retry()"]
          skip: ["try:\n  save()\nexcept:\n  undo()\n  raise"]
      - id: java-cause-lost
        message: A new exception replaces the one caught, without keeping it as the cause.
        language: java
        rule:
          kind: catch_clause
          all:
            - has:
                {
                  kind: catch_formal_parameter,
                  regex: '^(final )?(IO|SQL|Runtime)?Exception\b',
                  has: { field: name, pattern: $CAUGHT },
                }
            - has: { field: body, has: { kind: throw_statement }, not: { has: { pattern: $CAUGHT, stopBy: end } } }
        examples:
          match: ['try { save(); } catch (IOException e) { throw new StoreException("failed"); }']
          skip: ['try { save(); } catch (IOException e) { throw new StoreException("failed", e); }']

  - id: partial-failure
    severity: high
    cwe: 460
    description: A failure midway leaves data inconsistent or a lock, transaction or file open, with no rollback or clean-up.

  - id: timeouts-and-retries
    severity: medium
    cwe: 1088
    description: A remote call can hang for ever, or a retry has no bound or pause, or repeats an action that must happen once.
    rules:
      - id: py-request-without-timeout
        message: Requests waits for ever unless it is given a timeout.
        language: python
        rule:
          kind: call
          has: { field: function, regex: ^requests\.(get|post|put|patch|delete|head|request)$ }
          not: { regex: 'timeout\s*=|\*\*' }
        examples:
          { match: [requests.get(url)], skip: ["requests.get(url, timeout=10)", "requests.get(url, **options)"] }
      - id: go-request-without-timeout
        message: The default HTTP client has no timeout.
        language: go
        rule: { kind: call_expression, has: { field: function, regex: ^http\.(Get|Post|PostForm|Head)$ } }
        examples:
          { match: ["func f() { res, err := http.Get(url) }"], skip: ["func f() { res, err := client.Get(url) }"] }

  - id: last-resort
    severity: medium
    cwe: 248
    scope: repository
    description: >-
      A server, worker or command has nothing at its top that reports an unexpected error, so one failure ends it
      silently, leaves a request unanswered or exits with success. Show the entry point, and search for the handler.

  - id: other
    severity: medium
    description: Any other mishandled failure with a concrete outcome. Name it in the title.
