import { html } from './html-text.ts';

export const style = html`
:root {
  color-scheme: light dark;
  --page: #f7f7f5; --card: #fff; --code: #f3f4f6; --line: #e0e1e4; --text: #1c1f24; --quiet: #5d6570;
  --magenta: #a3206e; --red: #bd2c22; --amber: #8f5b00; --teal: #0d6f82; --blue: #3559b8; --green: #1a7440;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #121418; --card: #1a1d23; --code: #121418; --line: #2e333c; --text: #e4e7ec; --quiet: #9aa3b0;
    --magenta: #f389c7; --red: #ff8a7f; --amber: #e8b64f; --teal: #62c7d9; --blue: #93aef7; --green: #6cce93;
  }
}
.critical { --accent: var(--magenta) }
.high, .bad, .failed { --accent: var(--red) }
.medium, .caution, .partial, .pending { --accent: var(--amber) }
.low, .scanned { --accent: var(--teal) }
.info { --accent: var(--blue) }
.good, .reviewed, .migrated, .unchanged { --accent: var(--green) }
.excluded { --accent: var(--quiet) }

* { box-sizing: border-box }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.55 system-ui, sans-serif }
main { max-width: 58rem; margin: auto; padding: 3rem 1.25rem 5rem; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 2rem; line-height: 1.2; letter-spacing: -.02em; color: var(--accent) }
h2 { margin: 2.5rem 0 .75rem; font-size: 1.15rem }
h3 { margin: 0; font-size: 1.02rem }
p, ul, ol { margin: .55rem 0 }
li { margin: .25rem 0 }
a { color: var(--blue) }
code, pre { font: .86em/1.6 var(--mono) }
.outcome { font-size: 1.15rem }
.quiet, dt, th { color: var(--quiet) }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .1rem 1.25rem; margin: 1rem 0 }
dd { margin: 0 }
nav { display: flex; flex-wrap: wrap; gap: .6rem; margin: 1.25rem 0 }
nav a { flex: 1 0 6rem; max-width: 11rem; padding: .6rem 1rem; color: var(--quiet); text-decoration: none }
nav b { display: block; font-size: 1.6rem; line-height: 1.2; color: var(--accent) }
nav a, article, aside, details { background: var(--card); border: 1px solid var(--line); border-radius: 8px }
article, aside { margin: .8rem 0; padding: 1rem 1.2rem .6rem; border-left: 4px solid var(--accent) }
aside { padding: .2rem 1.2rem }
article:target { outline: 2px solid var(--accent) }
article h3 + p { margin-top: .2rem }
.tag { color: var(--accent); font-weight: 600 }
figure { margin: .75rem 0; border: 1px solid var(--line); border-radius: 6px; overflow: hidden }
figcaption { padding: .25rem .75rem; border-bottom: 1px solid var(--line); color: var(--quiet) }
pre { margin: 0; padding: .55rem .75rem; background: var(--code); white-space: pre-wrap }
pre > span { display: flex; gap: 1rem }
pre > span::before { content: attr(data-line); flex: none; color: var(--quiet); white-space: pre }
details { margin: .5rem 0; padding: .5rem 1rem }
summary { cursor: pointer }
.filters { margin-top: 2.5rem }
fieldset { display: flex; flex-wrap: wrap; gap: .35rem; margin: .5rem 0; padding: 0; border: 0; min-width: 0 }
legend { float: left; width: 5rem; padding: .1rem 0; color: var(--quiet) }
label { padding: .1rem .6rem; border: 1px solid var(--line); border-radius: 1rem; background: var(--card); cursor: pointer }
label:has(:checked) { border-color: var(--blue); color: var(--blue) }
label input { margin: 0 .35rem 0 0 }
.table { overflow-x: auto }
table { width: 100%; border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .35rem .6rem; border-bottom: 1px solid var(--line); text-align: left; white-space: nowrap }
th:nth-child(n + 4), td:nth-child(n + 4) { text-align: right }
@media print { article { break-inside: avoid } .filters { display: none } }
`;
