// The plot itself: drawing a scene, zooming, and pointing at things by mouse, touch or keyboard.
// A scene is {x, y, labels, chosen, clouds, probe, domains}.

import { button, counted, decimal, h, load, note } from "../dom.js";
import { rowCard } from "../rows.js";
import { badge } from "../space.js";
import { countOutside, nearest, paint } from "./cloud.js";
import { frameOf, layOut, marks } from "./gaussians.js";
import { FONT_SIZE, contains } from "./placement.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const NEAR = { mouse: 16, touch: 32 }; // pixels within which the pointer finds a point
const PAUSE = 60; // milliseconds on a point before its row is fetched

export class Chart {
  #canvas = h("canvas");
  #plot = h("div");
  #ring = h("div", { class: "ring", hidden: true });
  #tip = h("div", { class: "tip", role: "tooltip", "aria-live": "polite", hidden: true });
  #surface = h("div", {
    class: "surface",
    tabindex: 0,
    role: "application",
    "aria-label": "Map. Arrow keys go from sample to sample; plus, minus and zero zoom.",
  });
  #zoom = d3.zoom().scaleExtent([0.25, 200]);
  #scene;
  #view; // what was last drawn: {scene, size, frame, scales, layout}
  #pointed = null; // a label's shape, or a point
  #request;
  #firstZoom; // until there is a frame to set it in
  #noted;
  #pause;

  /**
   * `ondrawn` is told how many labels went unnamed, and how many filtered rows lie out of view.
   * `onchoose` is told of a label that was clicked. `zoom`, and what `onzoom` is told, is its
   * factor and its centre as shares of the frame, so that it holds on a screen of any size.
   */
  constructor(space, { ondrawn, onchoose, zoom, onzoom, signal }) {
    Object.assign(this, { space, ondrawn });
    if (zoom?.length === 3 && zoom.every(Number.isFinite) && zoom[0] > 0) this.#firstZoom = zoom;
    this.#zoom.on("end", () => {
      clearTimeout(this.#noted); // browsers limit how often an address may change
      this.#noted = setTimeout(() => signal.aborted || onzoom(this.#place()), 200);
    });
    const surface = this.#surface;
    surface.append(this.#canvas, this.#plot, this.#ring);
    this.element = h("div", { class: "chart" }, surface, this.#tip);
    this.buttons = [
      button("+", () => this.#zoomBy(1.6), { "aria-label": "Zoom in" }),
      button("−", () => this.#zoomBy(1 / 1.6), { "aria-label": "Zoom out" }),
      button("Reset", () => this.#zoomBy(0)),
    ];
    // The wheel alone, or one finger on the whole map, still scrolls the page.
    const zooms = (event) => {
      if (event.type === "wheel") return event.ctrlKey || event.metaKey;
      return event.touches
        ? event.touches.length > 1 || d3.zoomTransform(surface).k > 1
        : !event.button;
    };
    d3.select(surface).call(this.#zoom.filter(zooms).on("zoom", () => this.#redraw()));
    const under = (event) =>
      this.#under(d3.pointer(event, surface), NEAR[event.pointerType] ?? NEAR.mouse);
    surface.addEventListener("pointermove", (event) => event.buttons || this.#point(under(event)));
    surface.addEventListener("click", (event) => {
      const found = under(event);
      if (found?.label) onchoose(found.label);
      else this.#point(found);
    });
    surface.addEventListener("pointerleave", (event) => {
      if (event.pointerType !== "touch") this.#point(null); // a finger leaves as soon as it has tapped
    });
    surface.addEventListener("blur", () => this.#point(null));
    surface.addEventListener("keydown", (event) => this.#press(event));
    const observer = new ResizeObserver(() => this.#redraw());
    observer.observe(surface);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  show(scene) {
    const before = this.#scene;
    this.#scene = scene;
    const moved = scene.x !== before?.x || scene.y !== before?.y || scene.probe !== before?.probe;
    if (before && moved) this.#zoomBy(0);
    this.#redraw();
  }

  #zoomBy(factor) {
    const surface = d3.select(this.#surface);
    if (factor) this.#zoom.scaleBy(surface, factor);
    else this.#zoom.transform(surface, d3.zoomIdentity);
  }

  #place() {
    const zoom = d3.zoomTransform(this.#surface);
    if (!this.#view || String(zoom) === String(d3.zoomIdentity)) return null;
    const { left, right, top, bottom } = this.#view.frame;
    const [x, y] = zoom.invert([(left + right) / 2, (top + bottom) / 2]);
    const place = [zoom.k, (x - left) / (right - left), (y - top) / (bottom - top)];
    return place.map((number) => +number.toFixed(4));
  }

  #goTo([factor, across, down], { left, right, top, bottom }) {
    const surface = d3.select(this.#surface);
    this.#zoom.scaleTo(surface, factor);
    this.#zoom.translateTo(surface, left + across * (right - left), top + down * (bottom - top));
  }

  #redraw() {
    cancelAnimationFrame(this.#request);
    this.#request = requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    const scene = this.#scene;
    const size = [this.#surface.clientWidth, this.#surface.clientHeight];
    if (!scene || !size[0]) return;
    const frame = frameOf(scene, ...size);
    const corners = [
      [frame.left, frame.top],
      [frame.right, frame.bottom],
    ];
    this.#zoom.extent(corners);
    if (this.#firstZoom) this.#goTo(this.#firstZoom, frame);
    this.#firstZoom = null;
    const zoom = d3.zoomTransform(this.#surface);
    // A fit turns an image's axes rightwards and downwards, as pixels count.
    const vertical = d3.sort([frame.top, frame.bottom], (y) => (this.space.kind.pixels ? y : -y));
    const scales = {
      x: zoom.rescaleX(d3.scaleLinear(scene.domains.x, [frame.left, frame.right])),
      y: zoom.rescaleY(d3.scaleLinear(scene.domains.y, vertical)),
    };
    const kept = this.#view?.scene === scene && this.#movedSample(scales, frame);
    this.#point(null);
    const layout = layOut(scene, frame, scales, size[0]);
    this.#view = { scene, size, frame, scales, layout };
    paint(this.#canvas, scene.clouds, scales, frame, size, zoom.k);
    this.#drawMarks();
    if (kept) this.#point(kept);
    const outside = scene.chosen.size && countOutside(scene.clouds, scales, frame);
    this.ondrawn(scene, layout.shapes.length - layout.names.length, outside);
  }

  /** The sample that is pointed at, where new scales put it, unless that is out of view. */
  #movedSample(scales, frame) {
    const pointed = this.#pointed;
    if (!pointed?.mapping) return null;
    const [x, y] = ["x", "y"].map((key) =>
      scales[key](this.#view.scales[key].invert(pointed[key])),
    );
    return contains(frame, x, y) && { ...pointed, x, y };
  }

  #drawMarks() {
    const { x, y, chosen, probe } = this.#scene;
    const {
      size: [width, height],
      frame,
      scales,
      layout,
    } = this.#view;
    const isLit = (label) => chosen.has(label.id) || label === this.#pointed?.label;
    const at = (axis) => probe[axis.attribute][axis.index];
    const landed = probe ? [[at(x), y ? at(y) : 0.5]] : [];
    const axis = { tickSpacing: 90, labelAnchor: "center", labelArrow: "none" };
    const plot = Plot.plot({
      width,
      height,
      marginLeft: frame.left,
      marginTop: frame.top,
      marginRight: width - frame.right,
      marginBottom: height - frame.bottom,
      style: { fontSize: `${FONT_SIZE}px` },
      x: { ...axis, domain: scales.x.domain(), label: x.name, labelOffset: 36 },
      y: {
        ...axis,
        domain: scales.y.domain(),
        range: scales.y.range(),
        label: y?.name,
        axis: y ? "left" : null,
      },
      marks: [
        Plot.frame({ stroke: "#c3cad4" }),
        Plot.ruleX(landed, { x: ([x]) => x, strokeDasharray: "4 3", clip: true }),
        y && Plot.ruleY(landed, { y: ([, y]) => y, strokeDasharray: "4 3", clip: true }),
        marks(layout, isLit),
        Plot.dot(landed, { r: 7, fill: "#f0e442", stroke: "#000", clip: true, className: "probe" }),
      ],
    });
    this.#plot.replaceChildren(plot);
  }

  #under([x, y], reach) {
    if (!this.#view) return null;
    const { frame, scales, layout } = this.#view;
    return (
      layout.names.find(({ box }) => contains(box, x, y)) ??
      layout.shapes.find((shape) => Math.hypot(shape.x - x, shape.y - y) < 5) ??
      nearest(this.#scene.clouds, scales, frame, [x, y], Math.hypot, reach)
    );
  }

  #press(event) {
    const factor = { "+": 1.6, "=": 1.6, "-": 1 / 1.6, 0: 0 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !this.#view) return;
    if (event.key === "Escape") this.#point(null);
    if (factor !== undefined) {
      const centre = this.#pointed && [this.#pointed.x, this.#pointed.y];
      if (factor && centre) this.#zoom.scaleBy(d3.select(this.#surface), factor, centre);
      else this.#zoomBy(factor);
    }
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const { frame, scales } = this.#view;
    const [right, down] = ARROWS[event.key];
    const middle = { x: (frame.left + frame.right) / 2, y: (frame.top + frame.bottom) / 2 };
    const { x, y } = this.#pointed ?? middle;
    const stride = this.#pointed ? (event.shiftKey ? 60 : 10) : 0;
    const cost = (dx, dy) =>
      stride && dx * right + dy * down <= 0
        ? Infinity
        : Math.hypot(dx - stride * right, dy - stride * down);
    this.#point(nearest(this.#scene.clouds, scales, frame, [x, y], cost) ?? this.#pointed);
  }

  #point(found) {
    const before = this.#pointed;
    if (["label", "mapping", "index"].every((key) => found?.[key] === before?.[key])) return;
    this.#pointed = found;
    clearTimeout(this.#pause);
    this.#tip.hidden = true;
    this.#ring.hidden = !found?.mapping;
    if (found?.label !== before?.label) this.#drawMarks();
    if (!found) return;
    Object.assign(this.#ring.style, { left: `${found.x}px`, top: `${found.y}px` });
    this.#pause = setTimeout(() => this.#tell(found), PAUSE);
  }

  #tell({ label, mapping, index, x, y }) {
    const [width, height] = this.#view.size;
    Object.assign(this.#tip.style, {
      maxWidth: `${Math.min(260, Math.max(x, width - x) - 16)}px`,
      left: x > width / 2 ? "" : `${x + 16}px`,
      right: x > width / 2 ? `${width - x + 16}px` : "",
      top: y > height / 2 ? "" : `${y + 16}px`,
      bottom: y > height / 2 ? `${height - y + 16}px` : "",
    });
    this.#tip.hidden = false;
    load(this.#tip, "Loading", () =>
      label ? this.#describe(label) : rowCard(this.space, mapping, index),
    );
  }

  #describe({ name, taxonomy, layer, mean, sd, count }) {
    const axes = [this.#scene.x, this.#scene.y].filter((it) => it?.attribute === layer.attribute);
    return [
      h("strong", {}, name),
      note(badge(taxonomy), count > 0 && `, placed from ${counted(count, "row")}`),
      axes.map(({ name, index }) =>
        note(`${name}: ${decimal(mean[index])} ± ${decimal(sd[index])}`),
      ),
    ];
  }
}
