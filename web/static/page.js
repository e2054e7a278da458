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

/**
 * Replaces a region, unless that would take a selection or the focus from the reader.
 * Forms lie outside all regions.
 * @param {HTMLElement} old @param {HTMLElement} fresh
 */
function swap(old, fresh) {
  const selection = getSelection();
  if (selection && !selection.isCollapsed && selection.containsNode(old, true)) return;
  for (const details of all(fresh, "details[id]")) {
    const before = document.getElementById(details.id);
    if (before) details.toggleAttribute("open", before.hasAttribute("open"));
  }
  if (old.isEqualNode(fresh)) return;

  /** @param {Element} control */
  const identity = (control) => control.getAttribute("href") ?? control.tagName + control.closest("[id]")?.id;
  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  const sameControl = focused && all(fresh, "a, button, summary").find((control) => identity(control) === identity(focused));
  if (focused && !sameControl) return;
  old.replaceWith(fresh);
  sameControl?.focus({ preventScroll: true });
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
    before.forEach((region, i) => swap(region, after[i]));
  } else {
    // It has become another page, as when the first logs arrive.
    document.getElementById("main")?.replaceWith(main);
  }
  return "";
}

let refreshing = false;

async function refreshIfSeen() {
  if (document.hidden || refreshing) return;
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
  setInterval(refreshIfSeen, refreshMs);
  document.addEventListener("visibilitychange", refreshIfSeen);
}
