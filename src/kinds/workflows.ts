// The entry of the workflows' bundle. Each kind's workflow is exported under the kind's name.

export { night } from '../workflows/night.ts';
export { undo } from '../workflows/undo.ts';
export { audit } from './audit/workflow.ts';
export { campaign } from './campaign/workflow/index.ts';
export { migration } from './migration/workflow.ts';
export { question } from './question/workflow.ts';
