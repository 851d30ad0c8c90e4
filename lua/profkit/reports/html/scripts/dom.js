// Makes elements. Strings become text nodes, so no name is ever read as markup.

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined>} [attributes]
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
 * @param {string} title
 * @param {() => void} onclick
 */
export function button(title, onclick) {
  return Object.assign(h("button", {}, title), { onclick });
}
