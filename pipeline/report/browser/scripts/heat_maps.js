// For each chosen run, a table of classes by exposures, coloured on its metric's one scale.

const [PALE, DEEP] = ["#f7fbff", "#08458a"];
const [PRINTABLE_COLUMNS, UNFOLDED_ROWS] = [16, 60];

function showHeatMaps(runs) {
  const seeds = Array.from(
    { length: Math.max(0, ...runs.map((run) => run.scores.maps.length)) },
    (_, n) => [n, n],
  );
  const seed = Number(offer($("seed"), seeds, choices.seed));
  offer(
    $("order"),
    [
      ["taught", "As taught"],
      ["change", "Most forgotten first"],
    ],
    choices.order,
  );
  $("maps").replaceChildren(
    ...runs.map((run) => heatMap(run, seed < run.scores.maps.length ? seed : 0)),
  );
}

function heatMap(run, seed) {
  const {
    scale,
    scores: { maps },
  } = run;
  const sign = { higher: 1, lower: -1 }[scale.better] ?? 0;
  const { exposures } = maps[seed];
  const means = meanChanges(maps);
  const rows = [...maps[seed].rows];
  if (choices.order === "change") {
    const gain = (row) => (row.change === null ? Number.MAX_VALUE : (sign || 1) * row.change);
    rows.sort((a, b) => gain(a) - gain(b));
  }
  const changes = (row) => (maps.length > 1 ? [row.change, means.get(row.name)] : [row.change]);
  const header = ["Class", "Change", ...(maps.length > 1 ? ["Mean change"] : [])];

  const changeCell = (value) => {
    const tone =
      Math.abs(value) >= 0.0005 && { 1: "better", "-1": "worse" }[Math.sign(sign * value)];
    return html("td", { class: tone }, formatted(value, { signed: true }));
  };
  const scoreCell = (value, isTaught) => {
    const share = clamp((value - scale.low) / (scale.high - scale.low || 1), 0, 1);
    const style = `background: color-mix(in oklab, ${DEEP} ${100 * share}%, ${PALE}); color: ${share > 0.62 ? "white" : "black"}`;
    const attributes = {
      class: isTaught ? "score taught" : "score",
      style: value !== null && style,
    };
    return html(
      "td",
      attributes,
      value === null ? null : formatted(value, { digits: scale.high < 0.1 ? 3 : 2 }),
    );
  };
  const grid = html(
    "table",
    {},
    html(
      "thead",
      {},
      html(
        "tr",
        {},
        header.map((name) => html("th", {}, name)),
        exposures.map((exposure) => html("th", { class: "score" }, String(exposure))),
      ),
    ),
    html(
      "tbody",
      {},
      rows.map((row) =>
        html(
          "tr",
          {},
          html("td", { title: row.name }, row.name),
          changes(row).map(changeCell),
          row.scores.map((value, place) => scoreCell(value, exposures[place] === row.taught)),
        ),
      ),
    ),
  );

  const about = `${scale.label}, seed ${seed}`;
  const table = {
    name: `${run.name}-classes`,
    caption: `${run.label}: ${about}, by class and exposure.`,
    header: [...header, "Taught in", ...exposures.map(String)],
    rows: rows.map((row) => [row.name, ...changes(row), row.taught, ...row.scores]),
  };
  const ramp = html("span", {
    class: "ramp",
    style: `background: linear-gradient(to right in oklab, ${PALE}, ${DEEP})`,
  });
  const [low, high] = [scale.low, scale.high].map((end) => formatted(end, { digits: 2 }));
  const kinds = [
    "map",
    exposures.length > PRINTABLE_COLUMNS && "long",
    rows.length > UNFOLDED_ROWS && "tall",
  ];
  return html(
    "div",
    { class: kinds.filter(Boolean).join(" ") },
    html("h4", {}, swatch(run), run.label),
    html(
      "p",
      { class: "note" },
      `${about}: `,
      html("span", { class: "interval" }, low, ramp, high),
    ),
    html("div", { class: "scroll" }, grid),
    html("p", { class: "saving" }, saveButtons(table)),
  );
}

/** Each class's change, as a mean over the seeds in which something was taught after it. */
function meanChanges(maps) {
  const byClass = Map.groupBy(
    maps.flatMap((map) => map.rows),
    (row) => row.name,
  );
  return new Map(
    [...byClass].map(([name, rows]) => {
      const changes = rows.map((row) => row.change).filter((change) => change !== null);
      return [
        name,
        changes.length ? changes.reduce((sum, change) => sum + change) / changes.length : null,
      ];
    }),
  );
}
