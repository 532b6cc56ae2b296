// Reading the page's parcels, and making elements. A user's text only ever becomes a text node.

const $ = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const PARCELS = new Map(all("[data-parcel]").map((script) => [script.dataset.parcel, script]));
const unpacked = new Map();

function bytesOf(key) {
  const packed = Uint8Array.from(atob(PARCELS.get(key).text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip")));
}

function unpack(key) {
  if (!unpacked.has(key)) unpacked.set(key, bytesOf(key).json());
  return unpacked.get(key);
}

/** A maker of elements: from a tag, its attributes and its children, of which null is none. */
const maker =
  (namespace) =>
  (tag, attributes = {}, ...children) => {
    const made = document.createElementNS(namespace, tag);
    for (const [name, value] of Object.entries(attributes)) {
      if (typeof value === "function") made[name] = value;
      else if (value) made.setAttribute(name, value);
    }
    for (const child of children.flat()) made.append(child ?? "");
    return made;
  };
const html = maker("http://www.w3.org/1999/xhtml");
const svg = maker("http://www.w3.org/2000/svg");

/** With a true minus sign, and never "-0.000". */
function formatted(value, { digits = 3, signed = false } = {}) {
  if (value === null) return "–";
  const signDisplay = signed ? "exceptZero" : "negative";
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay };
  const key = `${digits} ${signed}`;
  formatted[key] ??= new Intl.NumberFormat("en", options); // one takes long to make
  return formatted[key].format(value).replace("-", "−");
}

const unique = (values) => [...new Set(values)];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
