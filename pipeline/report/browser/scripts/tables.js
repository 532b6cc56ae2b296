// Showing the tables that saving.js describes.

function showTable(host, table) {
  const columns = columnsOf(table);
  const headings = table.header.map((name) => name.replaceAll("_", " "));
  const shown = (cell, { digits }) => {
    if (!isEstimate(cell)) return typeof cell === "string" ? cell : formatted(cell, { digits });
    const [value, low, high] = [cell.value, cell.low, cell.high].map((number) =>
      formatted(number, cell),
    );
    return [value, html("span", { class: "interval" }, `${low} to ${high}`)];
  };
  const row = (tag, cells) =>
    html(
      "tr",
      {},
      cells.map((cell, place) =>
        html(
          tag,
          { class: columns[place].numeric && "number", "data-heading": headings[place] },
          shown(cell, columns[place]),
        ),
      ),
    );
  const grid = html(
    "table",
    {},
    html("thead", {}, row("th", headings)),
    html(
      "tbody",
      {},
      table.rows.map((cells) => row("td", cells)),
    ),
  );
  host.replaceChildren(
    html("div", { class: "scroll" }, grid),
    html("p", { class: "saving" }, saveButtons(table)),
  );
}

/** A folded table is filled when it is first opened. */
function startTables() {
  for (const host of all("[data-table]")) {
    const fill = async () => showTable(host, await unpack(host.dataset.table));
    const fold = host.closest("details:not([open])");
    if (fold) fold.addEventListener("toggle", fill, { once: true });
    else fill();
  }
  for (const host of all("[data-save]")) host.append(...saveButtons(unpack(host.dataset.save)));
  for (const button of all("[data-file]")) {
    button.onclick = async () =>
      save(button.dataset.file, await bytesOf(button.dataset.file).blob());
  }
}
