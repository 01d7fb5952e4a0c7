// Keeps the page up to date, without losing the reader's place. Every page works without it.
"use strict";

const POLL_MS = 2000;
const FOCUSABLE = "a, summary, button, input, [tabindex]";

function busy(page) {
  const typed = [...page.querySelectorAll("input")].some((input) => input.value !== input.defaultValue);
  return document.hidden || typed || !getSelection().isCollapsed;
}

function identity(element) {
  return element.getAttribute("href") ?? element.getAttribute("name") ?? element.textContent;
}

function replace(old, fresh) {
  const opened = new Set([...old.querySelectorAll("details[open] > summary")].map(identity));
  for (const summary of fresh.querySelectorAll("summary")) summary.parentElement.open = opened.has(identity(summary));
  if (old.innerHTML === fresh.innerHTML) return;

  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  const like = (root) => [...root.querySelectorAll(FOCUSABLE)].filter((each) => identity(each) === identity(focused));
  const nth = focused && like(old).indexOf(focused);
  const scrolled = [...old.querySelectorAll("pre, .table")].map((each) => [each.scrollLeft, each.scrollTop]);
  old.replaceChildren(...fresh.childNodes);
  old.querySelectorAll("pre, .table").forEach((each, position) => each.scrollTo(...(scrolled[position] ?? [0, 0])));
  if (focused) (like(old)[nth] ?? old).focus({ preventScroll: true });
}

async function update(page) {
  // An empty "nothing new" must not take the page's place in the cache, where the Back button would find it.
  const headers = { "X-Shown-Version": page.dataset.version };
  const response = await fetch(location.href, { headers, cache: "no-store" });
  if (response.status >= 500) throw new Error(response.statusText);
  if (response.status !== 200) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (busy(page)) return;
  page.dataset.version = fresh.getElementById("page").dataset.version;
  for (const id of ["heads", "page"]) replace(document.getElementById(id), fresh.getElementById(id));
}

async function poll() {
  const page = document.getElementById("page");
  if (!busy(page)) document.getElementById("offline").hidden = await update(page).then(() => true, () => false);
  setTimeout(poll, POLL_MS);
}

setTimeout(poll, POLL_MS);

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input")) {
    event.preventDefault();
    document.querySelector("input[type=search]").focus();
  }
});
