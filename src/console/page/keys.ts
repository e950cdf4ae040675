import { useLayoutEffect, useRef } from 'preact/hooks';

/** Single keys, by `KeyboardEvent.key`. They do nothing while a person types. */
export function useKeys(keys: Record<string, () => void>): void {
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent): void {
      const act = keys[event.key];
      if (!act || !isShortcut(event)) return;
      event.preventDefault();
      act();
    }
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  });
}

/** For a key after which a person types. If it comes too early it is pressed again later, and what follows it is no shortcut. */
export function useHeldKey(key: string, isReady: boolean): void {
  const isHeld = useRef(false);
  useLayoutEffect(() => {
    function hold(event: KeyboardEvent): void {
      isHeld.current ||= event.key === key && isShortcut(event);
      if (isHeld.current) event.stopPropagation();
    }
    if (!isReady) addEventListener('keydown', hold, { capture: true });
    else if (isHeld.current) dispatchEvent(new KeyboardEvent('keydown', { key }));
    return () => removeEventListener('keydown', hold, { capture: true });
  }, [isReady]);
}

export function leaveFieldOnEscape({ key, target }: KeyboardEvent): void {
  const isDone =
    key === 'Escape' || (key === 'Enter' && target instanceof HTMLInputElement && target.type === 'search');
  if (isDone && target instanceof HTMLElement) target.blur();
}

function isShortcut({ target, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  const isTyping = target instanceof Element && target.matches('input:not([type=checkbox]), textarea, select');
  return !(isTyping || ctrlKey || metaKey || altKey);
}
