kind: audit
name: bugs
description: Code that does not do what its author meant.
depth: standard
goal: >-
  Find code that gives a wrong result, crashes, hangs or loses data. For each, name the input or the order of events
  that shows it. A defect that today's callers happen to avoid is low or info, and is still reported. Leave out style.
exclude: ["*.md", "*.rst", "*.adoc", "*.svg", "*.po", "*.css", "*.scss", "*.less", LICENSE, LICENSE.txt]

checks:
  - id: wrong-logic
    severity: high
    cwe: 670
    description: A condition, operator or variable is not the one meant, a case is missed, or a result is thrown away.
    rules:
      - id: same-operands
        message: Both sides of this operator are the same.
        severity: medium
        language: [javascript, typescript, java, go]
        rule:
          kind: binary_expression
          all:
            - has: { field: left, pattern: $SIDE, regex: '^[a-zA-Z_][\w.]*$' }
            - has: { field: operator, regex: '^(&&|\|\||<|>|<=|>=|-)$' }
            - has: { field: right, pattern: $SIDE }
        examples: { match: [ok = a.size < a.size, ok = ready && ready], skip: [ok = a.size < b.size, isNan = x !== x] }
      - id: js-nan-comparison
        message: Nothing equals NaN; use Number.isNaN.
        language: &js [javascript, typescript]
        rule: { any: [pattern: $_ === NaN, pattern: $_ !== NaN, pattern: $_ == NaN, pattern: $_ != NaN] }
        examples: { match: [if (total === NaN) stop()], skip: [if (Number.isNaN(total)) stop()] }
      - id: js-assignment-in-condition
        message: This condition assigns a constant; a comparison was probably meant.
        language: *js
        rule:
          kind: assignment_expression
          has: { field: right, any: [kind: string, kind: number, kind: "true", kind: "false", kind: "null"] }
          inside: { kind: parenthesized_expression, inside: { kind: if_statement, field: condition } }
        examples: { match: ["if (role = 'admin') allow()"], skip: ["if (found = pattern.exec(text)) use(found)"] }
      - id: js-index-as-condition
        message: indexOf gives -1, which is true, when nothing is found, and 0, which is false, for the first item.
        severity: medium
        language: *js
        rule:
          pattern: $_.indexOf($$$)
          inside: { kind: parenthesized_expression, inside: { kind: if_statement, field: condition } }
        examples: { match: [if (ids.indexOf(id)) allow()], skip: [if (ids.indexOf(id) >= 0) allow()] }
      - id: result-discarded
        message: Strings do not change in place, so this call has no effect.
        severity: medium
        language: [javascript, typescript, python, java]
        rule:
          kind: expression_statement
          regex: '^[\w.]+\.(trim|toLowerCase|toUpperCase|strip|lower|upper)\(\);?$'
        examples: { match: [name.trim();], skip: [name = name.trim();] }
      - id: py-identity-of-literal
        message: '"is" compares identity, which equal numbers and strings need not share.'
        severity: medium
        language: python
        rule: { any: [pattern: $_ is $VALUE, pattern: $_ is not $VALUE] }
        constraints: { VALUE: { any: [kind: string, kind: integer, kind: float, kind: list] } }
        examples: { match: ['done = status is "paid"'], skip: [done = status is None] }
      - id: py-always-true
        message: This condition is always true.
        language: python
        rule:
          any:
            - { kind: assert_statement, has: { kind: tuple, nthChild: 1 } }
            - pattern: $_ == $_VALUE or $OTHER
              inside: { kind: if_statement, field: condition }
        constraints: { OTHER: { kind: string } }
        examples:
          match: ['assert (total > 0, "empty")', 'if role == "admin" or "owner": allow()']
          skip: ['assert total > 0, "empty"', 'if role == "admin" or owner: allow()']
      - id: java-string-identity
        message: == compares references; use equals for strings.
        language: java
        rule: { any: [pattern: $_ == $TEXT, pattern: $_ != $TEXT] }
        constraints: { TEXT: { kind: string_literal } }
        examples: { match: ['ok = status == "paid";'], skip: ['ok = "paid".equals(status);', ok = status == null;] }

  - id: boundary
    severity: medium
    cwe: 193
    description: An index, range or page is off by one, or empty, zero, negative or very large input is mishandled.
    rules:
      - id: loop-past-end
        message: The last round of this loop reads one past the end.
        language: [javascript, typescript, java]
        rule:
          kind: for_statement
          all:
            - has: { field: condition, any: [pattern: $I <= $LIST.length, has: { pattern: $I <= $LIST.length }] }
            - has: { field: body, has: { pattern: "$LIST[$I]", stopBy: end } }
        examples:
          match: ["for (i = 0; i <= items.length; i++) { use(items[i]); }"]
          skip: ["for (i = 1; i <= items.length; i++) { use(items[i - 1]); }"]

  - id: missing-value
    severity: medium
    cwe: 476
    description: A value that can really be null, undefined, None or nil is used as if it were there, or 0 or "" is taken for absent.
    rules:
      - id: go-defer-before-check
        message: The value is nil when the call fails, and this defer comes before the check.
        language: go
        rule:
          kind: defer_statement
          regex: \.Close\(\)$
          follows: { kind: short_var_declaration, regex: '^\w+, err :=' }
          precedes: { kind: if_statement, regex: ^if err != nil }
        examples:
          match: ["func f() {\nres, err := get()\ndefer res.Body.Close()\nif err != nil { return }\n}"]
          skip: ["func f() {\nres, err := get()\nif err != nil { return }\ndefer res.Body.Close()\n}"]

  - id: concurrency
    severity: high
    cwe: 362
    description: A missing await, a check and an update that others can come between, shared state without its lock, or a deadlock.
    rules:
      - id: js-async-callback
        message: This method does not wait for an async callback.
        severity: medium
        language: *js
        pattern: $_.$METHOD($CALLBACK)
        constraints:
          METHOD: { regex: ^(forEach|filter|some|every|find|sort)$ }
          CALLBACK: { regex: ^async\b }
        examples:
          match: ["orders.forEach(async (order) => { await ship(order) })"]
          skip: ["await Promise.all(orders.map(async (order) => ship(order)))"]
      - id: py-blocking-in-async
        message: This call blocks the event loop.
        severity: medium
        language: python
        rule:
          kind: call
          has: { field: function, regex: '^(time\.sleep|requests\.(get|post|put|delete))$' }
          inside:
            { kind: function_definition, regex: ^async, stopBy: { any: [kind: function_definition, kind: lambda] } }
        examples:
          match: ["async def poll():\n  time.sleep(1)"]
          skip: ["async def poll():\n  def wait():\n    time.sleep(1)"]
      - id: go-add-in-goroutine
        message: Wait can return before this goroutine has called Add.
        language: go
        rule: { kind: go_statement, regex: '^go func\([^)]*\) \{\s*\w*(wg|WG|[gG]roup)\.Add\(' }
        examples:
          match: ["func f() { go func() { wg.Add(1); work() }() }"]
          skip: ["func f() { wg.Add(1); go func() { work() }() }"]
      - id: java-shared-formatter
        message: SimpleDateFormat is not safe to share between threads.
        severity: medium
        language: java
        rule:
          kind: field_declaration
          all: [has: { kind: modifiers, regex: \bstatic\b }, has: { field: type, regex: ^(Simple)?DateFormat$ }]
        examples:
          match: ["class A { static final SimpleDateFormat DAY = make(); }"]
          skip: ["class A { static final DateTimeFormatter DAY = make(); }"]

  - id: shared-state
    severity: medium
    cwe: 664
    description: Data is changed while it is iterated or while others hold it, or a cache or copy goes stale.
    rules:
      - id: py-mutable-default
        message: This default is made once and changed by the function, so calls affect each other.
        language: python
        rule:
          any: [kind: default_parameter, kind: typed_default_parameter]
          all:
            - has: { field: value, any: [kind: list, kind: dictionary, kind: set] }
            - has: { field: name, pattern: $NAME, not: { regex: cache|memo } }
            - inside:
                kind: function_definition
                stopBy: { kind: function_definition }
                has:
                  stopBy: end
                  any:
                    - pattern: $NAME.append($$$)
                    - pattern: $NAME.extend($$$)
                    - pattern: $NAME.update($$$)
                    - pattern: $NAME.add($$$)
                    - pattern: $NAME[$_KEY] = $_VALUE
        examples:
          match: ["def add(item, cart=[]):\n  cart.append(item)"]
          skip: ["def total(cart=[]):\n  return sum(cart)"]

  - id: resource-leak
    severity: medium
    cwe: 772
    description: A file, connection, lock, timer or goroutine is not released on some path, or a collection grows without end.

  - id: data-handling
    severity: medium
    cwe: 682
    description: Units, time zones, encodings or types are mixed up, money is rounded wrongly, or a number overflows.
    rules:
      - id: java-inexact-decimal
        message: The double is already inexact; pass the number as a string.
        language: java
        pattern: new BigDecimal($NUMBER)
        constraints: { NUMBER: { kind: decimal_floating_point_literal, not: { regex: '\.[05]0*$' } } }
        examples: { match: [rate = new BigDecimal(0.1);], skip: ['rate = new BigDecimal("0.1");'] }
      - id: go-time-layout
        message: Go writes a layout as 2006-01-02; this one has letters or its day before its month.
        language: go
        rule: { kind: call_expression, regex: '^([\w.()]+\.Format|time\.Parse)\("((?i:yyyy)|2006-02-01)' }
        examples:
          {
            match: ['func f() { show(now.Format("YYYY-MM-DD")) }'],
            skip: ['func f() { show(now.Format("2006-01-02")) }'],
          }

  - id: broken-contract
    severity: high
    cwe: 573
    description: >-
      Two parts disagree: a caller and its function, a template and its data, a query and its schema, or code and its
      configuration. Quote both.

  - id: other
    severity: medium
    description: Any other defect with a concrete wrong outcome. Name it in the title.
