// Flame graphs, drawn from the top down. A box is as wide as its share.

const BOX_PITCH = 20;
const LEAST_BOX_PIXELS = 2;
const LEAST_LABEL_PIXELS = 24;

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {string} kind
 * @property {number} total
 * @property {number} self
 * @property {string | null} [file]
 * @property {number | null} [line] The heaviest line of the box.
 * @property {number | null} [line_total] Its weight, unless it is the only one.
 * @property {Frame | undefined} parent
 * @property {Frame[]} children The heaviest first.
 */
/** @typedef {{root: Frame, isPruned: boolean, format: Format}} Tree */

/**
 * The nodes that did not fit in the page become one box under their parent, so widths stay true.
 * @param {string} key
 * @returns {Tree | undefined}
 */
function readTree(key) {
  /** @type {(Omit<Frame, "parent" | "children"> & {parent: number | null})[]} */
  const records = recordsOf(`flames.${key}`);
  /** @type {Frame[]} */
  const frames = [];
  for (const record of records) {
    const parent = record.parent === null ? undefined : frames[record.parent];
    const frame = { ...record, parent, children: [] };
    parent?.children.push(frame);
    frames.push(frame);
  }
  let isPruned = false;
  for (const parent of frames) {
    const total =
      parent.children.reduce((rest, child) => rest - child.total, parent.total) - parent.self;
    if (total <= 0) continue;
    isPruned = true;
    parent.children.push({
      name: "(smaller)",
      kind: "note",
      total,
      self: total,
      parent,
      children: [],
    });
  }
  const isBytes = findTable(`flames.${key}`)?.columns.some(({ type }) => type === "bytes");
  /** @type {Format} */
  const samples = (count) => `${FORMATS.count(count)} sample${count === 1 ? "" : "s"}`;
  return frames[0] && { root: frames[0], isPruned, format: isBytes ? FORMATS.bytes : samples };
}

/**
 * Hashes a name to a number from 0 to 1, so that the name has the same shade everywhere.
 * @param {string} name
 */
function shadeOf(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 1009;
  return hash / 1009;
}

/**
 * Shortens a name for a box. It drops the namespaces, which say less than the end of the name.
 * @param {Frame} frame
 */
function shortName({ name, kind }) {
  return kind === "root" ? name : name.replace(/\b[A-Z]\w*\.(?=[A-Z])/g, "");
}

class FlameView {
  /**
   * @param {Tree[]} trees One, or one from each end of the stacks.
   * @param {DOMStringMap} words From the page: `title`, `inverted` and `hint`.
   */
  constructor(trees, words) {
    this.tree = trees[0];
    this.focus = this.tree.root;
    this.wanted = "";
    this.hint = `${words.hint ?? ""} Click a box to zoom in.`.trim();
    /** @type {WeakMap<EventTarget, Frame>} */
    this.frames = new WeakMap();
    this.boxes = make("div", "");
    this.detail = make("output", "detail", this.hint);
    this.found = make("output", "found");
    this.reset = makeButton("Reset zoom", () => this.zoom(this.tree.root));
    const search = makeSearch("Search", (wanted) => {
      this.wanted = wanted;
      this.draw();
    });
    const title = make("h3", "", words.title ?? "Flame graph");
    const tools = make("div", "tools", title, this.found, search);
    if (trees.length > 1) tools.append(this.makeSwitch(trees, words.inverted ?? ""));
    tools.append(this.reset);
    this.elements = [tools, make("div", "flame", this.boxes), this.detail];
    this.listen();
  }

  /**
   * @param {Tree[]} trees
   * @param {string} label
   */
  makeSwitch(trees, label) {
    const button = makeButton(label, () => {
      const inverts = this.tree === trees[0];
      button.setAttribute("aria-pressed", String(inverts));
      this.tree = trees[Number(inverts)];
      this.zoom(this.tree.root);
    });
    button.setAttribute("aria-pressed", "false");
    return button;
  }

