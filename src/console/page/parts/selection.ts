import { useState } from 'preact/hooks';

/** Items that a person has picked, which stay picked as lists turn and change. */
export function useSelection() {
  const [picked, setPicked] = useState<string[]>([]);
  const toggle = (id: string) =>
    setPicked((ids) => (ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]));
  return { picked, toggle, clear: () => setPicked([]) };
}

export type Selection = ReturnType<typeof useSelection>;
