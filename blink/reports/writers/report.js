const body = document.querySelector("tbody");
const rows = [...body.rows];
const texts = rows.map((row) => folded(row.textContent));
const index = JSON.parse(document.getElementById("pages").textContent);
const pages = index.pages.map(folded);
const [search, verdict, scope, shown] = ["search", "verdict", "scope", "shown"].map((id) => document.getElementById(id));

function folded(text) {
  const decoded = (run) => new TextDecoder().decode(Uint8Array.from(run.slice(1).split("%"), (hex) => parseInt(hex, 16)));
  const plain = text.replace(/(%[0-9a-f]{2})+/gi, decoded).normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return plain.replace(/[‘’]/g, "'").toLowerCase();
}

function filter() {
  const words = folded(search.value).split(/\s+/);
  // For each word and each group of pages, a page that has the word.
  const hits = words.map((word) => index.groups.map((group) => group.find((page) => pages[page].includes(word))));
  for (const note of document.querySelectorAll(".matched")) note.remove();
  rows.forEach((row, number) => {
    const unlisted = words.flatMap((word, at) => (texts[number].includes(word) ? [] : [hits[at][index.rows[number]]]));
    row.hidden = !(
      ["", row.dataset.verdict].includes(verdict.value) &&
      ["", row.dataset.scope].includes(scope.value) &&
      !unlisted.includes(undefined)
    );
    if (!row.hidden && unlisted.length) {
      const note = { className: "matched", textContent: `Also in ${index.pages[unlisted[0]]}` };
      row.querySelector("ul").after(Object.assign(document.createElement("div"), note));
    }
  });
  shown.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
}

function sortBy(header, direction) {
  const cell = (row) => row.cells[header.cellIndex];
  const numeric = "number" in cell(rows[0]).dataset;
  const ascending = direction ? direction === "ascending" : header.ariaSort ? header.ariaSort === "descending" : !numeric;
  for (const other of header.parentNode.cells) other.ariaSort = null;
  header.ariaSort = ascending ? "ascending" : "descending";
  const compare = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  const keyed = rows.map((row) => [numeric ? cell(row).dataset.number : cell(row).textContent.trim(), row]);
  keyed.sort(([a], [b]) => (ascending ? compare(a, b) : compare(b, a)));
  body.replaceChildren();
  for (const [, row] of keyed) body.append(row);
}

// A browser may fill the boxes in again late after Back, and with no event, so the history entry keeps their values.
const controls = [search, verdict, scope];
controls.forEach((control, at) => {
  control.value = history.state?.values?.[at] ?? control.value;
  control.addEventListener("input", () => {
    filter();
    history.replaceState({ ...history.state, values: controls.map((each) => each.value) }, "");
  });
});
for (const header of document.querySelectorAll("th")) {
  if (history.state?.column === header.cellIndex) sortBy(header, history.state.direction);
  header.addEventListener("click", () => {
    sortBy(header);
    history.replaceState({ ...history.state, column: header.cellIndex, direction: header.ariaSort }, "");
  });
}
filter();
