// The mouse on the stage: which gesture a press starts, and what a click does.

/** @import { Point, Shape } from "./types.js" */
import { byId } from "./dom.js";
import { accept, discard } from "./editing.js";
import { area, contains, direction, distance } from "./geometry.js";
import * as gestures from "./gestures.js";
import { handleAt } from "./handles.js";
import { canEdit, changed, select, selectedShapes, shownShapes, state } from "./state.js";
import { fromStage, view, zoom } from "./view.js";

/** In CSS pixels: a press that moves less is a click, and a click this near a box is on it. */
const SLOP = 4;
/** A notch of the wheel, which is about a hundred pixels, zooms by about a quarter. A pinch sends smaller steps. */
const WHEEL_ZOOM = 0.0022;
const PINCH_ZOOM = 0.01;
const NOTCH = 100;
const LEFT = 0;
const RIGHT = 2;
const RESIZE_CURSORS = ["ew-resize", "nwse-resize", "ns-resize", "nesw-resize"];

const canvas = byId("overlay");

export const pointer = {
  /** @type {Point | undefined} Where it is on the stage. */
  onStage: undefined,
  /** Whether Space is held. */
  wantsToPan: false,
};

/** @type {{onStage: Point, gesture: gestures.Gesture, isDrag: boolean} | undefined} */
let press;
/** @type {gestures.Gesture | undefined} The second part of a gesture, which follows the pointer with no button held. */
let sequel;

/** @param {MouseEvent} event */
function locate(event) {
  const { left, top } = canvas.getBoundingClientRect();
  /** @type {Point} */
  const onStage = [event.clientX - left, event.clientY - top];
  pointer.onStage = onStage;
  return { onStage, point: fromStage(onStage) };
}

/** @param {Point} point The smallest shape there, so that one inside another can be reached. */
function shapeAt(point) {
  const under = state.hidesBoxes ? [] : shownShapes().filter((shape) => contains(shape, point, SLOP / view.scale));
  const isRejected = (/** @type {Shape} */ shape) => Number(shape.kind === "rejected");
  return under.sort((a, b) => isRejected(a) - isRejected(b) || area(a) - area(b)).at(0);
}

/** @param {Point} point */
const isOnSelection = (point) => state.selection.size > 0 && selectedShapes().some((shape) => contains(shape, point));

/** @type {(point: Point, event: PointerEvent) => gestures.Gesture} */
function gestureAt(point, event) {
  if (event.button !== LEFT || pointer.wantsToPan || !canEdit()) return gestures.panning(point);
  const handle = handleAt(point);
  if (handle) return handle.side ? gestures.resizing(handle.shape, handle.side) : gestures.turning(handle.shape, point);
  if (event.shiftKey) return gestures.selecting(point);
  if (isOnSelection(point)) return gestures.moving(selectedShapes(), point);
  // In a crowd every new box starts on another, so only a selected box is moved by a drag.
  const gesture = state.tool === "turned" ? gestures.drawingTurned(point) : gestures.drawing(point);
  return {
    end: gesture.end,
    move(to, moveEvent) {
      if (state.selection.size > 0) select([]);
      gesture.move(to, moveEvent);
    },
  };
}

/** @param {Point} point */
function cursorAt(point) {
  if (pointer.wantsToPan) return "grab";
  const handle = handleAt(point);
  if (!handle) return isOnSelection(point) ? "move" : "crosshair";
  if (!handle.side) return "grab";
  const eighths = Math.round((360 + direction([0, 0], handle.side) + handle.shape.angle) / 45);
  return RESIZE_CURSORS[eighths % RESIZE_CURSORS.length];
}

/** @type {(point: Point, event: PointerEvent) => void} */
function click(point, event) {
  const shape = shapeAt(point);
  if (event.button === RIGHT && shape && canEdit()) {
    discard([shape]);
  } else if (event.button === LEFT && event.shiftKey && shape) {
    const others = selectedShapes().filter(({ id }) => id !== shape.id);
    select(state.selection.has(shape.id) ? others : [...others, shape]);
  } else if (event.button === LEFT) {
    select(shape ? [shape] : []);
  }
}

export const isSettingWidth = () => sequel !== undefined && state.draft.length > 0;

/** Drops the gesture that is under way, and says whether there was one. */
export function cancelGesture() {
  const wasBusy = state.draft.length > 0;
  press = undefined;
  sequel = undefined;
  state.draft = [];
  changed();
  return wasBusy;
}

/** @param {PointerEvent} event */
function onPress(event) {
  const { onStage, point } = locate(event);
  if (isSettingWidth() && event.button === LEFT) sequel?.end();
  if (cancelGesture()) return;
  canvas.setPointerCapture(event.pointerId);
  press = { onStage, gesture: gestureAt(point, event), isDrag: false };
}

/** @param {PointerEvent} event */
function onMove(event) {
  const { onStage, point } = locate(event);
  if (press) {
    press.isDrag ||= distance(press.onStage, onStage) > SLOP;
    if (press.isDrag) press.gesture.move(point, event);
  } else if (isSettingWidth()) {
    sequel?.move(point, event);
  } else {
    state.hovered = shapeAt(point);
    canvas.style.cursor = cursorAt(point);
  }
  changed();
}

/** @param {PointerEvent} event */
function onRelease(event) {
  if (!press) return;
  const { gesture, isDrag } = press;
  press = undefined;
  if (!isDrag) return click(locate(event).point, event);
  state.hovered = undefined;
  sequel = gesture.end() ?? undefined;
  if (!sequel) cancelGesture();
}

/** @param {WheelEvent} event */
function onWheel(event) {
  event.preventDefault();
  const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : Math.sign(event.deltaY) * NOTCH;
  const isPinch = event.ctrlKey && Math.abs(pixels) < NOTCH / 2;
  zoom(Math.exp(-pixels * (isPinch ? PINCH_ZOOM : WHEEL_ZOOM)), locate(event).onStage);
}

export function startPointer() {
  canvas.addEventListener("pointerdown", onPress);
  canvas.addEventListener("pointermove", onMove);
  canvas.addEventListener("pointerup", onRelease);
  canvas.addEventListener("pointercancel", cancelGesture);
  canvas.addEventListener("wheel", onWheel, { passive: false });
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("dblclick", () => canEdit() && accept(selectedShapes()));
  canvas.addEventListener("pointerleave", () => {
    pointer.onStage = undefined;
    state.hovered = undefined;
    changed();
  });
}
