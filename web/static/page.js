// @ts-check
// Copying and refreshing. Everything else on the pages works without this file.

const refreshMs = 10_000;

/** @param {ParentNode} root @param {string} selector @returns {HTMLElement[]} */
const all = (root, selector) => Array.from(root.querySelectorAll(selector));

/** @param {ParentNode} root */
function showCopyButtons(root) {
  for (const button of all(root, "[data-copy]")) button.hidden = false;
}

/** @param {HTMLElement} button */
async function copy(button) {
  const source = document.getElementById(button.dataset.copy ?? "");
  if (!source) return;
  const label = (button.dataset.label ??= button.textContent ?? "");
  try {
    await navigator.clipboard.writeText(source.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    // Plain HTTP has no clipboard.
    source.closest("details")?.setAttribute("open", "");
    getSelection()?.selectAllChildren(source);
    button.textContent = "Selected: now copy it";
  }
  setTimeout(() => (button.textContent = label), 3000);
}

/** Tells one element or control from another. @param {Node} node */
const identity = (node) =>
  node instanceof Element ? [node.tagName, node.id, ...["href", "name", "value"].map((name) => node.getAttribute(name))].join() : node.nodeName;

/**
 * Makes old equal to fresh. It touches only what differs, so that a selection, the focus and typed
 * text survive wherever they are still true.
 * @param {ChildNode} old @param {ChildNode} fresh
 */
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element && fresh instanceof Element) || identity(old) !== identity(fresh)) return old.replaceWith(fresh);
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const before = [...old.childNodes];
  const after = [...fresh.childNodes];
  after.forEach((node, i) => (before[i] ? patch(before[i], node) : old.append(node)));
  before.slice(after.length).forEach((node) => node.remove());
}

/** Brings a region up to date, whatever the reader is doing in it. @param {HTMLElement} old @param {HTMLElement} fresh */
function update(old, fresh) {
  for (const details of all(fresh, "details[id]")) {
    const before = document.getElementById(details.id);
    if (before) details.toggleAttribute("open", before.hasAttribute("open"));
  }
  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  patch(old, fresh);
  // Only a link keeps the focus when it moves. A button elsewhere may act on something else.
  if (focused instanceof HTMLAnchorElement && !focused.isConnected) {
    all(old, "a").find((link) => identity(link) === identity(focused))?.focus({ preventScroll: true });
  }
}

const noAnswer = "The server does not answer.";

/** @returns {Promise<string>} why the page is out of date, or "" if it is up to date */
async function refresh() {
  const reply = await fetch(location.href, { signal: AbortSignal.timeout(2 * refreshMs) });
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (!reply.ok && reply.status !== 404) {
    const cause = page.querySelector("#error h1")?.textContent?.replace(/^Cannot tell: /, "");
    return cause ? `The server says that ${cause}.` : noAnswer;
  }
  const main = page.getElementById("main");
  if (!main) return noAnswer;
  showCopyButtons(page);
  document.title = page.title;
  const before = all(document, "[data-live]");
  const after = all(page, "[data-live]");
  if (before.map((region) => region.id).join() === after.map((region) => region.id).join()) {
    before.forEach((region, i) => update(region, after[i]));
  } else {
    // It has become another page, as when the first logs arrive. Word of a failed form stays.
    main.prepend(...all(document, "[data-keep]"));
    document.getElementById("main")?.replaceWith(main);
  }
  return "";
}

let refreshing = false;

// A tab in the background refreshes too, because its title shows the verdict.
async function refreshAndReport() {
  if (refreshing) return;
  refreshing = true;
  const cause = await refresh().catch(() => noAnswer);
  refreshing = false;
  document.getElementById("stale-cause")?.replaceChildren(cause);
  document.getElementById("stale")?.toggleAttribute("hidden", !cause);
  if (cause) document.title = "Cannot tell · loopwatch";
}

showCopyButtons(document);
document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.dataset.copy) void copy(target);
});
if (document.body.hasAttribute("data-refresh")) {
  setInterval(refreshAndReport, refreshMs);
  document.addEventListener("visibilitychange", refreshAndReport);
}
