// The chosen runs' curves in one chart, and the table of how they ended.

const CLASSES = { seen: "Seen so far", future: "Not yet seen", "held-out": "Held out" };
const CHECKBOXES = { visible: "no-learning", constant: "no-learning" };
const DASHES = { visible: "7 4", constant: "7 4", retrieval: "2 3", ceiling: "12 3 2 3" };

/** Gives the runs that have the chosen metric, each with its `scores` by it. */
function showScores(runs, catalogue) {
  const names = unique([...runs.flatMap((run) => Object.keys(run.metrics)), choices.metric]);
  const known = names.filter((name) => Object.hasOwn(catalogue.metrics, name));
  const options = known.map((name) => [name, catalogue.metrics[name].label]);
  const chosen = offer($("metric"), [["", "Each run's main metric"], ...options], choices.metric);
  const scored = runs
    .map((run) => ({ ...run, metric: chosen || run.main }))
    .map((run) => ({
      ...run,
      scores: run.metrics[run.metric],
      scale: catalogue.metrics[run.metric],
    }))
    .filter((run) => run.scores);

  choices.over = offer($("over"), Object.entries(CLASSES), choices.over);
  for (const box of all("[name=line]")) box.checked = choices.line.includes(box.value);
  const plotted = scored.filter((run) => run.scores.curves[choices.over]);
  const missing = runs.filter((run) => !plotted.some(({ name }) => name === run.name));
  $("missing").textContent = missing.length
    ? `No such scores: ${missing.map((run) => run.label).join("; ")}.`
    : "";
  showCurves(plotted, catalogue);
  const judged = scored.filter((run) => run.scores.outcome);
  $("outcomes").parentElement.hidden = !judged.length;
  showTable($("outcomes"), outcomes(judged));
  $("paired").hidden = scored.length < 2 || unique(scored.map((run) => run.metric)).length > 1;
  $("paired").lastChild.textContent =
    `cshapes compare ${scored.map((run) => run.name).join(" ")} --metric ${scored[0]?.metric}`;
  return scored;
}

function showCurves(runs, catalogue) {
  $("curves").replaceChildren();
  $("save-curves").replaceChildren();
  if (!runs.length) return;
  const last = Math.max(...runs.map((run) => run.last));
  const curves = runs.map((run) => {
    const { exposures, mean, spread, levels } = run.scores.curves[choices.over];
    const kept = run.batch ? -1 : 0; // a batch run is one star, beside the others' ends
    const x = run.batch ? [last] : exposures;
    const line = { label: run.label, colour: run.colour, dash: run.dash, star: run.batch };
    return { ...line, x, y: mean.slice(kept), spread: spread.slice(kept), levels };
  });
  const lines = [...curves, ...levelLines(curves, catalogue.levels)];
  const scales = unique(runs.map((run) => run.scale));
  const labels = scales.map(({ label, better }) =>
    better === "lower" ? `${label}, lower is better` : label,
  );
  const classes = unique(runs.map((run) => run.scores.curves[choices.over].classes));
  const title = `${labels.join(" or ")}, ${classes.join(" or ")}`;
  const least = scales.some((scale) => scale.least === null)
    ? null
    : Math.min(...scales.map((scale) => scale.least));
  const picture = chart(lines, { width: Math.max(260, $("curves").clientWidth), title, least });
  $("curves").append(picture);

  const rows = lines.flatMap(({ label, x, y, spread }) =>
    x.map((at, n) => [label, at, y[n], spread?.[n] ?? null]),
  );
  const table = {
    name: "curves",
    caption: title,
    header: ["Curve", "Exposure", "Mean", "Deviation"],
    rows,
  };
  const onclick = () => save("curves.svg", new XMLSerializer().serializeToString(picture));
  $("save-curves").append(html("button", { onclick }, "Save SVG"), ...saveButtons(table));
}

/** The baselines that are asked for. One that several runs share is drawn once, in black. */
function levelLines(curves, names) {
  const lines = [];
  for (const { label, colour, star, x, levels } of curves.toSorted(
    (a, b) => b.x.length - a.x.length,
  )) {
    for (const [kind, values] of Object.entries(levels)) {
      const y = values.slice(-x.length);
      if (!choices.line.includes(CHECKBOXES[kind] ?? kind) || y.includes(null)) continue;
      const covers = (line) =>
        star ? line.y.at(-1) === y[0] : x.every((at, n) => line.y[line.x.indexOf(at)] === y[n]);
      const shared = lines.find((line) => line.kind === kind && covers(line));
      if (shared) shared.colour = INK;
      else lines.push({ kind, whose: label, colour, dash: DASHES[kind], x, y });
    }
  }
  return lines.map((line) => {
    const isAlone = lines.filter((other) => other.kind === line.kind).length === 1;
    const name = names[line.kind].replace(/^./, (letter) => letter.toUpperCase());
    return { ...line, label: isAlone ? name : `${name} for ${line.whose}` };
  });
}

/** A metric that all runs share is named in a heading, and otherwise in a column. */
function outcomes(runs) {
  const metrics = unique(runs.map((run) => run.scale.label));
  const ifMixed = (cell) => (metrics.length === 1 ? [] : [cell]);
  const rows = runs.map(({ label, scale, scores: { outcome } }) => {
    const [final, bwt, lead] = ["final", "bwt", "lead"].map((name) => {
      const [value, low, high] = ["", "_low", "_high"].map((end) => outcome[name + end]);
      return value === null ? null : { value, low, high, signed: name !== "final" };
    });
    const words = [bwt && outcome.forgetting_words, outcome.beating_words].filter(Boolean);
    return [label, ...ifMixed(scale.label), outcome.seeds, final, bwt, lead, words.join("; ")];
  });
  const final = metrics.length === 1 ? `Final ${metrics[0]}` : "Final";
  const header = [
    "Run",
    ...ifMixed("Metric"),
    "Seeds",
    final,
    "BWT",
    "Over no learning",
    "Outcome",
  ];
  return { name: "runs", caption: "How each run ended, with 95% intervals.", header, rows };
}
