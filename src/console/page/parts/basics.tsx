import { type ComponentChildren, Fragment } from 'preact';
import { formatDuration, printable } from '../../../reports/text.ts';
import { webAddressOf } from '../../../reports/wording.ts';
import type { Loaded } from '../server.ts';

/** Coloured by its word, or by `tone`. */
export function Badge({ word, tone = word }: { word: string; tone?: string }) {
  return <span class={`badge is-${tone}`}>{word.replaceAll('_', ' ')}</span>;
}

/** Sets what stands in backticks as code. Nothing else in the text has a meaning. */
export function Prose({ text }: { text: string }) {
  const pieces = text.split(/`([^`\n]+)`/);
  return <span class="prose">{pieces.map((piece, index) => (index % 2 === 1 ? <code>{piece}</code> : piece))}</span>;
}

export function Path({ path }: { path: string }) {
  return <span class="path">{printable(path)}</span>;
}

export function Notes({ tone, lines }: { tone: 'bad' | 'caution' | 'good' | 'plain'; lines: string[] }) {
  if (lines.length === 0) return null;
  return (
    <ul class={`notes is-${tone}`}>
      {lines.map((line) => (
        <li key={line}>
          <Prose text={line} />
        </li>
      ))}
    </ul>
  );
}

export function Problem({ error }: { error: string | undefined }) {
  if (!error) return null;
  return (
    <p class="notes is-bad" role="alert">
      <Prose text={error} />
    </p>
  );
}

export function Await<T>({ loaded, children }: { loaded: Loaded<T>; children: (data: T) => ComponentChildren }) {
  const { data, error } = loaded;
  if (data === undefined && !error) return <p class="empty loading">Loading…</p>;
  return (
    <>
      <Problem error={error} />
      {data !== undefined && children(data)}
    </>
  );
}

export function Section(props: { title: string; aside?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="card">
      <header>
        <h2>{props.title}</h2>
        {props.aside}
      </header>
      {props.children}
    </section>
  );
}

export function Facts({ facts }: { facts: [label: string, value: string][] }) {
  return (
    <dl class="facts">
      {facts.map(([label, value]) => (
        <Fragment key={label + value}>
          <dt>{label}</dt>
          <dd>
            <Prose text={value} />
          </dd>
        </Fragment>
      ))}
    </dl>
  );
}

export function Stat(props: { label: string; value: string; children?: ComponentChildren }) {
  return (
    <div class="stat">
      <span class="quiet">{props.label}</span>
      <b>{props.value}</b>
      {props.children}
    </div>
  );
}

/** Shares of a whole, each coloured by its word. */
export function Bar({ parts }: { parts: [word: string, count: number][] }) {
  return (
    <div class="bar" aria-hidden="true">
      {parts.map(([word, count]) => count > 0 && <i key={word} class={`is-${word}`} style={{ flexGrow: count }} />)}
    </div>
  );
}

/** A report may come from a file, so anything but a plain web address stays text. */
export function WebLink({ url, children }: { url: string | undefined; children: ComponentChildren }) {
  const href = webAddressOf({ url });
  return href ? (
    <a class="web" href={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  ) : (
    <span>{children}</span>
  );
}

export function Age({ at }: { at: string }) {
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {formatDuration(Date.now() - Date.parse(at)).split(' ')[0]} ago
    </time>
  );
}
