// The entry of the workflows' bundle. Each kind's workflow is exported under the kind's name.

export { undo } from '../workflows/undo.ts';
export { audit } from './audit/workflow.ts';
export { migration } from './migration/workflow.ts';
export { question } from './question/workflow.ts';
