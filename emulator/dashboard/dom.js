// Describes a page as plain values, and changes the document only where it differs, so that a live
// update keeps focus, selection and scrolling. A string only ever becomes text or an attribute.

/**
 * @typedef {Record<string, string | number | boolean | undefined | Listener>} Attributes
 *   Also `on…` listeners, `--…` style variables, a control's `value`, and `key`. An element is only
 *   reused for the same key, wherever that has moved among its siblings, so give one to each item
 *   of a list. A link's key is its `href` unless it has another.
 * @typedef {(event: any) => unknown} Listener
 * @typedef {{tag: string, attributes: Attributes, children: Child[]}} Described
 * @typedef {Described | string | number | false | undefined} Child
 */

const svgTags = new Set(["svg", "path"]);

/** @type {WeakMap<Node, Described>} */
const shown = new WeakMap();

/**
 * @param {string} selector A tag and its classes, as in `p.quiet`.
 * @param {Attributes} [attributes]
 * @param {...(Child | Child[])} children
 * @returns {Described}
 */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  if (attributes.class) classes.push(`${attributes.class}`);
  return {
    tag,
    attributes: { key: attributes.href, ...attributes, class: classes.join(" ") || undefined },
    children: children.flat(),
  };
}

/** @param {HTMLElement | SVGElement} element @param {string} name @param {Attributes[string]} value */
function assign(element, name, value) {
  if (name.startsWith("on")) {
    Reflect.set(element, name, value ?? null);
  } else if (name.startsWith("--")) {
    element.style.setProperty(name, `${value ?? ""}`);
  } else if (name === "value") {
    // Setting it again would move the caret.
    if (Reflect.get(element, name) !== (value ?? "")) Reflect.set(element, name, value ?? "");
  } else if (value === undefined || value === false) {
    element.removeAttribute(name);
  } else if (name !== "key") {
    element.setAttribute(name, value === true ? "" : `${value}`);
  }
}

/** @param {ChildNode | undefined} node @param {Child} child @returns {ChildNode} */
function update(node, child) {
  if (typeof child !== "object") {
    // An absent child is an empty text, so that its siblings stay in place when it appears.
    const text = child === false || child === undefined ? "" : `${child}`;
    if (!(node instanceof Text)) return new Text(text);
    if (node.data !== text) node.data = text;
    return node;
  }
  const old = node && shown.get(node);
  const fits = old?.tag === child.tag;
  const namespace = `http://www.w3.org/${svgTags.has(child.tag) ? "2000/svg" : "1999/xhtml"}`;
  const element = /** @type {HTMLElement} */ (
    fits ? node : document.createElementNS(namespace, child.tag)
  );
  const before = fits ? old.attributes : {};
  render(element, child.children);
  for (const name of Object.keys({ ...before, ...child.attributes })) {
    if (name === "value" || before[name] !== child.attributes[name])
      assign(element, name, child.attributes[name]);
  }
  shown.set(element, child);
  return element;
}

/** @param {Child} child */
const keyOf = (child) => (typeof child === "object" ? child.attributes.key : undefined);

/** Puts `nodes` in order without moving the one that has the focus, since that would lose it.
 * @param {Element} parent @param {ChildNode[]} nodes */
function arrange(parent, nodes) {
  const kept = new Set(nodes);
  for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next || node.contains(document.activeElement)) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** Children with the same key, or with none, are matched in their order.
 * @param {Element} parent @param {Child[]} children */
export function render(parent, children) {
  const lastFirst = [...parent.childNodes].reverse();
  const unused = Map.groupBy(lastFirst, (node) => keyOf(shown.get(node)));
  arrange(
    parent,
    children.map((child) => update(unused.get(keyOf(child))?.pop(), child)),
  );
}
