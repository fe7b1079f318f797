// Tables that sort, filter and unfold. The state has the keys ID.filter and ID.sort, which names a
// column, after a "-" for descending order.

const FIRST_ROWS = 10;
const TEXT_ORDER = new Intl.Collator("en", { numeric: true });

/**
 * @param {Cell} cell
 * @param {Column} column
 * @returns {number | string | null}
 */
function sortKey(cell, column) {
  if (typeof cell === "string") return column.type === "address" ? Number(cell) : cell;
  if (Array.isArray(cell)) return cell[cell.length - 1] - cell[0];
  return typeof cell === "number" || cell === null ? cell : cell.value;
}

/**
 * Empty cells come last, in either direction of sorting.
 * @param {Table} table
 * @param {ShownColumn} shown
 * @param {number} direction 1 or -1
 */
function sortedRows(table, shown, direction) {
  const numbers = (WORDED_NUMBERS.get(shown.label) ?? []).map((wanted) =>
    table.columns.findIndex(({ key, type }) => key === wanted && type !== "none"),
  );
  const index = numbers.find((found) => found >= 0) ?? shown.index;
  return [...table.rows].sort((left, right) => {
    const [a, b] = [left, right].map((row) => sortKey(row[index], table.columns[index]));
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    if (typeof a === "number" && typeof b === "number") return direction * (a - b);
    return direction * TEXT_ORDER.compare(String(a), String(b));
  });
}

/** @param {ShownColumn} shown */
function sortName({ column, label }) {
  return column.key ?? label;
}

class TableView {
  /**
   * @param {string} id
   * @param {Table} table
   * @param {string} title
   * @param {RowLink} [link]
   */
  constructor(id, table, title, link) {
    this.keys = { filter: `${id}.filter`, sort: `${id}.sort` };
    this.table = table;
    this.link = link;
    this.firstRows = table.barKey ? Infinity : FIRST_ROWS;
    this.limit = this.firstRows;
    /** @type {(ShownColumn & {header: HTMLElement})[]} */
    this.shown = [];
    this.head = make("tr", "");
    this.grid = make("table", "", make("thead", "", this.head));
    this.grid.setAttribute("aria-label", title);
    this.scroller = make("div", "scroller", this.grid);
    this.more = make("p", "more");
    this.footnote = make("p", "hint");
    this.filter = makeSearch("Filter", this.keys.filter);
    this.tools = make("div", "tools", make("h3", "", title), this.filter);
    this.elements = [this.tools, this.scroller, this.more, this.footnote];
    this.makeHead();
    STATE.watch(Object.values(this.keys), () => this.draw());
    if (link) STATE.watch([link.stateKey], () => this.markChosenRow());
    window.addEventListener("resize", () => this.fit());
  }

  /**
   * Shows other data, with the same filter and order.
   * @param {Table} table
   */
  setTable(table) {
    this.table = table;
    this.makeHead();
    this.draw();
  }

  makeHead() {
    this.shown = shownColumns(this.table).map((shown) => {
      const isNumber = /^number(?!.* bar)/.test(shown.className);
      const header = make("th", isNumber ? "number" : "");
      header.append(makeButton(shown.label, () => this.sortBy(shown), ""));
      header.title = HINTS.get(shown.column.key ?? "") ?? "";
      return { ...shown, header };
    });
    this.head.replaceChildren(...this.shown.map(({ header }) => header));
    const hasNames = this.shown.some(({ column }) => column.type === "text");
    this.grid.classList.toggle("with-names", hasNames || !!this.table.barKey);
    this.footnote.textContent = this.table.footnote ?? "";
    this.footnote.hidden = !this.table.footnote;
  }

  /**
   * Returns 1 or -1 if the rows are sorted by this column, and otherwise 0.
   * @param {ShownColumn} shown
   */
  directionOf(shown) {
    const sort = STATE.get(this.keys.sort);
    return Number(sort === sortName(shown)) - Number(sort === `-${sortName(shown)}`);
  }

  /**
   * The first click puts the highest number or the first name on top, and the next turns it round.
   * @param {ShownColumn} shown
   */
  sortBy(shown) {
    const before = this.directionOf(shown);
    const isName = shown.column.type === "text" && !WORDED_NUMBERS.has(shown.label);
    const ascends = before ? before < 0 : isName;
    STATE.set({ [this.keys.sort]: `${ascends ? "" : "-"}${sortName(shown)}` });
  }

  draw() {
    const { table, shown } = this;
    let rows = table.rows;
    for (const column of shown) {
      const direction = this.directionOf(column);
      column.header.removeAttribute("aria-sort");
      if (!direction) continue;
      column.header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      rows = sortedRows(table, column, direction);
    }
    const query = new Query(STATE.get(this.keys.filter));
    if (!query.isEmpty) rows = rows.filter((row) => rowMatches(table, shown, row, query));
    const isFilterInUse = !query.isEmpty || document.activeElement === this.filter;
    this.filter.hidden = !isFilterInUse && table.rows.length <= this.firstRows;

    for (const group of [...this.grid.tBodies]) group.remove();
    for (const row of rows.slice(0, this.limit))
      this.grid.append(makeRow(table, shown, row, this.link));
    this.markChosenRow();
    this.countRows(rows.length);
    // The width is known once the caller has placed the elements.
    queueMicrotask(() => this.fit());
  }

  /** This keeps the rows, because drawing them anew would take the focus from the chosen one. */
  markChosenRow() {
    const entry = this.link ? STATE.get(this.link.stateKey) : null;
    for (const group of this.grid.tBodies)
      group.setAttribute("aria-current", String(group.dataset.entry === entry));
  }

  /** @param {number} count The rows that pass the filter. */
  countRows(count) {
    const { rows, omitted } = this.table;
    const unfold = () => {
      this.limit *= 5;
      this.draw();
    };
    this.more.replaceChildren();
    if (!count) this.more.append(rows.length ? "No row matches. " : "Nothing in the selection. ");
    if (count > this.limit)
      this.more.append(
        `${FORMATS.count(this.limit)} of ${FORMATS.count(count)} rows. `,
        makeButton("Show more", unfold, "link"),
      );
    if (omitted) this.more.append(` The page leaves out ${FORMATS.count(omitted)} further rows.`);
  }

  /** Takes the first layout that fits: the usual one, a tighter one, or several lines for a row. */
  fit() {
    const { grid, scroller } = this;
    const layouts = ["tight", "stacked"];
    grid.classList.remove(...layouts);
    for (const layout of layouts)
      if (scroller.scrollWidth > scroller.clientWidth + 1) grid.classList.add(layout);
  }
}
