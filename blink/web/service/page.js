const field = (selector) => document.querySelector(selector);
let current, reasons;

function ago(seconds) {
  if (seconds < 2) return "just now";
  const [size, unit] = [[3600, "h"], [60, "min"], [1, "s"]].find(([size]) => seconds >= 2 * size);
  return `${Math.floor(seconds / size)} ${unit} ago (cached)`;
}

const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

function addRow(kind, cells) {
  // What is not fine goes to the top.
  const row = field("tbody").insertRow(kind === "ok" ? -1 : 0);
  for (const text of cells) row.insertCell().textContent = text;
  row.cells[0].className = kind;
  field("table").hidden = false;
}

function show(result, note = "") {
  // The protocol has a status even where no response came, and an error that only repeats the status.
  const status = result.http_status === 528 || result.reason === "timeout" ? "" : result.http_status;
  const why = (!result.error.startsWith(`${status} status`) && result.error) || reasons[result.reason] || "";
  addRow(result.verdict, [result.verdict, result.url, status, `${why} ${note}`.trim(), ago(result.age)]);
}

// What seems meant as a link gets a row. The other lines are listed below the table.
function showUnchecked(unchecked) {
  const list = document.createDocumentFragment();
  for (const { line, text, reason, is_address } of unchecked) {
    if (is_address) addRow("unchecked", ["not checked", text, "", `Line ${line}: ${reason}`, ""]);
    else list.append(Object.assign(document.createElement("li"), { textContent: `Line ${line}, “${text}”: ${reason}` }));
  }
  field("summary").textContent = `${counted(list.childElementCount, "line")} with nothing to check`;
  field("details").hidden = !list.childElementCount;
  field("ul").replaceChildren(list);
}

async function post(path, body, signal) {
  const token = field("#token").value;
  const response = await fetch(path, { method: "POST", headers: token ? { Authorization: `Bearer ${token}` } : {}, body, signal });
  if (response.status === 401) {
    field("#sign-in").hidden = false;
    throw new Error("This service needs a valid token.");
  }
  if (!response.ok) throw new Error(await response.text());
  return response;
}

async function* results(urls, useCache, signal) {
  if (!urls.length) return;
  const body = JSON.stringify({ urls: urls.map((url) => ({ url })) });
  const response = await post(`checkUrls/stream${useCache ? "" : "?cache=false"}`, body, signal);
  const asked = Date.parse(response.headers.get("Date")) / 1000; // by the service's clock
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let chunk, rest = ""; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const result of lines.map((line) => JSON.parse(line))) yield { ...result, age: asked - result.timestamp };
  }
}

async function check(text, useCache, signal) {
  const { urls, alternatives, unchecked } = await (await post("findUrls", text, signal)).json();
  reasons ??= await (await fetch("reasons.json", { signal })).json();
  showUnchecked(unchecked);
  const unclear = unchecked.filter((each) => each.is_address).length;
  let done = 0, broken = 0;
  const tell = () => {
    const counts = urls.length ? `${done} of ${urls.length} checked, ${broken} broken` : "There is no link to check";
    field("#progress").textContent = counts + (unclear ? `, ${unclear} not understood` : "");
  };
  const finish = (result, note) => {
    show(result, note);
    done++;
    broken += result.verdict === "broken";
    tell();
  };
  tell();
  const doubtful = [];
  for await (const result of results(urls, useCache, signal)) {
    if (result.verdict === "broken" && result.url in alternatives) doubtful.push(result);
    else finish(result);
  }
  const byOther = Map.groupBy(doubtful, (first) => alternatives[first.url]);
  for await (const other of results([...byOther.keys()], useCache, signal)) {
    for (const first of byOther.get(other.url)) {
      if (other.verdict === "ok") finish(other, `The line could also mean ${first.url}, which is broken.`);
      else finish(first, `Read as ${other.url}, it is ${other.verdict}.`);
    }
  }
}

field("form").addEventListener("submit", (event) => {
  event.preventDefault();
  current?.abort();
  current = new AbortController();
  field("tbody").replaceChildren();
  field("table").hidden = field("details").hidden = true;
  check(field("#urls").value, event.submitter?.id !== "again", current.signal).catch((error) => {
    if (error.name !== "AbortError") field("#progress").textContent = error.message;
  });
});
