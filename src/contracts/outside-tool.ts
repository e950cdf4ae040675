import type { ToolSpec } from './model.ts';
import type { Ref } from './snapshot.ts';

/** A tool from outside Muster, as it was described at launch. */
export interface OutsideTool extends ToolSpec {
  /** An action happens only through the gate. */
  kind: 'read' | 'action';
  /** The roles that hold a read tool. */
  roles: string[];
  from: { module: Ref } | { mcpServer: string; name: string } | { worker: true };
}
