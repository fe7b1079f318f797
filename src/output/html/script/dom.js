// Helpers that make elements. A name from the trace only ever becomes a text node, never markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} label
 * @param {() => void} act
 */
function makeButton(label, act, className = "button") {
  const button = make("button", className, label);
  button.addEventListener("click", act);
  return button;
}

/**
 * Puts text on the clipboard, and returns whether the browser allowed it. The newer Clipboard API
 * is missing from a page that is served over plain HTTP, and this way works everywhere.
 * @param {string} text
 */
function copyText(text) {
  /** @param {ClipboardEvent} event */
  const supply = (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
    event.stopPropagation();
  };
  document.addEventListener("copy", supply, true);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", supply, true);
  return isCopied;
}

/** @param {string} text */
function makeCopyButton(text) {
  const copy = () => {
    button.textContent = copyText(text) ? "Copied" : "Not copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  };
  const button = makeButton("Copy", copy, "button copy");
  button.setAttribute("aria-live", "polite");
  return button;
}

/**
 * Sets a text as code, with a button that copies it.
 * @param {string} text
 */
function makeCopyable(text) {
  return make("span", "copyable", make("code", "", text), makeCopyButton(text));
}

/**
 * Makes a paragraph of our own text. Words between backquotes are set as code.
 * @param {string} className
 * @param {string} words
 */
function makeProse(className, words) {
  const pieces = words.split(/`([^`]*)`/);
  return make("p", className, ...pieces.map((text, i) => (i % 2 ? make("code", "", text) : text)));
}

/**
 * Returns the advice on how to record something, or nothing if the trace already has it.
 * @param {string} topic
 */
function makeAdvice(topic) {
  const advice = findFact(`advice.${topic}`);
  return advice ? [makeProse("advice", advice.text)] : [];
}

/**
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function findAll(selector) {
  return [...document.querySelectorAll(selector)].filter(
    /** @returns {element is HTMLElement} */ (element) => element instanceof HTMLElement,
  );
}
