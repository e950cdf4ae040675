import { type ComponentChildren, options, render } from 'preact';
import { printableLines } from '../../reports/text.ts';
import { App } from './app.tsx';
import { leaveFieldOnEscape } from './keys.ts';

// Preact never parses text as markup. This also shows what could hide or reorder text, in one place for all views.
options.vnode = ({ props }) => {
  if (props.children !== undefined) props.children = visible(props.children);
};

function visible(children: ComponentChildren): ComponentChildren {
  if (Array.isArray(children)) return children.map(visible);
  return typeof children === 'string' ? printableLines(children).join('\n') : children;
}

addEventListener('keydown', leaveFieldOnEscape);
render(<App />, document.body);
