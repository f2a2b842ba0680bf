// Describes a page as plain values, and changes the document only where it differs, so that a live
// update keeps focus, selection and scrolling. A string only ever becomes text or an attribute.

/**
 * @typedef {Record<string, string | number | boolean | undefined | Listener>} Attributes
 *   Also `on…` listeners, `--…` style variables, a control's `value`, and `key`: an element whose
 *   key changes is made anew.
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
    attributes: { ...attributes, class: classes.join(" ") || undefined },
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
    // What is being typed is newer than what was loaded.
    if (element !== document.activeElement) Reflect.set(element, name, value ?? "");
  } else if (value === undefined || value === false) {
    element.removeAttribute(name);
  } else if (name !== "key") {
    element.setAttribute(name, value === true ? "" : `${value}`);
  }
}

/** @param {ChildNode | undefined} node @param {Child} child @returns {ChildNode} */
function update(node, child) {
  if (typeof child !== "object") {
    // What is absent keeps its place, so that its coming does not shift its siblings.
    const text = child === false || child === undefined ? "" : `${child}`;
    if (!(node instanceof Text)) return new Text(text);
    if (node.data !== text) node.data = text;
    return node;
  }
  const old = node && shown.get(node);
  const fits = old?.tag === child.tag && old.attributes.key === child.attributes.key;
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

/** @param {Element} parent @param {Child[]} children */
export function render(parent, children) {
  const nodes = [...parent.childNodes];
  children.forEach((child, index) => {
    const node = update(nodes[index], child);
    if (index >= nodes.length) parent.append(node);
    else if (node !== nodes[index]) nodes[index].replaceWith(node);
  });
  for (const extra of nodes.slice(children.length)) extra.remove();
}
