// Opens a link to one of Airflow's own pages in its window, and not inside our frame.

function followInAirflow(event) {
  const link = event.target.closest("a[data-airflow]");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  // The frame's sandbox allows no target="_top", but Airflow's router follows its history.
  parent.history.pushState(null, "", link.href);
  parent.dispatchEvent(new PopStateEvent("popstate"));
}

if (window.frameElement) document.addEventListener("click", followInAirflow);
