kind: audit
name: security
description: Security flaws and weaknesses in code, templates, configuration and dependencies.
depth: standard
goal: >-
  Find every security weakness that a careful reviewer would ask to fix. For one that can be exploited, name what the
  attacker controls, where it ends up and what they gain. Report one that cannot be exploited by itself, such as a
  missing cookie flag or dangerous code that nothing calls yet, as low or info, rather than leaving it out. Leave out
  code that only tests run. Also leave out what a checklist would say of nearly any program, unless it is a step in an
  attack that you can show here: the user of a container, pinning in builds, response headers that nothing switches off,
  limits on the size of requests, the format of a field.
exclude: ["*.md", "*.rst", "*.adoc", "*.svg", "*.po", "*.css", "*.scss", "*.less", LICENSE, LICENSE.txt]

checks:
  - id: sql-injection
    severity: critical
    cwe: 89
    description: Outside input becomes part of a SQL, NoSQL, LDAP or XPath query instead of being bound as a value.
    rules:
      - id: sql-concatenation
        message: A value is concatenated into SQL.
        severity: high
        language: [javascript, typescript, java, go]
        exclude:
          &tests [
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
        rule:
          kind: binary_expression
          not: { inside: { kind: binary_expression } }
          all:
            - &sql
              regex: (?is)^(fmt\.Sprintf\(|String\.format\()?\s*[fr]*["'`]+\s*(select\s.*\bfrom\s|insert\s+into\s|update\s.*\bset\s|delete\s+from\s)
            - &joined-value
              regex: (?i:[=<>(,]|\blike|\bby|\blimit)\s*[\\'"%]*["'`]\s*\+\s*[a-z_]
        examples:
          match:
            - db.query("SELECT * FROM users WHERE name = '" + name + "'")
            - sql = "DELETE FROM cart " + "WHERE id = " + req.params.id
          skip:
            - db.query("SELECT * FROM users " + "WHERE id = ?", [id])
            - db.query("SELECT * FROM " + TABLE + " WHERE kind = " + KIND)
      - id: js-sql-template
        message: A value is interpolated into SQL.
        severity: high
        language: &js [javascript, typescript]
        exclude: *tests
        rule:
          kind: template_string
          not: { inside: { kind: call_expression } }
          all: [*sql, regex: '(?i:[=<>'']|\blike|\bby|\blimit|\bin\s*\()\s*%?\$\{[a-z_]']
        examples:
          match: ["db.query(`SELECT * FROM users WHERE id = ${id}`)"]
          skip: ["sql`SELECT * FROM users WHERE id = ${id}`", "db.query(`SELECT * FROM ${table} WHERE id = $1`)"]
      - id: py-sql-formatting
        message: A value is formatted into SQL.
        severity: high
        language: python
        exclude: *tests
        rule:
          all: [*sql]
          any:
            - {
                kind: string,
                has: { kind: interpolation },
                regex: &braced-value '(?i:[=<>'']|\blike|\bby|\blimit)\s*%?\{[a-z0-9}]',
              }
            - { pattern: $SQL.format($$$), has: { field: function, regex: *braced-value } }
            - { pattern: $SQL % $VALUES, regex: &percent-value '(?i:[=<>'']|\blike|\bby)\s*%*%[sv]' }
            - { pattern: $SQL + $VALUE, not: { inside: { kind: binary_operator } }, all: [*joined-value] }
        examples:
          match:
            - db.execute(f"SELECT * FROM users WHERE id = {user_id}")
            - db.execute("SELECT * FROM users WHERE name = '%s'" % name)
            - db.execute("DELETE FROM cart WHERE id = {}".format(cart))
            - db.execute("SELECT * FROM users WHERE id = " + user_id)
          skip:
            - db.execute("SELECT * FROM users WHERE id = %s", [user_id])
            - db.execute(f"SELECT * FROM {table} WHERE id = ?", [user_id])
      - id: go-sql-sprintf
        message: &formatted-sql A value is formatted into SQL.
        severity: high
        language: go
        exclude: *tests
        rule:
          { kind: call_expression, has: { field: function, regex: ^fmt\.Sprintf$ }, all: [*sql, regex: *percent-value] }
        examples:
          match: ['func f() { db.Query(fmt.Sprintf("SELECT * FROM users WHERE name = ''%s''", name)) }']
          skip: ['func f() { db.Query(fmt.Sprintf("SELECT * FROM %s WHERE id = %d", table, id)) }']
      - id: java-sql-format
        message: *formatted-sql
        severity: high
        language: java
        exclude: *tests
        rule:
          any: [pattern: String.format($$$), pattern: $SQL.formatted($$$)]
          all: [*sql, regex: *percent-value]
        examples:
          match: ['sql = String.format("SELECT * FROM users WHERE name = ''%s''", name);']
          skip: ['sql = String.format("SELECT * FROM %s WHERE name = ?", table);']
      - id: js-mongo-where
        message: A MongoDB $where clause is built from values, and runs as JavaScript.
        cwe: 943
        severity: high
        language: *js
        exclude: *tests
        rule: { kind: pair, all: [has: { field: key, regex: '^.?\$where' }, has: { field: value, matches: built }] }
        utils: &js-utils
          built:
            any:
              - { kind: template_string, has: { kind: template_substitution } }
              - { pattern: $_LEFT + $_RIGHT, has: { kind: identifier, stopBy: end } }
          from-request:
            any:
              - &js-request {
                  kind: member_expression,
                  regex: '^(req|request|ctx|ctx\.request)\.(query|params|body|headers|cookies)\b',
                }
              - has: { <<: *js-request, stopBy: end }
        examples:
          match: ["orders.find({ $where: `this.id === ${id}` })"]
          skip: ["orders.find({ $where: 'this.total > 0' })"]

  - id: command-injection
    severity: critical
    cwe: 78
    description: Outside input reaches a shell, or chooses a program or its options.
    rules:
      - id: js-shell-command
        message: &shell A shell command is built from values.
        severity: high
        language: *js
        exclude: *tests
        rule: &call { any: [pattern: $CALLEE($FIRST), pattern: "$CALLEE($FIRST, $$$)"] }
        constraints:
          CALLEE:
            { regex: '^((child_?[pP]rocess|cp|shell|shelljs|require\(.(node:)?child_process.\))\.)?exec(Sync|Async)?$' }
          FIRST: { any: [matches: built, matches: from-request] }
        utils: *js-utils
        examples:
          match: ["exec(`convert ${file}`, done)", "cp.execSync('ping ' + host)"]
          skip: ["execFile('ping', [host])", "execSync('git status')", "pattern.exec(a + b)"]
      - id: py-shell-command
        message: *shell
        severity: high
        language: python
        exclude: *tests
        rule:
          kind: call
          any:
            - has: { field: function, regex: '^(os\.(system|popen)|subprocess\.get(status)?output)$' }
            - has: { field: arguments, has: { kind: keyword_argument, regex: '^shell\s*=\s*True$' } }
          not: { has: { field: arguments, has: { nthChild: 1, matches: literal } } }
          has: { field: arguments, has: { nthChild: 1, not: { kind: keyword_argument } } }
        utils: &py-utils
          literal:
            { any: [kind: string, kind: concatenated_string], not: { has: { kind: interpolation, stopBy: end } } }
          from-request:
            any:
              - &py-request {
                  kind: attribute,
                  regex: '^(self\.)?request\.(args|form|values|json|data|GET|POST|query_params|headers)$',
                }
              - has: { <<: *py-request, stopBy: end }
        examples:
          match: ['os.system("ping " + host)', 'subprocess.run(f"tar xf {name}", shell=True)']
          skip: ['subprocess.run(["ping", host])', 'subprocess.run("ls | wc", shell=True)']
      - id: go-shell-command
        message: *shell
        severity: high
        language: go
        exclude: *tests
        rule:
          kind: call_expression
          regex: '^exec\.Command(Context)?\((\w+,\s*)?"(/bin/)?(ba|z)?sh",\s*"-c",\s*([^"`\s]|.*"\s*\+)'
        examples:
          match: ['func f() { exec.Command("sh", "-c", "ping "+host) }']
          skip: ['func f() { exec.Command("ping", host); exec.Command("sh", "-c", "ls | wc") }']
      - id: java-shell-command
        message: A command line is built from values.
        severity: high
        language: java
        exclude: *tests
        rule:
          any:
            - pattern: Runtime.getRuntime().exec($COMMAND)
            - { pattern: 'new ProcessBuilder($SHELL, "-c", $COMMAND)' }
        constraints: { COMMAND: { not: { any: [kind: string_literal, kind: array_creation_expression] } } }
        examples:
          match: ['Runtime.getRuntime().exec("ping " + host);', 'p = new ProcessBuilder("sh", "-c", line);']
          skip: ['Runtime.getRuntime().exec(new String[] {"ping", host});']
      - id: workflow-script-injection
        message: Text that any outsider can write is expanded into a workflow's script.
        severity: high
        files: [".github/**/*.{yml,yaml}", "action.{yml,yaml}"]
        regex: '^(?![ \t]*(?:- )?(?!run:|script:)[\w-]+:|[ \t]*#).*\$\{\{ *github\.(?:head_ref|event\.(?:(?:issue|pull_request|discussion|comment|review)\.(?:title|body|head\.ref)|head_commit\.message)) *\}\}'
        examples:
          match: ['- run: echo "${{ github.event.issue.title }}"']
          skip: ["TITLE: ${{ github.event.issue.title }}", "- run: echo ${{ github.event.issue.number }}"]

  - id: code-injection
    severity: critical
    cwe: 94
    description: Outside input is evaluated as code, as an expression or as the source of a template.
    rules:
      - id: js-eval
        message: &evaluated A value is evaluated as code.
        severity: high
        language: *js
        exclude: *tests
        rule:
          any:
            - pattern: eval($CODE)
            - pattern: new Function($CODE)
            - pattern: vm.runInNewContext($CODE)
            - pattern: vm.runInNewContext($CODE, $$$)
        constraints: { CODE: { not: { kind: string } } }
        examples: { match: [eval(req.body.total), new Function(source)], skip: ["eval('require')", page.eval(script)] }
      - id: py-eval
        message: *evaluated
        severity: high
        language: python
        exclude: *tests
        rule: *call
        constraints:
          CALLEE: { regex: '^(eval|exec|(flask\.)?render_template_string)$' }
          FIRST: { not: { matches: literal } }
        utils: *py-utils
        examples:
          match: [eval(formula), 'render_template_string(f"Hello {name}")']
          skip: [ast.literal_eval(formula), model.eval(), 'render_template_string("Hello {{ name }}", name=name)']
      - id: java-expression
        message: *evaluated
        cwe: 917
        severity: high
        language: java
        exclude: *tests
        pattern: $ENGINE.$RUN($CODE)
        constraints:
          ENGINE: { regex: (?i)engine|parser }
          RUN: { regex: ^(eval|parseExpression)$ }
          CODE: { not: { kind: string_literal } }
        examples: { match: [parser.parseExpression(input);], skip: ['engine.eval("1 + 1");'] }

  - id: xss
    severity: high
    cwe: 79
    description: >-
      Outside or stored input reaches HTML, a script, a link or an embedded object without escaping that fits the place,
      in code or in a template. Each function or template that prints an attacker's text is a finding. A setting that
      switches escaping off everywhere is another.
    rules:
      - id: js-html-sink
        message: A value is written to the page as HTML.
        severity: medium
        language: *js
        exclude: *tests
        rule:
          any:
            - pattern: $_.innerHTML = $HTML
            - pattern: $_.innerHTML += $HTML
            - pattern: $_.outerHTML = $HTML
            - pattern: $_.insertAdjacentHTML($_WHERE, $HTML)
            - pattern: document.write($HTML)
            - pattern: $_.bypassSecurityTrustHtml($HTML)
            - pattern: { context: "({ __html: $HTML })", selector: pair }
        constraints:
          HTML:
            not:
              any:
                - kind: string
                - kind: number
                - { kind: template_string, not: { has: { kind: template_substitution } } }
                - { kind: binary_expression, not: { has: { kind: identifier, stopBy: end } } }
                - regex: (?i)sanitize\(|purify|escape|\.innerHTML$
        examples:
          match: [box.innerHTML = comment.text, "a = <p dangerouslySetInnerHTML={{ __html: bio }} />"]
          skip: ["box.innerHTML = ''", box.innerHTML = DOMPurify.sanitize(text), box.textContent = text]
      - id: js-reflected-html
        message: Request data is sent back inside a string, which is served as HTML.
        language: *js
        exclude: *tests
        pattern: res.send($BODY)
        constraints: { BODY: { all: [matches: built, matches: from-request] } }
        utils: *js-utils
        examples: { match: ["res.send(`<h1>${req.query.name}</h1>`)"], skip: ["res.send({ name: req.query.name })"] }
      - id: py-marked-safe
        message: A formatted string is marked as safe HTML.
        severity: medium
        language: python
        exclude: *tests
        pattern: $MARK($HTML)
        constraints:
          MARK: { regex: ^(mark_safe|Markup)$ }
          HTML:
            any: [has: { kind: interpolation }, kind: binary_operator, pattern: $_.format($$$)]
            not: { regex: escape\( }
        examples: { match: ['mark_safe(f"<b>{name}</b>")'], skip: ['mark_safe("<br>")', 'Markup("<b>%s</b>") % name'] }
      - id: go-trusted-html
        message: A value is marked as safe for a template.
        severity: medium
        language: go
        exclude: *tests
        rule: { kind: call_expression, regex: '^template\.(HTML|JS|HTMLAttr)\(([^"`]|.*"\s*\+)' }
        examples:
          { match: ["func f() { show(template.HTML(bio)) }"], skip: ['func f() { show(template.HTML("<br>")) }'] }
      - id: java-reflected-html
        message: A request parameter is written to the response.
        language: java
        exclude: *tests
        pattern: $_.getWriter().$_WRITE($BODY)
        constraints:
          { BODY: { regex: &java-request '\.get(Parameter|Header|QueryString)\(', not: { regex: (?i)escape|encode } } }
        examples:
          match: ['response.getWriter().print("Hi " + request.getParameter("name"));']
          skip: ['response.getWriter().print(Encode.forHtml(request.getParameter("name")));']
      - id: template-unescaped
        message: A template prints a value without escaping it.
        severity: medium
        files:
          ["*.{html,htm,ejs,erb,hbs,handlebars,mustache,njk,j2,jinja,jinja2,twig,vue,svelte,jsp,cshtml}", "*.blade.php"]
        exclude: *tests
        regex: '\| *(?:safe|raw)\b[^{}\n]{0,80}\}\}(?<=<[a-z]+[\s>][\s\S]{0,2000})(?<!json.{0,20})|\{\{\{ *(?!body\b)[\w.]+ *\}\}\}|<%-(?! *(?:include|body|if|end|else)\b)|\{% *autoescape (?:false|off)(?=[\s\S]{0,2000}</)|\bv-html=|\{@html |\bth:utext="\$|\{!! |@Html\.Raw\(|\.html_safe\b|<%= *request\.getParameter'
        examples:
          match: ["<p>{{ bio|safe }}", "{{{ bio }}}", "<%- bio %>", '<p v-html="bio">', '<p th:utext="${bio}">']
          skip: ["<p>{{ bio }}", "Plain text: {{ bio|safe }}", "<%= bio %>", "<%- include('header') %>", "{{{ body }}}"]
      - id: autoescape-off
        message: Escaping is switched off for every template.
        severity: medium
        files: &code ["*.{js,jsx,cjs,mjs,ts,tsx,py,go,java,kt,rb,php,cs}"]
        exclude: *tests
        regex: '\bautoescape["'']? *[:=] *[fF]alse(?<!(?:\s|^)(?://|#).{0,200})'
        examples:
          {
            match: ["setDefaults({ autoescape: false })"],
            skip: [Environment(autoescape=True), "// autoescape: false"],
          }

  - id: path-traversal
    severity: high
    cwe: 22
    description: Outside input, an upload's name or an archive entry chooses a file path that is not confined to its folder.
    rules:
      - id: js-request-path
        message: &request-path Request data chooses a file path.
        language: *js
        exclude: *tests
        rule: { <<: *call, not: { regex: '\broot\b|basename\(' } }
        constraints:
          CALLEE:
            {
              regex: '(^|\.)((read|write|append|send)File(Sync)?|create(Read|Write)Stream|unlink(Sync)?)$|^res\.download$',
            }
          FIRST: { matches: from-request }
        utils: *js-utils
        examples:
          match: ["res.sendFile(path.join(dir, req.params.name))"]
          skip: ["res.sendFile(req.params.name, { root: dir })", "fs.writeFile(log, req.body.text)"]
      - id: py-request-path
        message: *request-path
        language: python
        exclude: *tests
        rule: *call
        constraints:
          CALLEE: { regex: '^(open|(flask\.)?send_file|os\.(remove|path\.join))$' }
          FIRST: { matches: from-request, not: { regex: secure_filename|basename } }
        utils: *py-utils
        examples:
          match: ['send_file("files/" + request.args["name"])']
          skip: ['send_from_directory("files", request.args["name"])']
      - id: go-request-path
        message: *request-path
        language: go
        exclude: *tests
        rule:
          kind: call_expression
          all:
            - has:
                {
                  field: function,
                  regex: '^(os\.(Open|ReadFile|Create|Remove)|ioutil\.ReadFile|filepath\.Join|http\.ServeFile)$',
                }
            - has:
                { field: arguments, regex: &go-request '\.(FormValue|PathValue|Query\(\)\.Get)\(|\bc\.(Query|Param)\(' }
          not: { regex: \.Base\( }
        examples:
          match: ['func f() { os.ReadFile(dir + r.FormValue("name")) }']
          skip: ['func f() { os.ReadFile(filepath.Base(r.FormValue("name"))) }']
      - id: java-request-path
        message: Request data, an upload's name or an archive entry chooses a file path.
        language: java
        exclude: *tests
        rule:
          any:
            [
              pattern: new File($$$),
              pattern: new FileInputStream($$$),
              pattern: Paths.get($$$),
              pattern: $_.resolve($$$),
            ]
          regex: \.get(Parameter|OriginalFilename)\(|\b(e|\w*[eE]ntry)\.getName\(
        examples: { match: ["f = new File(folder, entry.getName());"], skip: ['f = new File(folder, "index");'] }

  - id: request-forgery
    severity: high
    cwe: 918
    description: Outside input chooses the host that the server calls, or the site that a user is redirected to.
    rules:
      - id: js-request-url
        message: &request-url Request data chooses where a request or a redirect goes.
        severity: medium
        language: *js
        exclude: *tests
        rule: *call
        constraints:
          CALLEE:
            {
              regex: '^(fetch|got|axios|(axios|got|https?|needle|request|superagent)\.(get|post|request)|(res|ctx|reply)\.redirect)$',
            }
          FIRST:
            {
              matches: from-request,
              not: { regex: &fixed-host '^f?["''`](/\w|https?://[\w.-]+/)|^\{|^(reverse|url_for)\(' },
            }
        utils: *js-utils
        examples:
          match: [fetch(req.body.url), res.redirect(req.query.next)]
          skip: ["fetch(`https://api.example.com/items/${req.params.id}`)", "res.redirect('/items/' + req.params.id)"]
      - id: py-request-url
        message: *request-url
        severity: medium
        language: python
        exclude: *tests
        rule: *call
        constraints:
          CALLEE:
            { regex: '^((requests|httpx)\.(get|post|head)|(urllib\.request\.)?urlopen|redirect|HttpResponseRedirect)$' }
          FIRST: { matches: from-request, not: { regex: *fixed-host } }
        utils: *py-utils
        examples: { match: ['requests.get(request.args["url"])'], skip: ["requests.get(API, params=request.args)"] }
      - id: go-request-url
        message: *request-url
        severity: medium
        language: go
        exclude: *tests
        rule:
          kind: call_expression
          all:
            [
              has: { field: function, regex: ^http\.(Get|Head|Redirect)$ },
              has: { field: arguments, regex: *go-request },
            ]
        examples: { match: ['func f() { http.Get(r.FormValue("url")) }'], skip: ["func f() { http.Get(statusURL) }"] }
      - id: java-request-url
        message: *request-url
        severity: medium
        language: java
        exclude: *tests
        rule: { any: [pattern: new URL($URL), pattern: URI.create($URL), pattern: $_.sendRedirect($URL)] }
        constraints: { URL: { regex: *java-request, not: { regex: *fixed-host } } }
        examples:
          match: ['response.sendRedirect(request.getParameter("next"));']
          skip: ['response.sendRedirect("/item?id=" + request.getParameter("id"));']

  - id: unsafe-deserialization
    severity: high
    cwe: 502
    description: Outside data goes to a parser that can build any object or resolve XML entities, or is merged into a prototype.
    rules:
      - id: js-unsafe-parser
        message: &unsafe-parser This parser can run code or read files if its input is hostile.
        language: *js
        exclude: *tests
        rule: { any: [pattern: $_.unserialize($$$), pattern: { context: "({ noent: true })", selector: pair }] }
        examples: { match: ["xml.parseXml(text, { noent: true })"], skip: [xml.parseXml(text)] }
      - id: py-unsafe-parser
        message: *unsafe-parser
        language: python
        exclude: *tests
        rule:
          kind: call
          has:
            {
              field: function,
              regex: '^((c?[pP]ickle|dill|marshal)\.loads?|jsonpickle\.decode|yaml\.(unsafe_)?load(_all)?)$',
            }
          not: { regex: (Safe|Base)Loader }
        examples: { match: [pickle.loads(cookie), yaml.load(text)], skip: ["yaml.load(text, Loader=yaml.SafeLoader)"] }
      - id: java-unsafe-parser
        message: *unsafe-parser
        language: java
        exclude: *tests
        rule:
          any:
            - pattern: new ObjectInputStream($$$)
            - pattern: new XMLDecoder($$$)
            - pattern: $_.fromXML($$$)
            - pattern: $_.enableDefaultTyping($$$)
        examples: { match: ["in = new ObjectInputStream(body);"], skip: ["in = new DataInputStream(body);"] }
      - id: java-xml-entities
        message: An XML parser is made with external entities left on.
        cwe: 611
        severity: medium
        language: java
        exclude: *tests
        rule:
          pattern: $FACTORY.newInstance()
          inside: { kind: method_declaration, stopBy: end, not: { regex: set(Feature|Property|Attribute) } }
        constraints: { FACTORY: { regex: (DocumentBuilder|SAXParser|XMLInput)Factory$ } }
        examples:
          match: ["class A { void f() { var xml = SAXParserFactory.newInstance(); } }"]
          skip: ["class A { void f() { var xml = SAXParserFactory.newInstance(); xml.setFeature(NO_DOCTYPE, true); } }"]

  - id: access-control
    severity: high
    cwe: 862
    description: >-
      A caller can read or change what is not theirs: a route or a service that needs a login (CWE-306) or a role (862)
      and checks none, a record fetched by id with no owner check (639), a role, price or other field taken from the
      request (915), or a check that only the client makes (602).

  - id: authentication
    severity: high
    cwe: 287
    description: >-
      A login, session, token or password reset can be bypassed, forged (CWE-347), guessed, fixed (384) or replayed; a
      session outlives logout (613); a password can be changed without the old one (620), or is stored in clear (256) or
      without a slow, salted hash (916); answers tell which accounts exist (204); or the program has no rule for
      passwords (521, one finding).
    rules:
      - id: token-not-verified
        message: A token is accepted without its signature being checked.
        cwe: 347
        files: *code
        exclude: *tests
        regex: '\bverify_signature["'']: *False|\balgorithms["'']? *[:=] *\[[^\]\n]{0,80}["'']none["'']|\.parseClaimsJwt\(|\bUnsafeAllowNoneSignatureType\b'
        examples:
          match:
            ['jwt.decode(token, options={"verify_signature": False})', "verify(token, key, { algorithms: ['none'] })"]
          skip: ['jwt.decode(token, key, algorithms=["HS256"])']

  - id: hardcoded-secret
    severity: high
    cwe: 798
    description: >-
      A password, key or token is in the repository, used or not, is the fallback when a setting is missing, or
      belongs to an account that is seeded. A MASKED_ placeholder stands for such a literal: judge it by its name,
      length and use.
    rules:
      - id: secret
        secrets: true
        exclude: *tests
        examples: { match: ['dbPassword = "tr0ub4dor"'], skip: [dbPassword = process.env.DB_PASSWORD] }
      - id: token-in-test
        secrets: tokens
        severity: low
        files: *tests
        examples: { match: [use(npm_000000000000000000000000000000000000)], skip: ['password = "tr0ub4dor"'] }

  - id: weak-cryptography
    severity: medium
    cwe: 327
    description: >-
      Something that must be secret, unique or unguessable relies on a broken hash or cipher, a fixed IV or salt,
      predictable randomness (CWE-330), or TLS without certificate checks (295). A checksum or cache key needs none.
    rules:
      - id: tls-not-verified
        message: TLS certificates are not checked.
        cwe: 295
        files: *code
        exclude: *tests
        regex: '(?:\brejectUnauthorized: *false|\bNODE_TLS_REJECT_UNAUTHORIZED\W{1,8}0|\bInsecureSkipVerify(?::| =) *true|[(, ]verify=False\b|\b_create_unverified_context\(|\bNoopHostnameVerifier(?:\.INSTANCE|\())(?<!(?:\s|^)(?://|#).{0,200})'
        examples:
          match:
            [
              "requests.get(url, verify=False)",
              "&tls.Config{InsecureSkipVerify: true}",
              "{ rejectUnauthorized: false }",
            ]
          skip: ["&tls.Config{InsecureSkipVerify: options.Insecure}", "# never pass verify=False"]
      - id: weak-cipher
        message: This cipher or mode is broken.
        files: *code
        exclude: *tests
        regex: '\bCipher\.getInstance\("(?:(?:DES|RC[24]|Blowfish)[^"]*|AES|AES/ECB[^"]*)"|\bcrypto\.createCipher\(|\bcreateCipheriv\(["''](?:des|rc4|[\w-]*ecb)|\b(?:des|rc4)\.NewCipher\(|\bMODE_ECB\b|\bmodes\.ECB\('
        examples:
          match: ['Cipher.getInstance("AES")', "AES.new(key, AES.MODE_ECB)", des.NewCipher(key)]
          skip: ['Cipher.getInstance("AES/GCM/NoPadding")', 'Cipher.getInstance("RSA/ECB/OAEPPadding")']
      - id: fast-password-hash
        message: A password goes through a fast hash.
        cwe: 916
        files: *code
        exclude: *tests
        regex: '\b(?:md5|sha1|sha256)(?:Hex|\.Sum(?:256)?|["'']\)\.update)?\([^\n,;]{0,40}passw(?:or)?d'
        flags: i
        examples:
          match: ["createHash('md5').update(password)", hashlib.sha1(password.encode()), "md5.Sum([]byte(password))"]
          skip: [hashlib.md5(file_bytes)]
      - id: guessable-secret
        message: A secret comes from a predictable random generator.
        cwe: 338
        files: *code
        exclude: *tests
        regex: '(?:[tT]oken|[sS]ecret|[pP]assword|[nN]once|\botp|[sS]alt|[sS]ession_?[iI]d|[rR]eset_?[cC]ode) *:?= *[^\n;]{0,80}(?:\bMath\.random\(|\brandom\.(?:random|randint|choices?|getrandbits)\(|\bnew Random\(|\brand\.Int(?:n|31|63)\()'
        examples:
          match: ["const resetToken = Math.random().toString(36)", "otp = random.randint(0, 999999)"]
          skip: ["const delay = Math.random() * 100", token = secrets.token_hex()]

  - id: data-exposure
    severity: medium
    cwe: 200
    description: >-
      Credentials, personal data or internals reach a response or a template (CWE-200), an error page (209), a log
      (532), a URL or the browser's storage that should not hold them; are stored in clear (312); or travel without TLS
      (319), to a user, a database or another service.

  - id: denial-of-service
    severity: medium
    cwe: 400
    description: >-
      A cheap request can exhaust or crash the service, through a backtracking pattern or an unbounded read, upload,
      loop or allocation.

  - id: misconfiguration
    severity: medium
    cwe: 16
    description: >-
      A setting that ships weakens the system: a debugger (CWE-489), a debug mode whose error pages show internals
      (215), CORS open to any site (942), a protection that is switched off or left out, such as a form's CSRF token
      (352), a cookie without Secure (614), a cookie without HttpOnly (1004), any host allowed, a privileged container,
      a public bucket or port.
    rules:
      - id: protection-off
        message: Debug mode is on, or a protection of the web framework is off.
        files: *code
        exclude: *tests
        regex: '(?:\.run\([^\n)]{0,80}\bdebug=True|^DEBUG = True|\.csrf\((?:\)\.|\w+ -> \w+\.|\w+::)disable|\bWTF_CSRF_ENABLED\W{1,6}False|\bhttpOnly: *false)(?<!(?:\s|^)(?://|#).{0,200})'
        examples:
          match: [app.run(debug=True), http.csrf().disable(), "http.csrf(csrf -> csrf.disable())"]
          skip: [app.run(debug=settings.debug), "cookie: { httpOnly: true }"]
      - id: py-cookie-flags
        message: &cookie A cookie is set without Secure, or without HttpOnly.
        severity: low
        cwe: 614
        language: python
        exclude: *tests
        rule: { pattern: $_.set_cookie($$$), not: &flagged { all: [regex: (?i)secure, regex: (?i)httponly] } }
        examples:
          match: ['response.set_cookie("cart", cart, httponly=True)']
          skip: ['response.set_cookie("cart", cart, secure=True, httponly=True)']
      - id: js-cookie-flags
        message: *cookie
        severity: low
        cwe: 614
        language: *js
        exclude: *tests
        rule:
          any: [{ pattern: "res.cookie($_NAME, $_VALUE)" }, { pattern: "res.cookie($_NAME, $_VALUE, { $$$ })" }]
          not: *flagged
        examples:
          match: ["res.cookie('cart', cart)", "res.cookie('cart', cart, { httpOnly: true })"]
          skip: ["res.cookie('cart', cart, options)", "res.cookie('cart', cart, { httpOnly: true, secure: true })"]
      - id: privileged-container
        message: A container gets control of its host.
        cwe: 250
        files: ["*.{yml,yaml}"]
        exclude: *tests
        regex: '^[ \t]*(?:privileged: true|hostPID: true|- ["'']?/var/run/docker\.sock:)'
        examples: { match: ["privileged: true"], skip: ["privileged: false"] }

  - id: vulnerable-dependency
    severity: medium
    cwe: 1395
    description: >-
      A list of dependencies or a copied library has a version with a published flaw that you can name. One finding for
      each list or library, for the worst; an image counts with the list that it installs. Say that it is from memory,
      and cite no advisory that you are unsure of.

  - id: missing-defence
    severity: medium
    cwe: 693
    scope: repository
    description: >-
      The application lacks a defence that it needs: a limit on logging in (CWE-307) or on another request whose abuse
      would hurt (770), any CSRF protection at all for cookie sessions (352), or authentication in front of its
      administration. Anchor each at the entry point that needs it, or, if all do, where the application is set up.

  - id: other
    severity: medium
    description: >-
      Any other weakness that does harm, such as abusable business logic, a value that is not validated and so breaks a
      rule of the program (CWE-20), a race (362), an unrestricted upload (434), header or log injection, or memory
      corruption. Name it in the title.
