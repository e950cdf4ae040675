# Audits each pull request, and fails it for new findings. Copy it to .github/workflows/.
name: Muster

on:
  pull_request:
  push:
    branches: [main] # These runs make the baseline.

permissions:
  actions: read
  contents: read
  security-events: write

concurrency:
  group: muster-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      RUN: ci-${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # The first parent of a pull request's merge commit is its base.
          persist-credentials: false

      - uses: actions/setup-node@v4
        with:
          node-version: 22

      - name: Install Muster
        env:
          SOURCE: ${{ vars.MUSTER_SOURCE }}
          COMMIT: ${{ vars.MUSTER_COMMIT }}
        run: |
          git clone --quiet "$SOURCE" "$RUNNER_TEMP/muster"
          cd "$RUNNER_TEMP/muster"
          git checkout --quiet "$COMMIT"
          npm link # Installs from the lock file, and builds.
          echo "MUSTER_STORE=$RUNNER_TEMP/store" >> "$GITHUB_ENV"

      - name: Restore the store
        uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/store
          key: muster-store-${{ env.RUN }}
          restore-keys: muster-store-

      - name: Restore the baseline
        if: github.event_name == 'pull_request'
        uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/baseline.json
          key: muster-baseline-${{ github.event.pull_request.base.sha }}
          restore-keys: muster-baseline-

      - name: Audit
        id: audit
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          MUSTER_WEBHOOK: ${{ secrets.MUSTER_WEBHOOK }}
        run: |
          flags=(--id "$RUN" --budget-usd 5 --sarif "$RUNNER_TEMP/muster.sarif" --json)
          trusted=HEAD
          if [ "$GITHUB_EVENT_NAME" = pull_request ]; then
            trusted=HEAD^1 # Or a pull request could dismiss its own findings.
            if [ "$(muster audit . --since HEAD^1 --dry-run --json | node -p 'String(JSON.parse(fs.readFileSync(0)).files)')" = 0 ]; then
              echo 'This pull request changes nothing in scope, so there was nothing to audit.' | tee -a "$GITHUB_STEP_SUMMARY"
              exit 0
            fi
            flags+=(--fail-on high)
            if [ -f "$RUNNER_TEMP/baseline.json" ]; then flags+=(--baseline "$RUNNER_TEMP/baseline.json"); fi
          fi
          if git show "$trusted:muster-dismissals.yaml" > "$RUNNER_TEMP/dismissals.yaml" 2> /dev/null; then
            flags+=(--dismissals "$RUNNER_TEMP/dismissals.yaml")
          fi
          status=0
          muster audit . "${flags[@]}" > "$RUNNER_TEMP/report.json" || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"
          if [ "$status" = 0 ]; then cp "$RUNNER_TEMP/report.json" "$RUNNER_TEMP/baseline.json"; fi
          exit "$status"

      - name: Write the job summary
        if: ${{ !cancelled() && steps.audit.outputs.status }}
        run: |
          # Its exit status repeats the audit's. A summary can have 1 MiB.
          muster report "$RUN" --format md > "$RUNNER_TEMP/report.md" || true
          head -c 1000000 "$RUNNER_TEMP/report.md" >> "$GITHUB_STEP_SUMMARY"
          if [ "$(wc -c < "$RUNNER_TEMP/report.md")" -gt 1000000 ]; then echo "::warning::The summary is cut short."; fi

      # An upload from an incomplete audit would close the alerts that it merely missed.
      - name: Upload to code scanning
        if: ${{ !cancelled() && (steps.audit.outputs.status == '0' || steps.audit.outputs.status == '1') }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/muster.sarif

      - name: Save the baseline
        if: ${{ !cancelled() && github.event_name == 'push' && steps.audit.outputs.status == '0' }}
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/baseline.json
          key: muster-baseline-${{ github.sha }}

      - name: Tidy the store
        if: ${{ !cancelled() && steps.audit.outputs.status }}
        run: |
          # A run that its budget has paused would never be removed.
          muster cancel "$RUN" > /dev/null 2>&1 || true
          muster gc --older-than 7

      # Also after a failure, so that the next job does not pay for this one's calls again.
      - name: Save the store
        if: always()
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/store
          key: muster-store-${{ env.RUN }}
