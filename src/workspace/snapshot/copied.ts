// Front-end libraries that were copied into a project. Many of the names are those that GitHub's Linguist takes for vendored.

const NAMES = `ace angular animate backbone bootstrap bulma chart ckeditor codemirror cordova d3 datatables dojo ember
  font-?awesome foundation handlebars highlight html5shiv jquery knockout leaflet lodash materialize mathjax modernizr moment
  mootools normalize plotly popper prism prototype react(?:-dom)? require select2 semantic skeleton slick swagger-ui three
  tiny_?mce underscore vue yui zepto`.split(/\s+/);
const LIBRARY = `(?:${NAMES.join('|')})`;
const IN_ITS_FOLDER = new RegExp(`/(?<name>${LIBRARY})(?:[-.][^/]*)?/(?:[^/]+/)*\\k<name>[^/]*$`, 'i');
const BY_ITS_NAME = new RegExp(
  `/${LIBRARY}(?:[.-](?:bundle|all|slim|ui|custom))?\\.\\w+$|-v?\\d+\\.\\d+\\.\\d+\\.\\w+$`,
  'i',
);
const SERVED_FOLDER = /\/(?:static|public|assets|wwwroot|www|webapp|javascripts)\//i;
/** A project's own `bootstrap.js` or `chart.js` is smaller. */
const LIBRARY_BYTES = 8000;
const BUNDLE_BYTES = 200_000;
const SCRIPTS_FOLDER = /\/(?:js|css)\//;
const OWN_IMPORT = /^(?:import\b.*|(?:const|let|var) .*\brequire\()['"]\.\.?\//;

export function isCopiedLibrary(path: string, bytes: number, lines: readonly string[]): boolean {
  const rooted = `/${path}`;
  // A copied library stands alone, and so imports nothing that lies beside it.
  if (!/\.(?:js|css)$/.test(path) || lines.slice(0, 60).some((line) => OWN_IMPORT.test(line.slice(0, 400))))
    return false;
  // A library's own repository has its banner too, in `src`, in `lib` or at the top.
  if (!SERVED_FOLDER.test(rooted)) return bytes > LIBRARY_BYTES && SCRIPTS_FOLDER.test(rooted) && hasBanner(lines);
  const isKnown = IN_ITS_FOLDER.test(rooted) || (bytes > LIBRARY_BYTES && BY_ITS_NAME.test(rooted));
  return isKnown || bytes > BUNDLE_BYTES || hasBanner(lines);
}

/** A released library opens with its version and its licence. A project's own licence header has no version. */
function hasBanner(lines: readonly string[]): boolean {
  const head = lines.slice(0, 15).map((line) => line.slice(0, 400));
  const [comment = ''] = /^\s*(?:\/\*[\s\S]*?(?:\*\/|$)|(?:\/\/.*\n)+)/.exec(head.join('\n')) ?? [];
  return /licen[cs]e|\bMIT\b/i.test(comment) && /(?<![\w.-]|since )(?:v\d+\.\d+|\d+\.\d+\.\d+)\b/.test(comment);
}
