// Builds elements. Text only ever becomes a text node, so no name can become markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const sumOf = (items, value) => items.reduce((sum, item) => sum + value(item), 0);
const maxOf = (items, value) => items.reduce((most, item) => Math.max(most, value(item)), -Infinity);
const minOf = (items, value) => -maxOf(items, (item) => -value(item));
