// Brings the page to life, and keeps it showing what the URL says.

import { QUERY_HINT } from "../../shared/query.js";
import { changes, changesView } from "./changes.js";
import { showDetail } from "./detail.js";
import { byId, fill, h } from "./dom.js";
import { flameView } from "./flame.js";
import { functionsView } from "./functions.js";
import { memo } from "./packed.js";
import { pictureView } from "./picture.js";
import { costsOf, profile } from "./profile.js";
import { sourceView } from "./source.js";
import { adjust, current, go, link, relink } from "./state.js";
import { treeView } from "./tree.js";

const tabs = [
  { key: "changes", title: "Changes", make: changesView, when: profile.changes },
  { key: "functions", title: "Functions", make: functionsView, when: true },
  { key: "flame", title: "Flame graph", make: flameView, when: true },
  { key: "tree", title: "Source tree", make: treeView, when: true },
  { key: "source", title: "Source", make: sourceView, when: profile.sources?.files.length },
  { key: "graph", title: "Call graph", make: pictureView, when: profile.picture },
]
  .filter(({ when }) => when)
  .map((tab) => ({ ...tab, anchor: link({ view: tab.key }, {}, tab.title) }));
const viewOf = memo((/** @type {(typeof tabs)[number]} */ tab) => tab.make());

const nav = h("nav", {}, ...tabs.map(({ anchor }) => anchor));
const stage = h("div", { class: "stage" });
const detail = h("aside", { "aria-label": "Selected function" });
const search = h("input", { type: "search", placeholder: QUERY_HINT, "aria-label": "Search" });
const metrics = h("select", { "aria-label": "Metric" });

/** The part of the view on show that scrolls, and takes the keys. */
const pane = () => /** @type {HTMLElement | null} */ (stage.querySelector("[tabindex='0']"));
/** @type {Map<Element | null, ScrollToOptions>} */
const scrolled = new Map();

/** @param {Element} view which would otherwise come back scrolled to its top */
function swapIn(view) {
  scrolled.set(pane(), { left: pane()?.scrollLeft, top: pane()?.scrollTop });
  fill(stage, [view]);
  pane()?.scrollTo(scrolled.get(pane()));
}

function render() {
  const state = current();
  const tab = tabs.find(({ key }) => key === state.view) ?? tabs[0];
  relink(nav);
  for (const { key, anchor } of tabs) {
    anchor.ariaCurrent = key === tab.key ? "page" : null;
  }
  if (search.value !== state.q) {
    search.value = state.q;
  }
  metrics.selectedIndex = profile.metrics.indexOf(state.metric);
  byId("total").textContent = state.metric.caption;

  // Until a function is chosen, the detail shows the first one listed.
  const fn = state.fn >= 0 ? state.fn : (changes.fn[0] ?? costsOf(state.metric).fn[0]);
  detail.hidden = tab.key === "flame" || (tab.key === "source" && state.fn < 0) || fn === undefined;
  detail.classList.toggle("chosen", state.fn >= 0);
  if (!detail.hidden) {
    showDetail(detail, fn, state.metric);
  }
  const view = viewOf(tab);
  if (!view.element.isConnected) {
    swapIn(view.element);
  }
  view.show(state);
}

search.addEventListener("input", () => adjust({ q: search.value }));
metrics.addEventListener("change", () => {
  go({ metric: profile.metrics[metrics.selectedIndex].name, zoom: null });
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.select();
  } else if (event.key === "Enter" && event.target === search) {
    pane()?.focus();
  }
});
addEventListener("hashchange", render);

if (profile.metrics.length > 1) {
  metrics.append(...profile.metrics.map(({ name }) => h("option", {}, name)));
  fill(byId("metric"), [metrics]);
}
byId("top").after(h("div", { class: "bar" }, nav, search));
fill(byId("main"), [stage, detail]).className = "live";
render();
