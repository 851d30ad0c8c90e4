// Dragging and pinching, told apart from a click.

/** In pixels: a pointer that moves less is clicking. */
const SLOP = 5;

/**
 * A drag is not followed by a click on what it started over.
 * @param {HTMLElement} element
 * @param {object} handlers
 * @param {(dx: number, dy: number) => void} handlers.drag
 * @param {(factor: number, x: number) => void} [handlers.pinch] x is in the window
 */
export function onGestures(element, { drag, pinch }) {
  /** @type {Map<number, { x: number, y: number }>} */
  const pointers = new Map();
  let hasMoved = false;
  element.addEventListener("pointerdown", ({ pointerId, button, x, y, isPrimary }) => {
    if (isPrimary) {
      pointers.clear();
      hasMoved = false;
    }
    if (button === 0) {
      pointers.set(pointerId, { x, y });
    }
  });
  element.addEventListener("pointermove", ({ pointerId, x, y, buttons }) => {
    const before = pointers.get(pointerId);
    if (!before || buttons === 0 || (!hasMoved && Math.hypot(x - before.x, y - before.y) < SLOP)) {
      return;
    }
    hasMoved = true;
    element.setPointerCapture(pointerId);
    pointers.set(pointerId, { x, y });
    const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
    if (!other) {
      drag(x - before.x, y - before.y);
    } else {
      const [then, now] = [before, { x, y }].map((it) =>
        Math.hypot(it.x - other.x, it.y - other.y),
      );
      pinch?.((now + SLOP) / (then + SLOP), other.x);
    }
  });
  element.addEventListener("pointerup", ({ pointerId }) => pointers.delete(pointerId));
  element.addEventListener("pointercancel", ({ pointerId }) => pointers.delete(pointerId));
  element.addEventListener("click", (event) => hasMoved && event.stopPropagation(), true);
}
