// Starts the binary that the page names, or says why it cannot. This is not a module, because a
// browser runs none in a page that was opened as a file.

const REASONS = {
  file: "This page cannot run as a file on its own. Run “whosenorm serve”, or put its folder on a web host, and open that address.",
  "no-webassembly":
    "This page needs WebAssembly, which is switched off in this browser. On an iPhone, an iPad or a Mac, Lockdown Mode does that: " +
    "turn it off for this website in Safari's website settings. Otherwise, try another browser.",
  "old-browser": "This browser is too old for this page. Update it, or use another device. An iPhone or an iPad needs iOS 15.1 or later.",
  "not-loaded": "This page could not be loaded. Check the connection, and reload the page.",
};

/** The HTML holds it, so that it also shows when this script never arrives. */
const note = /** @type {HTMLElement} */ (document.getElementById("starting"));

/**
 * @param {keyof typeof REASONS} reason
 * @param {unknown} [error]
 */
function explain(reason, error) {
  note.className = "problem";
  note.setAttribute("role", "alert");
  note.dataset.reason = reason;
  note.textContent = error ? `${REASONS[reason]} (${error})` : REASONS[reason];
}

function hasRecentWebAssembly() {
  // An empty module with a count of data segments. That came with bulk memory, in Safari 15.1.
  return WebAssembly.validate(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0, 12, 1, 0]));
}

async function start() {
  if (location.protocol === "file:") return explain("file");
  if (typeof WebAssembly === "undefined") return explain("no-webassembly");
  if (!hasRecentWebAssembly()) return explain("old-browser");
  const needsEditor = /[?&]kiosk\b/.test(location.search) || /^#+probe=|[#&](options|photo|change)\b/.test(location.hash);
  const page = document.body.dataset.binary;
  const isWall = page === "join" && location.hash.includes(".");
  const name = page === "ask" && needsEditor ? "ask-editor" : isWall ? "wall" : page;
  // Both at once. A preload link would do that too, but WebKit then downloads the file twice.
  const [script, binary] = await Promise.all([import(`./${name}.js`), fetch(`${name}_bg.wasm`)]);
  await script.default({ module_or_path: binary });
  note.remove();
}

start().catch((error) => explain(error instanceof SyntaxError ? "old-browser" : "not-loaded", error));
