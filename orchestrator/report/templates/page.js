"use strict";
const PAGE = 50;
const byId = (id) => document.getElementById(id);

function element(tag, text = "", properties = {}) {
  return Object.assign(document.createElement(tag), properties, { textContent: text });
}

// Marks what the longest common subsequence with the reference leaves out.
function marked(output, reference, unit) {
  const split = (text) => (unit === "words" ? text.split(" ").filter(Boolean) : [...text]);
  const [ours, theirs] = [split(output), split(reference)];
  if (ours.length * theirs.length > 1e6) return [output];
  const common = Array.from({ length: ours.length + 1 }, () => new Uint16Array(theirs.length + 1));
  for (let i = ours.length - 1; i >= 0; i--) {
    for (let j = theirs.length - 1; j >= 0; j--) {
      common[i][j] = ours[i] === theirs[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const nodes = [];
  const space = unit === "words" ? " " : "";
  let [i, j] = [0, 0];
  while (i < ours.length || j < theirs.length) {
    const [fromOurs, fromTheirs] = [i, j];
    while ((i < ours.length || j < theirs.length) && ours[i] !== theirs[j]) {
      if (j === theirs.length || (i < ours.length && common[i + 1][j] >= common[i][j + 1])) i++;
      else j++;
    }
    if (i > fromOurs) nodes.push(element("mark", ours.slice(fromOurs, i).join(space)), space);
    else if (j > fromTheirs) nodes.push(element("span", "", { className: "gap" }));
    if (i < ours.length) nodes.push(ours[i] + space);
    i++;
    j++;
  }
  return nodes;
}

function row(set, index) {
  const texts = [...(set.sources.length ? [set.sources[index]] : []), set.references[index]];
  const line = element("tr");
  line.append(element("td", set.lines[index]), ...texts.map((text) => element("td", text, { dir: "auto" })));
  set.outputs[index].forEach((output, system) => {
    const cell = element("td", "", { dir: "auto" });
    cell.append(...marked(output, set.references[index], set.unit), element("small", set.errors[index][system]));
    line.append(cell);
  });
  return line;
}

function matching(set) {
  const wanted = byId("search").value.normalize("NFC").toLowerCase();
  const holds = (i) => [set.sources[i] ?? "", set.references[i], ...set.outputs[i]].some((text) => text.toLowerCase().includes(wanted));
  const found = [...set.lines.keys()].filter(holds);
  const order = byId("order").value;
  if (order === "line") return found;
  const errors = set.errors.map((line) => (order === "all" ? line.reduce((sum, error) => sum + error) : line[order]));
  return found.sort((a, b) => errors[b] - errors[a]);
}

async function start() {
  const bytes = Uint8Array.from(atob(byId("packed").textContent), (character) => character.charCodeAt(0));
  const sets = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  if (!sets.length) return void (byId("count").textContent = "No test set is scored yet.");
  const body = byId("lines").tBodies[0];
  let set, found;

  function showMore() {
    body.append(...found.slice(body.rows.length, body.rows.length + PAGE).map((index) => row(set, index)));
    byId("more").hidden = body.rows.length === found.length;
  }

  function refresh() {
    found = matching(set);
    const sampled = set.lines.length < set.total ? `, evenly sampled from ${set.total}` : "";
    byId("count").textContent = `Small numbers are each line's ${set.error}. ${found.length} of ${set.lines.length} lines${sampled}.`;
    body.replaceChildren();
    showMore();
  }

  function choose() {
    set = sets[byId("set").value];
    const head = element("tr");
    head.append(...["Line", ...(set.sources.length ? ["Source"] : []), "Reference", ...set.systems].map((name) => element("th", name)));
    byId("lines").tHead.replaceChildren(head);
    const worst = set.systems.map((name, index) => new Option(`Worst for ${name} first`, index));
    byId("order").replaceChildren(new Option("As in the test set", "line"), new Option("Worst for all first", "all"), ...worst);
    refresh();
  }

  byId("set").append(...sets.map((each, index) => new Option(each.title, index)));
  byId("set").onchange = choose;
  byId("order").onchange = byId("search").oninput = refresh;
  byId("more").onclick = showMore;
  document.querySelector("form").onsubmit = (event) => event.preventDefault();
  choose();
}

start();
