# yaml-language-server: $schema=../playbooks/schema.json
kind: migration
name: new-logger
goal: Replace oldLog(message) with logger.info(message).
files: ["src/**/*.js"]
select: 'oldLog\('
# Optional. What a rule can do, no model is paid for.
rewrites:
  - pattern: oldLog($$$ARGS)
    fix: logger.info($$$ARGS)
done:
  absent: [oldLog]
# {files} stands for all of a unit's files, and node checks only one at a time.
test: for file in {files}; do node --check "$file" || exit; done
# setup: npm ci
# baseline: npm test
# finalTest: npm test
