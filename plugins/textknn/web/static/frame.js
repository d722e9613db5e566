// Keeps the pages at home in Airflow's frame.

/** Airflow's window, if this page is in its frame. */
function airflow() {
  return window.frameElement ? window.parent : null;
}

/** Opens a link to one of Airflow's own pages in its window, and not inside the frame. */
function followInAirflow(event) {
  const link = event.target.closest("a[data-airflow]");
  if (!link || !airflow() || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  // The frame may not load another address there, but Airflow's router follows the history.
  airflow().history.pushState(null, "", link.href);
  airflow().dispatchEvent(new PopStateEvent("popstate"));
}

document.addEventListener("click", followInAirflow);
