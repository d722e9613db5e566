// Keeps the pages at home in Airflow's frame. Outside one, it does nothing.

const ROOT = new URL("..", import.meta.url);

/** Airflow always opens its frame at our root, so its own address remembers our page after "#". */
function rememberPage() {
  const page = location.href.slice(ROOT.href.length);
  parent.history.replaceState(parent.history.state, "", `#/${page}`);
}

/** The page that Airflow's address names, if this is the first one that its frame has loaded. */
function pageToRestore() {
  const isFirst = !frameElement.dataset.textknn;
  frameElement.dataset.textknn = "loaded";
  if (!isFirst || !parent.location.hash.startsWith("#/")) return null;
  const page = new URL(`.${parent.location.hash.slice(1)}`, ROOT).href;
  return page.startsWith(ROOT.href) && page !== location.href ? page : null;
}

/** Opens a link to one of Airflow's own pages in its window, and not inside the frame. */
function followInAirflow(event) {
  const link = event.target.closest("a[data-airflow]");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  // The frame's sandbox allows no target="_top", but Airflow's router follows its history.
  parent.history.pushState(null, "", link.href);
  parent.dispatchEvent(new PopStateEvent("popstate"));
}

if (window.frameElement) {
  const page = pageToRestore();
  if (page) location.replace(page);
  else addEventListener("pageshow", rememberPage);
  document.addEventListener("click", followInAirflow);
}
