// Shows what is chosen, at the start and after each choice.

function choose(changes, show = showRuns) {
  Object.assign(choices, changes);
  writeChoices();
  show();
}

/** Each with its colour and its scores. */
function chosenRuns({ runs, colours }) {
  const listed = choices.run.flatMap((name) => runs.filter((run) => run.name === name));
  return Promise.all(
    listed.map(async (run, place) => {
      const style = {
        colour: colours[place % colours.length],
        dash: place >= colours.length && "9 3",
      };
      return { ...run, ...style, ...(await unpack(run.scores)) };
    }),
  );
}

/** Unpacking takes a moment. If more is chosen meanwhile, only the latest choice is shown. */
function whenUnpacked(gather, show) {
  let latest = 0;
  return async () => {
    const [turn, catalogue] = [++latest, await unpack("catalogue")];
    const gathered = await gather(await chosenRuns(catalogue));
    if (turn === latest) show(gathered, catalogue);
  };
}

const showMeshes = whenUnpacked(shapesOf, showViewer);
const showRuns = whenUnpacked(
  (runs) => runs,
  (runs, catalogue) => {
    showChosen(runs);
    $("scores").hidden = $("classes").hidden = !runs.length;
    showHeatMaps(showScores(runs, catalogue));
    showMeshes();
  },
);

async function startRuns() {
  DEFAULTS.run = (await unpack("catalogue")).first;
  Object.assign(choices, DEFAULTS, readChoices(location.search));
  startPicker();
  startViewer();
  for (const id of ["metric", "over", "seed", "order"])
    $(id).onchange = () => choose({ [id]: $(id).value });
  let width = 0; // the chart is laid out for it
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width !== width) showRuns();
    width = contentRect.width;
  }).observe($("runs"));
}

startTables();
if ($("runs")) startRuns();
