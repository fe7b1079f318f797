// Flame graphs, drawn from the top down. A box is as wide as its share.
//
// The state has the keys ID.zoom, ID.inverted and ID.search. The zoomed box fills the width. The
// current box is the one that the keyboard is on, or that was clicked last.

const BOX_PITCH = 20;
const LEAST_BOX_PIXELS = 2;
const LEAST_LABEL_PIXELS = 24;
const FLAME_HINT =
  "Click a box to zoom in and to copy its name. The arrow keys move, Enter zooms in, " +
  "Escape resets, and Ctrl+C copies.";

/** @typedef {{frame: Frame, depth: number, left: number, width: number}} Place From 0 to 1. */

/**
 * Lists the boxes that are wide enough to draw: each before its children, and from left to right.
 * @param {Frame} zoomed
 * @param {number} pixels
 */
function layOutFlame(zoomed, pixels) {
  /** @type {Place[]} */
  const places = ancestorsOf(zoomed).map((frame, depth) => ({ frame, depth, left: 0, width: 1 }));
  /** @type {(frame: Frame, depth: number, left: number) => void} */
  const place = (frame, depth, left) => {
    const width = frame === zoomed ? 1 : frame.total / zoomed.total;
    if (frame !== zoomed && !(width * pixels >= LEAST_BOX_PIXELS)) return;
    places.push({ frame, depth, left, width });
    for (const child of frame.children) {
      place(child, depth + 1, left);
      left += child.total / zoomed.total;
    }
  };
  place(zoomed, places.length, 0);
  return places;
}

/**
 * Returns where a key leads: nowhere at an edge, and null if the key is not one that moves.
 * @param {Place[]} places
 * @param {Place} from
 * @param {string} key
 */
function placeAfterKey(places, from, key) {
  const row = places.filter(({ depth }) => depth === from.depth);
  const targets = new Map([
    ["ArrowUp", places.find(({ frame }) => frame === from.frame.parent)],
    ["ArrowDown", places.find(({ frame }) => frame.parent === from.frame)],
    ["ArrowLeft", row[row.indexOf(from) - 1]],
    ["ArrowRight", row[row.indexOf(from) + 1]],
    ["Home", row[0]],
    ["End", row[row.length - 1]],
  ]);
  return targets.has(key) ? targets.get(key) : null;
}

class FlameView {
  /**
   * @param {string} id
   * @param {(Tree | undefined)[]} trees One, or the upright one and the inverted one.
   * @param {DOMStringMap} words From the page: `title`, `inverted` and `hint`.
   */
  constructor(id, trees, words) {
    this.id = id;
    this.keys = { zoom: `${id}.zoom`, inverted: `${id}.inverted`, search: `${id}.search` };
    this.trees = trees;
    this.hint = `${words.hint ?? ""} ${FLAME_HINT}`.trim();
    /** @type {Map<EventTarget | null, Place>} The boxes that are drawn. */
    this.places = new Map();
    /** @type {string | null} */
    this.currentId = null;
    this.pixels = 0;

    const title = words.title ?? "Flame graph";
    this.boxes = make("div", "");
    this.graph = make("div", "flame", this.boxes);
    this.graph.tabIndex = 0;
    this.graph.setAttribute("role", "tree");
    this.graph.setAttribute("aria-orientation", "horizontal");
    this.graph.setAttribute("aria-label", words.title ?? `Flame graph of ${id}`);
    this.graph.setAttribute("aria-description", this.hint);
    this.detail = make("p", "detail");
    this.found = make("output", "found");
    this.reset = makeButton("Reset zoom", () => this.resetZoom());
    this.invert = makeButton(words.inverted ?? "", () =>
      STATE.set({ [this.keys.inverted]: this.isInverted ? null : 1, [this.keys.zoom]: null }),
    );
    const search = makeSearch("Search", this.keys.search);
    const tools = make("div", "tools", make("h3", "", title), this.found, search);
    tools.append(...(trees.length > 1 ? [this.invert] : []), this.reset);
    this.elements = [tools, this.graph, this.detail];
    this.listen();
    // The boxes depend on the width, which is known once the caller has placed the elements.
    queueMicrotask(() => {
      STATE.watch([this.keys.zoom, this.keys.inverted], () => this.showZoom());
      STATE.watch([this.keys.search], () => this.draw());
    });
  }

  /**
   * Shows other data, with the same zoom, direction and search.
   * @param {(Tree | undefined)[]} trees
   */
  setTrees(trees) {
    this.trees = trees;
    this.draw();
  }

  get isInverted() {
    return this.trees.length > 1 && STATE.get(this.keys.inverted) === "1";
  }

  get tree() {
    return this.trees[Number(this.isInverted)];
  }

  get zoomed() {
    return this.tree?.byId.get(STATE.get(this.keys.zoom) ?? "") ?? this.tree?.root;
  }

  get currentBox() {
    return document.getElementById(`${this.id}-box-${this.currentId}`);
  }

  get current() {
    return this.places.get(this.currentBox);
  }

  listen() {
    const { graph } = this;
    graph.addEventListener("click", ({ target }) => this.zoom(this.places.get(target)?.frame));
    graph.addEventListener("mouseover", ({ target }) => this.tell(this.places.get(target)?.frame));
    graph.addEventListener("mouseleave", () => this.tell());
    graph.addEventListener("focus", () => this.current || this.setCurrent(this.zoomed));
    graph.addEventListener("keydown", (event) => this.press(event) && event.preventDefault());
    window.addEventListener("resize", () => this.pixels !== graph.clientWidth && this.draw());
  }