  listen() {
    /** @param {Event} event */
    const frameOf = (event) => this.frames.get(event.target ?? this.boxes);
    this.boxes.addEventListener("click", (event) => this.zoom(frameOf(event) ?? this.focus));
    this.boxes.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      this.zoom(frameOf(event) ?? this.focus);
      this.focusBox?.focus();
    });
    for (const kind of ["mouseover", "focusin"])
      this.boxes.addEventListener(kind, (event) => this.tell(frameOf(event)));
    this.boxes.addEventListener("mouseleave", () => this.tell(undefined));
    window.addEventListener("resize", () => this.draw());
  }

  /** @param {number} weight */
  amount(weight) {
    return `${this.tree.format(weight)} (${FORMATS.fraction(weight / this.tree.root.total)})`;
  }

  /** @param {Frame} frame */
  figures(frame) {
    const own = frame.children.length && frame.self ? `, itself ${this.amount(frame.self)}` : "";
    return this.amount(frame.total) + own;
  }

  /** @param {Frame} frame */
  source({ file, line, line_total }) {
    const place = `${file ?? ""}${line ? `:${line}` : ""}`;
    return line && line_total ? `${place} has ${this.tree.format(line_total)}` : place;
  }

  /** @param {Frame | undefined} frame */
  tell(frame) {
    this.detail.replaceChildren(
      ...(frame ? [make("code", "", frame.name), ` ${this.figures(frame)}`] : [this.hint]),
    );
    if (frame?.file) this.detail.append(` · ${this.source(frame)}`);
  }

  /** @param {Frame} frame */
  zoom(frame) {
    this.focus = frame;
    this.draw();
  }

  /** @param {Frame} frame */
  matches(frame) {
    return !!this.wanted && frame.kind !== "note" && frame.name.toLowerCase().includes(this.wanted);
  }

  /**
   * A matching box inside another matching box is not counted again.
   * @param {Frame} frame
   * @returns {number}
   */
  matchedWeight(frame) {
    if (this.matches(frame)) return frame.total;
    return frame.children.reduce((sum, child) => sum + this.matchedWeight(child), 0);
  }

  /**
   * @param {Frame} frame
   * @param {number} depth
   * @param {number} left From 0 to 1, like `width`.
   * @param {number} width
   * @param {boolean} hasLabel
   */
  makeBox(frame, depth, left, width, hasLabel) {
    const box = make("div", `box ${frame.kind}`, hasLabel ? shortName(frame) : "");
    box.classList.toggle("match", this.matches(frame));
    box.title = `${frame.name}\n${this.figures(frame)}\n${this.source(frame)}`.trimEnd();
    box.style.cssText = `top: ${depth * BOX_PITCH}px; left: ${100 * left}%; width: ${100 * width}%`;
    box.style.setProperty("--shade", String(shadeOf(frame.name)));
    if (hasLabel) box.tabIndex = 0;
    if (frame === this.focus) this.focusBox = box;
    this.frames.set(box, frame);
    return box;
  }

  draw() {
    const pixels = this.boxes.clientWidth;
    const boxes = document.createDocumentFragment();
    /** @type {Frame[]} */
    const above = [];
    for (let frame = this.focus.parent; frame; frame = frame.parent) above.unshift(frame);
    above.forEach((frame, depth) =>
      boxes.appendChild(this.makeBox(frame, depth, 0, 1, true)).classList.add("above"),
    );
    let deepest = 0;
    /** @type {(frame: Frame, depth: number, left: number) => void} */
    const place = (frame, depth, left) => {
      const width = frame.total / this.focus.total;
      if (width * pixels < LEAST_BOX_PIXELS) return;
      deepest = Math.max(deepest, depth);
      boxes.append(this.makeBox(frame, depth, left, width, width * pixels >= LEAST_LABEL_PIXELS));
      for (const child of frame.children) {
        place(child, depth + 1, left);
        left += child.total / this.focus.total;
      }
    };
    place(this.focus, above.length, 0);
    this.boxes.style.height = `${(deepest + 1) * BOX_PITCH}px`;
    this.boxes.replaceChildren(boxes);
    this.reset.disabled = this.focus === this.tree.root;
    this.found.textContent = this.wanted ? this.describeMatches() : "";
  }

  describeMatches() {
    const weight = this.matchedWeight(this.tree.root);
    if (weight === 0) return this.tree.isPruned ? "No match among the larger boxes" : "No match";
    return `Matches: ${this.tree.isPruned ? "at least " : ""}${this.amount(weight)}`;
  }
}
