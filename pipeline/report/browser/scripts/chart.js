// A line chart as SVG. A line is {label, colour, dash, star, x, y, spread}; the last is optional.

const MARGIN = { left: 48, right: 14, top: 28, bottom: 42 };
const INK = "#1c2430";
const [KEY_ROW, LETTER] = [19, 7]; // pixels
const STAR = "m0-10 2.9 6.2 6.6.7-4.9 4.6 1.3 6.6L0 4.8l-5.9 3.3 1.3-6.6-4.9-4.6 6.6-.7z";

/** About `count` round numbers that span low to high. */
function ticks(low, high, count, leastStep = 0) {
  const rough = (high - low || 1) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(leastStep, [1, 2, 5, 10].find((factor) => factor * power >= rough) * power);
  const first = Math.floor(low / step + 1e-9);
  const length = Math.max(2, Math.ceil(high / step - 1e-9) - first + 1);
  return Array.from({ length }, (_, place) => +((first + place) * step).toPrecision(10));
}

/** `least` is where the upright axis starts, or null to fit the lines. */
function chart(lines, { width, title, least }) {
  const height = clamp(0.45 * width, 260, 400);
  const xs = lines.flatMap((line) => line.x);
  const ys = lines.flatMap(({ y, spread }) =>
    y.flatMap((v, n) => [v - (spread?.[n] ?? 0), v + (spread?.[n] ?? 0)]),
  );
  const [first, last] = [Math.min(...xs) - 0.15, Math.max(...xs) + 0.15];
  const levels = ticks(least ?? Math.min(...ys), Math.max(...ys), 6);
  const [left, right, bottom] = [MARGIN.left, width - MARGIN.right, height - MARGIN.bottom];
  const across = (x) => left + ((x - first) / (last - first)) * (right - left);
  const up = (y) =>
    bottom - clamp((y - levels[0]) / (levels.at(-1) - levels[0]), 0, 1) * (bottom - MARGIN.top);
  const text = (x, y, anchor, words) => {
    const textLength = anchor === "start" && x + LETTER * words.length > 1.15 * width && width - x; // squeezed to fit
    return svg(
      "text",
      { x, y, "text-anchor": anchor, fill: INK, textLength, lengthAdjust: "spacingAndGlyphs" },
      words,
    );
  };

  const axes = [
    text(1, 14, "start", title),
    text((left + right) / 2, height - 8, "middle", "Exposure"),
    ...levels.flatMap((y) => [
      svg("path", { d: `M${left} ${up(y)}H${right}`, stroke: "#e1e5ea" }),
      text(left - 7, up(y) + 4, "end", String(y)),
    ]),
    ...ticks(first, last, width / 70, 1)
      .filter((x) => first <= x && x <= last)
      .map((x) => text(across(x), bottom + 17, "middle", String(x))),
  ];
  const columns = Math.max(
    1,
    Math.floor(width / (50 + LETTER * Math.max(...lines.map((line) => line.label.length)))),
  );
  const key = lines.flatMap((line, place) => {
    const x = 6 + ((place % columns) * width) / columns;
    const y = height + 12 + KEY_ROW * Math.floor(place / columns);
    const sample = line.star ? mark(line, x + 12, y) : stroke(line, `M${x} ${y}h24`);
    return [sample, text(x + 31, y + 4, "start", line.label)];
  });
  const viewBox = `0 0 ${width} ${height + 6 + KEY_ROW * Math.ceil(lines.length / columns)}`;
  const attributes = {
    viewBox,
    role: "img",
    "aria-label": title,
    "font-family": "system-ui, sans-serif",
    "font-size": 12,
  };
  return svg(
    "svg",
    attributes,
    axes,
    lines.map((line) => drawn(line, across, up)),
    key,
  );
}

function drawn(line, across, up) {
  const along = (sign) =>
    line.x.map((x, n) => `${across(x)} ${up(line.y[n] + sign * (line.spread?.[n] ?? 0))}`);
  const band = `M${[...along(1), ...along(-1).reverse()].join("L")}z`;
  const isAlone = line.x.length === 1;
  const points = line.x.map((x, n) =>
    mark(
      line,
      across(x),
      up(line.y[n]),
      svg("title", {}, `${line.label}, exposure ${x}: ${formatted(line.y[n])}`),
    ),
  );
  return svg(
    "g",
    { class: line.spread ? "curve" : "level" },
    svg("path", {
      d: band,
      fill: line.colour,
      "fill-opacity": 0.15,
      stroke: isAlone && line.colour,
    }),
    stroke(line, `M${along(0).join("L")}${isAlone && !line.spread ? "m-28 0h40" : ""}`),
    points,
  );
}

function stroke({ colour, dash, spread }, d) {
  return svg("path", {
    d,
    fill: "none",
    stroke: colour,
    "stroke-width": spread ? 2.2 : 1.4,
    "stroke-dasharray": dash,
  });
}

/** Its wide, unseen rim is there to be pointed at. */
function mark({ star, colour, spread, x: exposures }, x, y, title = null) {
  if (star)
    return svg(
      "path",
      { d: STAR, transform: `translate(${x} ${y})`, fill: colour, stroke: INK },
      title,
    );
  const fill = spread && exposures.length <= 30 ? colour : "transparent";
  return svg(
    "circle",
    { cx: x, cy: y, r: 3.2, fill, stroke: "transparent", "stroke-width": 10 },
    title,
  );
}
