// Saving a table {name, caption, header, rows, files} as CSV or LaTeX, by the rules of the
// study's own files. A cell is text, a number, null, or an estimate {value, low, high}.

const isEstimate = (cell) => cell !== null && typeof cell === "object";
const isNumeric = (cell) => typeof cell === "number" || isEstimate(cell);

/** What each column holds. Whole numbers are written without decimals. */
function columnsOf({ header, rows }) {
  return header.map((_, place) => {
    const cells = rows.map((row) => row[place]);
    const isCount = cells.every((cell) => cell === null || Number.isInteger(cell));
    return {
      numeric: cells.some(isNumeric),
      estimated: cells.some(isEstimate),
      digits: isCount ? 0 : 3,
    };
  });
}

function asCsv(table, { formulaStarts }) {
  const columns = columnsOf(table);
  const quoted = (cell) => {
    if (typeof cell !== "string") return cell ?? "";
    const text = formulaStarts.includes(cell[0]) ? `'${cell}` : cell;
    return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const line = (cells, spread) =>
    cells
      .flatMap((cell, place) => (columns[place].estimated ? spread(cell) : [cell]))
      .map(quoted)
      .join();
  const header = line(table.header, (name) => [name, `${name} low`, `${name} high`]);
  const rows = table.rows.map((row) => line(row, (cell) => [cell?.value, cell?.low, cell?.high]));
  return [header, ...rows, ""].join("\n");
}

function asLatex(table, { latex }) {
  const columns = columnsOf(table);
  const escaped = (text) => [...text].map((letter) => latex[letter] ?? letter).join("");
  const number = (value, digits) =>
    formatted(value, { digits }).replace("−", "-").replaceAll(",", "{,}");
  const written = (cell, place) => {
    if (cell === null) return "--";
    if (typeof cell === "string") return escaped(cell);
    if (!isEstimate(cell)) return `$${number(cell, columns[place].digits)}$`;
    return `$${number(cell.value)}^{+${number(cell.high - cell.value)}}_{-${number(cell.value - cell.low)}}$`;
  };
  const aligned = ({ numeric }, place) => {
    const isLong = table.rows.some((row) => row[place]?.length > 24);
    return numeric ? "r" : isLong ? "p{0.27\\linewidth}" : "l";
  };
  const line = (cells) => `${cells.map(written).join(" & ")} \\\\`;
  return [
    "\\begin{table}",
    "\\centering\\small",
    `\\caption{${escaped(table.caption)}}\\smallskip`,
    `\\begin{tabular}{${columns.map(aligned).join("")}}`,
    "\\toprule",
    line(table.header),
    "\\midrule",
    ...table.rows.map(line),
    "\\bottomrule",
    "\\end{tabular}",
    "\\end{table}",
    "",
  ].join("\n");
}

function save(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** `table` may be a promise. */
function saveButtons(table) {
  return [
    ["CSV", "csv", asCsv],
    ["LaTeX", "tex", asLatex],
  ].map(([label, suffix, write]) => {
    const onclick = async () => {
      const [whole, rules] = await Promise.all([table, unpack("catalogue")]);
      save(`${whole.name}.${suffix}`, whole.files?.[suffix] ?? write(whole, rules));
    };
    return html("button", { onclick }, `Save ${label}`);
  });
}
