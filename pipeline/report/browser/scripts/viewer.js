// One object as each chosen run predicts it, beside its input and its truth. Every mesh is drawn
// from the one view in `choices`, so no two can come to show different angles.

const TRUTH_COLOUR = "#a8a8a8";
const INPUT_NAMES = { sketch: "Input: 2.5D (its normals)", rgb: "Input: RGB, less its background" };
let painters = [];

/** All that `showViewer` needs, unpacked. */
async function shapesOf(runs) {
  const shaped = await Promise.all(
    runs
      .filter((run) => run.meshes)
      .map(async (run) => ({ ...run, objects: await unpack(run.meshes) })),
  );
  const names = unique(shaped.flatMap((run) => run.objects.map((object) => object.name)));
  const name = names.includes(choices.object) ? choices.object : names[0];
  const shown = shaped.map((run) => ({
    ...run,
    object: run.objects.find((object) => object.name === name),
  }));
  const parcels = (kind) =>
    Promise.all(
      unique(shown.map((run) => run.object?.[kind]))
        .filter(Boolean)
        .map(unpack),
    );
  return {
    runs: shown,
    names,
    name,
    inputs: await parcels("input"),
    truths: await parcels("truth"),
  };
}

function showViewer({ runs, names, name, inputs, truths }, catalogue) {
  $("viewer").hidden = !names.length;
  painters = [];
  if (!names.length) return;
  const labelled = (each) => {
    const losers = runs.filter((run) =>
      run.objects.some((object) => object.name === each && object.forgotten),
    );
    return losers.length
      ? `${each}: forgotten most by ${losers.map((run) => run.label).join("; ")}`
      : each;
  };
  offer(
    $("object"),
    names.map((each) => [each, labelled(each)]),
    name,
  );
  const exposure = offerExposures(runs);

  const trueMeshes = truths.map((truth) => decoded(truth.mesh, catalogue.steps));
  const reach =
    1.08 * trueMeshes[0].points.reduce((most, point) => Math.max(most, Math.hypot(...point)), 0.01);
  const tile = (picture, title, ...notes) =>
    html(
      "figure",
      {},
      picture,
      html(
        "figcaption",
        {},
        title,
        notes.map((note) => html("small", {}, note)),
      ),
    );
  const canvas = (mesh, colour) => {
    const made = html("canvas");
    painters.push(() => {
      made.width = made.height = clamp(Math.round(2 * made.clientWidth), 256, 720);
      paint(made, mesh, colour, reach, choices);
    });
    return made;
  };
  const prediction = (run) => {
    const title = [swatch(run), run.label];
    if (!run.object)
      return tile(html("div", { class: "absent" }, "This page does not hold that mesh."), title);
    const { frames, taught } = run.object;
    const frame = frames.findLast((each) => each.exposure <= exposure) ?? frames[0];
    const mesh = decoded(frame.mesh, catalogue.steps);
    const when = run.batch
      ? "After batch training"
      : `Exposure ${frame.exposure}, ${taught ? `taught in ${taught}` : "never taught"}`;
    const score = mesh.points.length
      ? `${catalogue.headline} ${formatted(frame.score)}`
      : "no surface";
    return tile(canvas(mesh, run.colour), title, when, score);
  };
  $("shapes").replaceChildren(
    ...inputs.map(({ stage, picture }) =>
      tile(html("img", { src: picture, alt: name }), INPUT_NAMES[stage]),
    ),
    ...runs.map(prediction),
    ...truths.map(({ frame }, n) =>
      tile(canvas(trueMeshes[n], TRUTH_COLOUR), truths.length > 1 ? `Truth, ${frame}` : "Truth"),
    ),
  );
  paintAll();
}

/** The slider steps through those that the page holds. Gives the one that is shown. */
function offerExposures(runs) {
  const frames = runs.flatMap((run) => run.object?.frames ?? []);
  const held = unique(frames.map((frame) => frame.exposure)).sort((a, b) => a - b);
  const place = Math.max(
    0,
    held.findLastIndex((each) => each <= choices.exposure),
  );
  Object.assign($("exposure"), { max: held.length - 1, value: place });
  $("exposure").oninput = () => choose({ exposure: held[$("exposure").value] }, showMeshes);
  $("exposure-shown").textContent = held[place];
  return held[place];
}

function paintAll() {
  Object.assign(choices, {
    yaw: choices.yaw % 360,
    pitch: clamp(choices.pitch, -90, 90),
    zoom: clamp(choices.zoom, 0.3, 8),
  });
  for (const painter of painters) painter();
}

/** Painted once a frame, and written to the address once the movement rests. */
function look(view) {
  Object.assign(choices, view);
  cancelAnimationFrame(look.frame);
  clearTimeout(look.timer);
  look.frame = requestAnimationFrame(paintAll);
  look.timer = setTimeout(writeChoices, 150);
}

function startViewer() {
  const turn = (right, down) => look({ yaw: choices.yaw + right, pitch: choices.pitch + down });
  const zoom = (factor) => look({ zoom: choices.zoom * factor });
  const [shapes, pointers] = [$("shapes"), new Map()];
  shapes.onpointerdown = (event) => {
    if (event.target.localName !== "canvas" || event.button) return;
    shapes.setPointerCapture(event.pointerId); // so that a drag may leave the viewer, and end there
    pointers.set(event.pointerId, event);
  };
  shapes.onpointermove = (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    pointers.set(event.pointerId, event);
    const other = [...pointers.values()].find((each) => each !== event);
    const apart = ({ x, y }) => Math.hypot(x - other.x, y - other.y) || 1;
    if (other) zoom(apart(event) / apart(before));
    else turn(0.5 * (event.x - before.x), 0.5 * (event.y - before.y));
  };
  shapes.onlostpointercapture =
    shapes.onpointerup =
    shapes.onpointercancel =
      (event) => pointers.delete(event.pointerId);
  shapes.onwheel = (event) => {
    if (!event.ctrlKey && document.activeElement !== shapes) return; // the reader is scrolling past
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 400));
  };
  shapes.onkeydown = (event) => {
    const step = {
      ArrowLeft: [-10, 0],
      ArrowRight: [10, 0],
      ArrowUp: [0, -10],
      ArrowDown: [0, 10],
    }[event.key];
    if (!step) return;
    event.preventDefault();
    turn(...step);
  };
  for (const button of all("[data-zoom]")) button.onclick = () => zoom(button.dataset.zoom);
  $("front").onclick = () => look({ yaw: 0, pitch: 0 });
  $("reset").onclick = () =>
    look({ yaw: DEFAULTS.yaw, pitch: DEFAULTS.pitch, zoom: DEFAULTS.zoom });
  $("object").onchange = () => choose({ object: $("object").value }, showMeshes);
}
