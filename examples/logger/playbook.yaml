kind: migration
name: new-logger
goal: Replace oldLog(message) from old-log.js with logger.info(message) from logger.js.
files: ["src/**/*.js"]
select: "from './old-log.js'"
rewrites:
  - pattern: oldLog($$$ARGS)
    fix: logger.info($$$ARGS)
  - pattern: import { oldLog } from './old-log.js'
    fix: import { logger } from './logger.js';
done:
  absent: [oldLog]
test: for file in {files}; do node --check "$file" || exit; done
finish:
  run: rm src/old-log.js
baseline: node --test --test-reporter=tap
finalTest: node --test --test-reporter=tap
inventory: { format: tap }
