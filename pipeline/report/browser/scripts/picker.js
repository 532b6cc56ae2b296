// The chosen runs, and the list that they are chosen from.

const swatch = (run) => html("span", { class: "swatch", style: `--tone: ${run.colour}` });

function showChosen(runs) {
  for (const box of all("[name=run]")) box.checked = choices.run.includes(box.value);
  const chips = runs.map((run) => {
    const onclick = () => choose({ run: choices.run.filter((name) => name !== run.name) });
    const attributes = { onclick, title: `Remove ${run.name}`, style: `--tone: ${run.colour}` };
    return html("button", attributes, swatch(run), run.label, " ×");
  });
  $("chosen").replaceChildren(...(runs.length ? chips : ["No run is chosen."]));
}

/** Keeps the runs whose label, name or group holds every word. */
function findRuns(text) {
  const words = text.toLowerCase().split(/\s+/);
  for (const group of all(".groups fieldset")) {
    const labels = all("label", group);
    for (const label of labels) {
      const about = `${label.textContent} ${label.title} ${group.firstElementChild.textContent}`;
      label.hidden = !words.every((word) => about.toLowerCase().includes(word));
    }
    group.hidden = labels.every((label) => label.hidden);
  }
}

function startPicker() {
  for (const box of all("[name=run], [name=line]")) {
    box.onchange = () => {
      const others = choices[box.name].filter((value) => value !== box.value);
      choose({ [box.name]: box.checked ? [...others, box.value] : others });
    };
  }
  for (const link of all("[data-compare]")) {
    link.onclick = (event) => {
      event.preventDefault();
      location.hash = link.hash;
      choose(readChoices(link.search));
    };
  }
  $("find").oninput = () => findRuns($("find").value);
  $("clear").onclick = () => choose({ run: [] });
}
