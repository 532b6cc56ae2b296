"use strict";

const $ = (id) => document.getElementById(id);
const COLOURS = ["#0072B2", "#D55E00"];
const DASHES = { ceiling: "dash", retrieval: "dot" };
const OPTIONS = { displayModeBar: false, responsive: true, typesetMath: false };
const FONT = { family: "system-ui, sans-serif", size: 12, color: "#1c2430" };
// From the input's viewpoint: x to the right, y up.
const CAMERA = { eye: { x: 0, y: 0, z: 1.15 }, up: { x: 0, y: 1, z: 0 } };
const REACH = 440; // half the meshing box, in the meshes' units
let run, camera;

async function unpack(text) {
  const bytes = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
  return new Response(bytes.stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// Plotly reads its labels as markup.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function offer(select, names) {
  select.replaceChildren(...names.map((name) => new Option(name)));
}

async function fillTable(details) {
  const [header, ...rows] = await unpack(details.dataset.rows);
  const table = document.createElement("table");
  for (const cells of [header, ...rows]) {
    const row = table.appendChild(document.createElement("tr"));
    for (const cell of cells) {
      row.appendChild(document.createElement(cells === header ? "th" : "td")).textContent = cell;
    }
  }
  details.querySelector("div").replaceChildren(table);
}

async function showRun() {
  const option = $("run").selectedOptions[0];
  const data = await unpack(option.dataset.run);
  if (!option.selected) return; // another was chosen meanwhile
  run = data;
  offer($("metric"), run.metrics.map((metric) => metric.name));
  offer($("object"), run.objects.map((object) => object.name));
  $("viewer").hidden = !run.objects.length;
  showScores();
  if (run.objects.length) {
    $("exposure").max = run.objects[0].frames.length - 1;
    $("exposure").value = $("exposure").max;
    camera = CAMERA;
    await showShapes();
    $("shapes").removeAllListeners("plotly_relayout");
    $("shapes").on("plotly_relayout", turnBoth);
  }
}

function showScores() {
  const metric = run.metrics[$("metric").selectedIndex];
  const map = metric.seeds[$("seed").selectedIndex];
  const x = run.exposures;
  const height = Math.min(900, Math.max(380, 90 + 13 * map.classes.length));
  const xaxis = { title: { text: "Exposure" }, dtick: x.length < 15 ? 1 : undefined, zeroline: false };
  const layout = { font: FONT, margin: { l: 55, r: 10, t: 10, b: 45 } };

  const lines = metric.curves.flatMap(({ name, mean, spread, references }, index) => {
    const color = COLOURS[index];
    const error_y = { array: spread, color: `${color}66`, width: 0 };
    const mode = x.length < 30 ? "lines+markers" : "lines";
    return [
      { x, y: mean, name, mode, error_y, line: { color }, cliponaxis: false },
      ...Object.entries(references).map(([kind, y]) => ({
        x, y, name: `${kind}, ${name}`, cliponaxis: false,
        mode: x.length > 2 ? "lines" : "markers",
        marker: { symbol: kind === "ceiling" ? "triangle-down-open" : "x-thin-open", size: 9 },
        line: { color, width: 1.5, dash: DASHES[kind] },
      })),
    ];
  });
  Plotly.react("curve", lines, {
    ...layout, height: 380, xaxis: { ...xaxis }, showlegend: true, hovermode: "x",
    yaxis: { title: { text: plain(metric.name) }, rangemode: metric.low === 0 ? "tozero" : "normal" },
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
  }, OPTIONS);

  const y = map.classes.map(plain);
  const cells = {
    type: "heatmap", x, y, z: map.values, zmin: metric.low ?? undefined, colorscale: "Viridis", hoverongaps: false,
    zmax: metric.low === null ? undefined : map.values.flat().reduce((a, b) => Math.max(a, b), metric.low + 0.01),
    reversescale: metric.better === "lower",
    colorbar: { thickness: 12, outlinewidth: 0 },
    hovertemplate: "%{y}, exposure %{x}: %{z}<extra></extra>",
  };
  const marker = { color: "white", size: y.length > 40 ? 4 : 6, line: { color: "black", width: 1 } };
  Plotly.react("heat", [cells, { x: map.taught, y, mode: "markers", marker, hoverinfo: "skip" }], {
    ...layout, height, showlegend: false, xaxis: { ...xaxis, showgrid: false },
    yaxis: {
      type: "category", range: [y.length - 0.5, -0.5], automargin: true, showgrid: false,
      dtick: Math.ceil(y.length / 62), tickfont: { size: 11 },
    },
  }, OPTIONS);
}

function shape(stored, scene, color) {
  const trace = { scene, hoverinfo: "skip" };
  for (const column of "xyzijk") {
    let sum = 0;
    trace[column] = stored[column].map((step) => (sum += step));
  }
  if (!trace.i.length) return { ...trace, type: "scatter3d", mode: "markers", marker: { size: 2, color } };
  const lighting = { ambient: 0.35, diffuse: 0.65, specular: 0.05, facenormalsepsilon: 0 };
  const lightposition = { x: -1e4, y: 2e4, z: 1e4 };
  return { ...trace, type: "mesh3d", color, flatshading: true, lighting, lightposition };
}

function showShapes() {
  const object = run.objects[$("object").selectedIndex];
  const frame = object.frames[$("exposure").value];
  const when = object.taught === null ? "never taught" : `first taught in ${object.taught}`;
  const score = frame.x.length ? `${$("caption").dataset.metric} ${frame.score.toFixed(3)}` : "no surface";
  $("caption").textContent = `Exposure ${frame.exposure} (${when}): ${score}`;
  const axis = () => ({ visible: false, range: [-REACH, REACH], showspikes: false });
  const scene = (x) => ({
    domain: { x }, xaxis: axis(), yaxis: axis(), zaxis: axis(), aspectmode: "cube",
    camera: structuredClone(camera), dragmode: "orbit", hovermode: false,
  });
  const traces = [shape(frame, "scene", "#56B4E9"), shape(object.truth, "scene2", "#C8C8C8")];
  return Plotly.react("shapes", traces, {
    height: 440, margin: { l: 0, r: 0, t: 0, b: 0 }, showlegend: false,
    scene: scene([0, 0.5]), scene2: scene([0.5, 1]),
  }, { ...OPTIONS, scrollZoom: false });
}

function turnBoth(change) {
  camera = change["scene.camera"] ?? change["scene2.camera"] ?? camera;
  showShapes();
}

for (const details of document.querySelectorAll("details[data-rows]")) {
  if (details.open) fillTable(details);
  else details.addEventListener("toggle", () => fillTable(details), { once: true });
}

if ($("run")) {
  $("run").onchange = showRun;
  $("metric").onchange = $("seed").onchange = showScores;
  $("object").onchange = $("exposure").oninput = showShapes;
  for (const link of document.querySelectorAll("a[data-run]")) {
    link.onclick = () => {
      $("run").value = link.dataset.run;
      showRun();
    };
  }
  // Starting WebGL takes a moment, which need not delay the claims.
  new IntersectionObserver(
    (entries) => entries.at(-1).isIntersecting && !run && showRun(),
    { rootMargin: "600px" },
  ).observe($("runs"));
}
