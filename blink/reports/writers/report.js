const body = document.querySelector("tbody");
const rows = [...body.rows];
const texts = rows.map((row) => row.textContent.toLowerCase());
const [search, verdict, scope, shown] = ["search", "verdict", "scope", "shown"].map((id) => document.getElementById(id));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  rows.forEach((row, index) => {
    row.hidden = !(
      ["", row.dataset.verdict].includes(verdict.value) &&
      ["", row.dataset.scope].includes(scope.value) &&
      words.every((word) => texts[index].includes(word))
    );
  });
  shown.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
}

function sortBy(header) {
  const cell = (row) => row.cells[header.cellIndex];
  const numeric = "number" in cell(rows[0]).dataset;
  const ascending = header.ariaSort ? header.ariaSort === "descending" : !numeric;
  for (const other of header.parentNode.cells) other.ariaSort = null;
  header.ariaSort = ascending ? "ascending" : "descending";
  const compare = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  const keyed = rows.map((row) => [numeric ? cell(row).dataset.number : cell(row).textContent, row]);
  keyed.sort(([a], [b]) => (ascending ? compare(a, b) : compare(b, a)));
  body.replaceChildren();
  for (const [, row] of keyed) body.append(row);
}

for (const control of [search, verdict, scope]) control.addEventListener("input", filter);
for (const header of document.querySelectorAll("th")) header.addEventListener("click", () => sortBy(header));
filter();
