import { useState } from 'preact/hooks';

/** Items that a person has picked. They stay picked, under this name, for as long as the browser's tab is open. */
export function useSelection(name: string) {
  const [picked, setPicked] = useState<string[]>(() => JSON.parse(sessionStorage.getItem(name) ?? '[]'));
  function pick(ids: string[]): void {
    sessionStorage.setItem(name, JSON.stringify(ids));
    setPicked(ids);
  }
  const toggle = (id: string) => pick(picked.includes(id) ? picked.filter((other) => other !== id) : [...picked, id]);
  return { picked, toggle, clear: () => pick([]) };
}

export type Selection = ReturnType<typeof useSelection>;