  /**
   * Returns whether the key means something here.
   * @param {KeyboardEvent} event
   */
  press({ key, ctrlKey, metaKey, altKey }) {
    const from = this.current;
    if (!from || altKey) return false;
    if (ctrlKey || metaKey)
      return key === "c" && !String(getSelection()) && copyText(from.frame.name);
    if (key === "Enter") this.zoom(from.frame);
    else if (key === "Escape") this.resetZoom();
    else {
      const to = placeAfterKey([...this.places.values()], from, key);
      if (to === null) return false;
      this.setCurrent((to ?? from).frame);
    }
    this.currentBox?.scrollIntoView({ block: "nearest" });
    return true;
  }

  /** @param {Frame | undefined} frame */
  zoom(frame) {
    if (!frame) return;
    STATE.set({ [this.keys.zoom]: frame.parent ? frame.id : null });
    this.setCurrent(frame);
  }

  resetZoom() {
    STATE.set({ [this.keys.zoom]: null });
    this.showZoom();
  }

  /** Draws the graph, and scrolls it so that the zoomed box and its children are in view. */
  showZoom() {
    const { zoomed, graph } = this;
    this.currentId = null;
    this.draw();
    const top = zoomed ? ancestorsOf(zoomed).length * BOX_PITCH : 0;
    if (top < graph.scrollTop || top + 2 * BOX_PITCH > graph.scrollTop + graph.clientHeight)
      graph.scrollTop = top - 2 * BOX_PITCH;
  }

  /** @param {Frame | undefined} frame */
  setCurrent(frame) {
    this.currentBox?.setAttribute("aria-selected", "false");
    this.currentId = frame?.id ?? null;
    const box = this.currentBox;
    box?.setAttribute("aria-selected", "true");
    if (box) this.graph.setAttribute("aria-activedescendant", box.id);
    else this.graph.removeAttribute("aria-activedescendant");
    this.tell();
  }

  /**
   * Describes a box below the graph. Only the current box has a Copy button, since the pointer
   * leaves any other on its way there.
   * @param {Frame | undefined} frame
   */
  tell(frame = this.current?.frame) {
    const { tree, detail } = this;
    if (!tree || !frame) {
      detail.replaceChildren(tree ? this.hint : "Nothing in the selection.");
      return;
    }
    const isCurrent = frame.id === this.currentId;
    const name = isCurrent ? makeCopyable(frame.name) : make("code", "", frame.name);
    const source = frame.file ? ` · ${describeSource(tree, frame)}` : "";
    const figures = describeFigures(tree, frame, this.isInverted);
    const words = make("span", "", name, ` ${figures}${source}`);
    // A tap on the Copy button first takes the pointer off the graph, and the button must stay.
    if (words.textContent !== detail.textContent) detail.replaceChildren(words);
  }

  /**
   * @param {Tree} tree
   * @param {Place} place
   */
  makeBox(tree, { frame, depth, left, width }) {
    const label = frame.kind === "root" ? frame.name : withoutNamespaces(frame.name);
    const box = make("div", `box ${frame.kind}`);
    if (width * this.pixels >= LEAST_LABEL_PIXELS) box.append(label);
    const figures = describeFigures(tree, frame, this.isInverted);
    box.id = `${this.id}-box-${frame.id}`;
    box.title = `${frame.name}\n${figures}\n${describeSource(tree, frame)}`.trimEnd();
    box.setAttribute("role", "treeitem");
    box.setAttribute("aria-level", String(depth + 1));
    box.setAttribute("aria-label", `${frame.name}, ${figures}`);
    box.setAttribute("aria-selected", "false");
    if (frame.children.length) box.setAttribute("aria-expanded", "true");
    box.style.cssText = `top: ${depth * BOX_PITCH}px; left: ${100 * left}%; width: ${100 * width}%`;
    // A name has the same shade everywhere.
    box.style.setProperty("--shade", String((hashText(frame.name) % 1000) / 1000));
    return box;
  }

  draw() {
    const { tree, zoomed } = this;
    const query = new Query(STATE.get(this.keys.search));
    const zoomedDepth = zoomed ? ancestorsOf(zoomed).length : 0;
    const boxes = document.createDocumentFragment();
    let rows = 0;
    this.pixels = this.graph.clientWidth;
    this.places.clear();
    if (tree && zoomed)
      for (const place of layOutFlame(zoomed, this.pixels)) {
        const box = boxes.appendChild(this.makeBox(tree, place));
        box.classList.toggle("above", place.depth < zoomedDepth);
        box.classList.toggle("match", frameMatches(place.frame, query));
        this.places.set(box, place);
        rows = Math.max(rows, place.depth + 1);
      }
    this.boxes.style.height = `${rows * BOX_PITCH}px`;
    this.boxes.replaceChildren(boxes);
    this.graph.tabIndex = tree ? 0 : -1;
    this.reset.disabled = zoomedDepth === 0;
    this.invert.setAttribute("aria-pressed", String(this.isInverted));
    this.found.textContent = tree ? describeMatches(tree, query) : "";
    const isInUse = zoomedDepth > 0 || document.activeElement === this.graph;
    this.setCurrent(this.current?.frame ?? (isInUse ? zoomed : undefined));
  }
}
