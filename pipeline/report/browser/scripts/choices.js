// What the reader has chosen. It lives in the address, and no choice ever resets another.

const DEFAULTS = {
  run: [],
  metric: "", // each run's own
  over: "seen",
  line: ["no-learning"],
  seed: 0,
  order: "taught",
  object: "", // the first on offer
  exposure: Infinity,
  yaw: 40, // degrees: from the input's viewpoint, a flat cut-out would pass for a solid
  pitch: 15,
  zoom: 1,
};
const choices = { ...DEFAULTS };

function readChoices(search) {
  const given = new URLSearchParams(search);
  const read = (key, usual) => {
    if (Array.isArray(usual)) return unique(given.getAll(key)).filter(Boolean);
    if (typeof usual === "string") return given.get(key);
    return Number.isFinite(parseFloat(given.get(key))) ? parseFloat(given.get(key)) : usual;
  };
  const entries = Object.entries(DEFAULTS).filter(([key]) => given.has(key));
  return Object.fromEntries(entries.map(([key, usual]) => [key, read(key, usual)]));
}

function writeChoices() {
  const given = new URLSearchParams();
  for (const [key, value] of Object.entries(choices)) {
    if (String(value) === String(DEFAULTS[key])) continue;
    const values = [value]
      .flat()
      .map((each) => (typeof each === "number" ? +each.toFixed(2) : each));
    for (const each of values.length ? values : [""]) given.append(key, each);
  }
  const address = new URL(location);
  address.search = given;
  history.replaceState(null, "", address);
}

/** Fills a <select> from [value, label] pairs. Gives the chosen value, or else the first. */
function offer(select, options, chosen) {
  select.replaceChildren(...options.map(([value, label]) => new Option(label, value)));
  select.selectedIndex = Math.max(
    0,
    options.findIndex(([value]) => String(value) === String(chosen)),
  );
  return select.value;
}
