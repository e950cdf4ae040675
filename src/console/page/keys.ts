import { useLayoutEffect } from 'preact/hooks';

/** Single keys, by `KeyboardEvent.key`. They do nothing while a person types. */
export function useKeys(keys: Record<string, () => void>): void {
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent): void {
      const act = keys[event.key];
      const isTyping =
        event.target instanceof Element && event.target.matches('input:not([type=checkbox]), textarea, select');
      if (!act || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      act();
    }
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  });
}
