// Search boxes, and the rule by which what is typed or pasted into one matches a row or a name.

/**
 * Makes a search box that shows and sets one key of the page's state.
 * @param {string} label
 * @param {string} key
 */
function makeSearch(label, key) {
  const input = make("input", "");
  input.type = "search";
  input.placeholder = label;
  input.setAttribute("aria-label", label);
  input.addEventListener("input", () => STATE.set({ [key]: input.value }, { merge: true }));
  input.addEventListener("blur", () => STATE.endMerging());
  STATE.watch([key], () => {
    const text = STATE.get(key) ?? "";
    // Setting the same text again would move the caret.
    if (input.value !== text) input.value = text;
  });
  return input;
}

/**
 * Drops the namespaces of a name, which say less than its end. Paths and flame graphs show it so.
 * @param {string} name
 */
function withoutNamespaces(name) {
  return name.replace(/\b[A-Z]\w*\.(?=[A-Z])/g, "");
}

/**
 * Evens out the letter case, the white space, and the arrows, which the commands print in ASCII.
 * @param {string} text
 */
function foldText(text) {
  const plain = text.replaceAll("→", "->").replaceAll("←", "<-");
  return plain.toLowerCase().replace(/[\s\u200b]+/g, " ").trim();
}

/** Plain text to look for. It is never a pattern. */
class Query {
  /** @param {string | null} text */
  constructor(text) {
    this.words = foldText(text ?? "");
    this.letters = this.words.replaceAll(" ", "");
    this.isEmpty = !this.words;
  }

  /**
   * White space does not count, since a copy of a wrapped line may have some inside a name.
   * @param {string} text
   */
  isIn(text) {
    return [text, withoutNamespaces(text)].some((form) =>
      foldText(form).replaceAll(" ", "").includes(this.letters),
    );
  }

  /**
   * Matches a copy of several cells. Here white space counts, so that "12" does not match a cell
   * that ends in 1 before a cell that begins with 2.
   * @param {string[]} texts
   */
  runsAcross(texts) {
    return foldText(texts.join(" ")).includes(this.words);
  }
}
