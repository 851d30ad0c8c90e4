// Brings the page to life, and keeps it showing what the URL says.

import { QUERY_HINT } from "../../shared/query.js";
import { callsView } from "./calls.js";
import { changesView } from "./changes.js";
import { chartView } from "./chart.js";
import { chipsBar } from "./chips.js";
import { changesOf } from "./comparison.js";
import { showDetail } from "./detail.js";
import { byId, fill, h } from "./dom.js";
import { flameView } from "./flame.js";
import { functionsView } from "./functions.js";
import { showHeader } from "./header.js";
import { canFilter, offerFilters, subjectsOf } from "./menu.js";
import { memo } from "./model/memo.js";
import { pictureView } from "./picture.js";
import { profile } from "./profile.js";
import { searchFor } from "./search.js";
import { sourceView } from "./source.js";
import { adjust, current, go, link, relink } from "./state.js";
import { activityStrip } from "./strip.js";
import { treeView } from "./tree.js";

const hasTime = Boolean(profile.time?.duration);
const tabs = [
  { key: "changes", title: "Changes", make: changesView, when: profile.changes },
  { key: "functions", title: "Functions", make: functionsView, when: true },
  { key: "flame", title: "Flame graph", make: flameView, when: true },
  { key: "chart", title: "Flame chart", make: chartView, when: hasTime },
  { key: "calls", title: "Single calls", make: callsView, when: profile.calls },
  { key: "tree", title: "Source tree", make: treeView, when: true },
  { key: "source", title: "Source", make: sourceView, when: profile.sources?.files.length },
  { key: "graph", title: "Call graph", make: pictureView, when: profile.picture },
]
  .filter(({ when }) => when)
  .map((tab) => ({ ...tab, anchor: link({ view: tab.key }, {}, tab.title) }));
/** Async calls have no cost, so a profile of only those has nothing in its other views. */
const firstTab =
  tabs.find(({ key }) => key === "calls" && profile.metrics[0].total === 0) ?? tabs[0];
const viewOf = memo((/** @type {(typeof tabs)[number]} */ tab) => tab.make());

const bars = [chipsBar(), ...(hasTime ? [activityStrip()] : [])];
const nav = h("nav", {}, ...tabs.map(({ anchor }) => anchor));
const stage = h("div", { class: "stage" });
const detail = h("aside", { "aria-label": "Selected function" });
const search = h("input", { type: "search", placeholder: QUERY_HINT, "aria-label": "Search" });
const problem = h("span", { class: "problem", role: "alert" });
const metrics = h("select", { "aria-label": "Metric" });

/** @type {import("./state.js").View} */
let view;
/** The function that the detail is about, or would be. */
let selected = -1;
/** The fragment after the last key of a search that is still being typed. */
let typed = "";

/** The part of the view on show that scrolls, and takes the keys. */
const pane = () => /** @type {HTMLElement | null} */ (stage.querySelector("[tabindex='0']"));
/** @type {Map<Element | null, ScrollToOptions>} */
const scrolled = new Map();

/** @param {Element} element which would otherwise come back scrolled to its top */
function swapIn(element) {
  scrolled.set(pane(), { left: pane()?.scrollLeft, top: pane()?.scrollTop });
  fill(stage, [element]);
  pane()?.scrollTo(scrolled.get(pane()));
}

/** @param {Element | null} focused what had the keys, and may have gone or been disabled since */
function keepFocus(focused) {
  const now = document.activeElement;
  const isLost =
    !now || now === document.body || now.matches(":disabled") || !now.getClientRects()[0];
  if (isLost && focused !== document.body) {
    pane()?.focus({ preventScroll: true });
  }
}

function render() {
  const focused = document.activeElement;
  const state = current();
  const tab = tabs.find(({ key }) => key === state.view) ?? firstTab;
  relink(nav);
  for (const { key, anchor } of tabs) {
    anchor.ariaCurrent = key === tab.key ? "page" : null;
  }
  if (!viewOf(tab).element.isConnected) {
    nav.scrollLeft += tab.anchor.getBoundingClientRect().left - nav.clientWidth / 2;
  }
  if (search.value !== state.q) {
    search.value = state.q;
  }
  problem.textContent = searchFor(state.q).problem;
  search.ariaInvalid = String(problem.textContent !== "");
  metrics.selectedIndex = state.metric;
  showHeader(state);
  bars.forEach((bar) => bar.show(state));

  // Until a function is chosen, the detail of a table shows the first one listed.
  const isBeside =
    tab.key === "source" ? state.fn >= 0 : !["flame", "chart", "calls"].includes(tab.key);
  selected = state.fn;
  if (isBeside && selected < 0) {
    selected = changesOf(state).fn[0] ?? state.answer.functions().fn[0] ?? -1;
  }
  detail.hidden = !isBeside || selected < 0;
  detail.classList.toggle("chosen", state.fn >= 0 && !state.closed);
  if (!detail.hidden) {
    showDetail(detail, selected, state);
  }
  view = viewOf(tab);
  if (!view.element.isConnected) {
    swapIn(view.element);
  }
  view.show(state);
  keepFocus(focused);
}

// Each search is one step for Back, however many keys it took.
search.addEventListener("input", () => {
  (typed === location.hash && typed !== "" ? adjust : go)({ q: search.value });
  typed = location.hash;
});
search.addEventListener("blur", () => (typed = ""));
search.addEventListener("keydown", (event) => {
  if (event.key === "Enter") {
    typed = "";
    render();
    if (view.step && searchFor(search.value).isActive) {
      view.step(event.shiftKey ? -1 : 1);
    } else {
      pane()?.focus();
    }
  }
});
metrics.addEventListener("change", () => {
  go({ metric: profile.metrics[metrics.selectedIndex].name, zoom: null });
});
addEventListener("keydown", (event) => {
  const target = /** @type {Element} */ (event.target);
  if (target.closest("input, select, dialog") || event.ctrlKey || event.metaKey || event.altKey) {
    return;
  } else if (event.key === "/") {
    event.preventDefault();
    search.select();
    search.focus();
  } else if (event.key === "f" && view.offerFilters) {
    view.offerFilters();
  } else if (event.key === "f" && selected >= 0) {
    offerFilters(subjectsOf(selected), stage.querySelector("[aria-selected=true]") ?? nav);
  }
});
addEventListener("contextmenu", (event) => {
  const fn = /** @type {Element} */ (event.target).closest("[data-fn]")?.getAttribute("data-fn");
  if (fn && canFilter) {
    event.preventDefault();
    offerFilters(subjectsOf(Number(fn)), event);
  }
});
addEventListener("hashchange", render);

if (profile.metrics.length > 1) {
  metrics.append(...profile.metrics.map(({ name }) => h("option", {}, name)));
  fill(byId("metric"), [metrics]);
}
const tabBar = h("div", { class: "bar" }, nav, problem, search);
byId("top").after(...bars.map(({ element }) => element), tabBar);
fill(byId("main"), [stage, detail]).className = "live";
render();
