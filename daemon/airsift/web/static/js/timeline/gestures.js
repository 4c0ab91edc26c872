// Pointer, touch and wheel on a bar or on the axis.
import { pan, show, timeAt, view, zoom } from "./view.js";

const SLOP_PX = 5;

/** A drag calls `select(from, to)` while `selects(event)` says so, and otherwise moves the view. */
export function attachGestures(element, { tap, select, selects = () => false, hover, leave } = {}) {
  const pointers = new Map(); // each one's x, and the moment that it took hold of
  let mode = null;
  const shareAt = (x) => (x - element.getBoundingClientRect().left) / element.clientWidth;

  element.onpointerdown = (event) => {
    if (event.button > 1) return;
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, { x: event.clientX, held: timeAt(shareAt(event.clientX)) });
    mode = pointers.size > 1 ? "move" : null;
  };

  element.onpointermove = (event) => {
    const pointer = pointers.get(event.pointerId);
    if (!pointer) return event.pointerType === "mouse" && hover?.(event, timeAt(shareAt(event.clientX)));
    if (!mode && Math.abs(event.clientX - pointer.x) < SLOP_PX) return;
    mode ??= selects(event) ? "select" : "move";
    pointer.x = event.clientX;
    leave?.();
    if (mode === "select") return select(pointer.held, timeAt(Math.min(Math.max(shareAt(pointer.x), 0), 1)));
    const [a, b] = pointers.values();
    if (b && Math.abs(b.x - a.x) > SLOP_PX) zoom(Math.abs((b.held - a.held) / (shareAt(b.x) - shareAt(a.x))), 0.5);
    show(a.held - shareAt(a.x) * view.span);
  };

  element.onpointerup = element.onpointercancel = (event) => {
    const pointer = pointers.get(event.pointerId);
    pointers.delete(event.pointerId);
    if (pointer && !mode && event.type === "pointerup") tap?.(pointer.held);
  };

  element.onpointerleave = () => leave?.();

  const onWheel = (event) => {
    event.preventDefault();
    leave?.();
    const [dx, dy] = [event.deltaX, event.deltaY].map((d) => d * (event.deltaMode ? 30 : 1));
    if (event.shiftKey || Math.abs(dx) > Math.abs(dy)) pan((dx || dy) / element.clientWidth);
    else zoom(view.span * Math.exp(dy * (event.ctrlKey ? 0.01 : 0.003)), shareAt(event.clientX));
  };
  element.addEventListener("wheel", onWheel, { passive: false });
}
