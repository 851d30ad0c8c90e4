// Makes elements. Strings become text nodes, so no name is ever read as markup.

/**
 * @typedef {Node | string | false | undefined} Child
 * @typedef {Record<string, string | number | boolean | undefined>} Attributes
 * @typedef {Record<string, string | false | undefined>} Facts by term
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) {
      element.setAttribute(name, String(value));
    }
  }
  return fill(element, children);
}

/**
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, children) {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
  return parent;
}

/**
 * As `fill`, but a link that had the focus hands it to the one in its place.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} children
 */
export function refill(parent, children) {
  const focused = [...parent.children].findIndex((it) => it.contains(document.activeElement));
  fill(parent, children);
  (children[focused]?.querySelector("a") ?? children[focused])?.focus();
  return parent;
}

/** @param {string} id of an element that page.lua always writes */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * A square in one of the paints of palette.css.
 * @param {string} paint
 */
export function swatch(paint) {
  const [svg, rect] = ["svg", "rect"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("class", `swatch ${paint}`);
  rect.setAttribute("width", "100%");
  rect.setAttribute("height", "100%");
  return fill(svg, [rect]);
}

/**
 * The small print under a view.
 * @param {Element} footer
 * @param {(string | false | undefined)[]} notes
 */
export function annotate(footer, notes) {
  const spans = notes.map((note) => (note ? h("span", {}, note, " ") : undefined));
  fill(footer, spans);
}

/**
 * The content of a `dl`, without the terms that have no text.
 * @param {Facts} facts
 */
export function termsOf(facts) {
  return Object.entries(facts).flatMap(([term, text]) =>
    text ? [h("dt", {}, term), h("dd", {}, text)] : [],
  );
}

/**
 * @param {string} title
 * @param {(pressed: HTMLElement) => unknown} press
 * @param {Attributes} [attributes]
 */
export function button(title, press, attributes) {
  const element = h("button", attributes, title);
  element.addEventListener("click", () => press(element));
  return element;
}
