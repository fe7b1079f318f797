// The list of sections, and the links that lead to a section without losing the rest of the state.

/** @param {string | null} id */
function showSection(id) {
  findAll("section")
    .find((section) => section.id === id)
    ?.scrollIntoView();
}

/** Adds each section's advice, hides the empty sections, and lists the others. */
function finishSections() {
  for (const section of findAll("section")) {
    const advice = makeAdvice(section.dataset.needs ?? "");
    const [heading, ...contents] = section.children;
    // What a section lacks may be in a part of the trace that is lost, so it stays and says so.
    const isAboutTrace = ["findings", "trace"].includes(section.id);
    const notes = advice.length || isAboutTrace ? advice : makeAdvice("gap");
    heading.after(...notes);
    section.hidden = !notes.length && !contents.some((element) => element.hasChildNodes());
    if (section.hidden) continue;
    const link = make("a", advice.length ? "lacking" : "", heading.textContent ?? "");
    link.href = `#${section.id}`;
    findAll("#sections")[0].append(link);
  }
}

/**
 * Makes a link change only the keys that it names, also when it is copied or opened in a new tab.
 * @param {HTMLElement} link
 */
function keepStateIn(link) {
  const changes = Object.fromEntries(parseFragment(link.getAttribute("href") ?? ""));
  STATE.watch(null, () => link.setAttribute("href", STATE.fragmentWith(changes)));
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    STATE.set(changes);
    showSection(changes.section);
    // As after a plain link, the Tab key goes on from the section.
    const heading = findAll("section > h2").find((h2) => h2.parentElement?.id === changes.section);
    heading?.setAttribute("tabindex", "-1");
    heading?.focus({ preventScroll: true });
  });
}

function followSectionLinks() {
  findAll('a[href^="#"]').forEach(keepStateIn);
  // The browser itself restores the place on the page when the reader returns to a history entry.
  const showIfNew = () => {
    if (history.state) return;
    history.replaceState(VISITED, "");
    showSection(STATE.get("section"));
  };
  window.addEventListener("hashchange", showIfNew);
  window.addEventListener("load", showIfNew);
}
