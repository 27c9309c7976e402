
const LINES_AT_ONCE = 50;
const MOST_DIFFERENT = 5;

// A set is unpacked when it is first looked at, so that a large page opens at once.
function unpacked(script) {
  script.unpacked ??= (async () => {
    const text = atob(script.textContent);
    const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  })();
  return script.unpacked;
}

// Calls show with the chosen set when the part is first opened, and whenever another set is chosen.
function onSet(part, show) {
  const chooser = part.querySelector("[name=set]");
  const scripts = part.parentElement.querySelectorAll(".packed");
  async function load() {
    const index = chooser.selectedIndex;
    const set = await unpacked(scripts[index]);
    if (index === chooser.selectedIndex) show(set, index);
  }
  chooser.addEventListener("change", load);
  part.addEventListener("toggle", load, { once: true });
}

// Fills a chooser with a set's options. What the reader chose stays chosen in every set that has it.
function offer(chooser, options, usual, changed) {
  chooser.replaceChildren(...options);
  chooser.value = chooser.wanted;
  if (chooser.selectedIndex < 0) chooser.selectedIndex = usual;
  chooser.onchange = () => {
    chooser.wanted = chooser.value;
    changed();
  };
}

function verdict(set, [one, other]) {
  const name = (system) => element("b", {}, set.systems[system]);
  const bleu = (system) => (set.bleus[system] === null ? "" : ` (BLEU ${set.bleus[system].toFixed(2)})`);
  const score = (system) => set.scores[system].toFixed(2) + bleu(system);
  const opening = [name(one), ` has ${set.metric} ${score(one)}`];
  if (one === other) return [...opening, "."];
  const p = set.p[Math.max(one, other)][Math.min(one, other)] / 1000;
  const lead = (set.scores[one] - set.scores[other]) * (set.lowerIsBetter ? -1 : 1);
  const finding = `${Math.abs(lead).toFixed(2)} ${lead > 0 ? "better" : "worse"}`;
  const significant = p < set.significance ? "significant" : "not significant";
  const closing = lead ? ` It is ${finding}, which is ${significant} (p\u00a0=\u00a0${p.toFixed(3)}).` : "";
  return [...opening, ", against ", `${score(other)} for `, name(other), ".", closing];
}

function barChart({ title, header: [by, unit], rows: groups, notes }, systems) {
  const longest = Math.max(...groups.flatMap(([, , ...scores]) => systems.map((system) => scores[system]))) || 1;
  const rows = groups.flatMap(([label, size, ...scores]) => {
    const bars = systems.map((system, place) => {
      const value = scores[system];
      return element("div", { className: `bar c${place}` }, element("i", { style: `--share: ${value / longest}` }), value.toFixed(1));
    });
    return [element("span", {}, label, element("small", {}, `${whole(size)} ${unit.toLowerCase()}`)), element("div", {}, ...bars)];
  });
  const caption = element("figcaption", {}, title, " ", element("small", {}, `grouped by ${by.toLowerCase()}`));
  const note = element("p", { className: "notes" }, ...notes);
  return element("figure", { className: "card" }, caption, element("div", { className: "bars" }, ...rows), note);
}

function confusionLists(set, systems) {
  const side = (text) => element("bdi", text.startsWith("(") ? { className: "missing" } : { lang: set.target.lang }, text);
  const item = ([, wanted, given, times]) => element("li", {}, side(wanted), " → ", side(given), element("small", {}, whole(times)));
  const lists = systems.map((system, place) => {
    const name = element("p", {}, element("i", { className: `swatch c${place}` }), set.systems[system]);
    const own = set.confusions.rows.filter(([confused]) => confused === set.systems[system]);
    return element("div", {}, name, own.length ? element("ol", {}, ...own.map(item)) : "No errors.");
  });
  const caption = element("figcaption", {}, "Commonest confusions ", element("small", {}, "reference → output"));
  return element("figure", { className: "card" }, caption, element("div", { className: "confusions" }, ...lists));
}

function furthestAhead(set, [one, other], systems) {
  const lead = (index) => set.errors[other][index] - set.errors[one][index];
  const found = [...set.lines.keys()].filter((index) => lead(index) > 0).sort((a, b) => lead(b) - lead(a));
  const items = found.slice(0, MOST_DIFFERENT).map((index) => lineItem(set, index, systems));
  const share = `It is ahead on ${whole(found.length)} of ${whole(set.lines.length)} lines`;
  return [
    element("h3", {}, `Where ${set.systems[one]} is furthest ahead`),
    element("p", { className: "notes" }, `${share}, by each line's ${set.lineMetric}.${sampleNote(set)}`),
    element("ol", { className: `lines${set.short ? " short" : ""}` }, ...items),
  ];
}

function compare(part) {
  const choosers = ["one", "other"].map((name) => part.querySelector(`[name=${name}]`));
  onSet(part, (set, index) => {
    function refresh() {
      const pair = choosers.map((each) => each.selectedIndex);
      const systems = [...new Set(pair)];
      const cards = set.breakdowns.map((each) => barChart(each, systems));
      if (set.confusions) cards.push(confusionLists(set, systems));
      const orders = systems.length > 1 ? [pair, [pair[1], pair[0]]] : [];
      part.querySelector(".verdict").replaceChildren(...verdict(set, pair));
      part.querySelector(".breakdowns").replaceChildren(...cards);
      part.querySelector(".differences").replaceChildren(...orders.flatMap((order) => furthestAhead(set, order, systems)));
    }
    function changed() {
      choosers.forEach((each) => (each.wanted = each.value));
      refresh();
    }
    const options = () => set.systems.map((name, system) => new Option(name, set.bases[system]));
    choosers.forEach((chooser, place) => offer(chooser, options(), set.pair[place], changed));
    const [one, other] = choosers;
    if (one.value === other.value) other.selectedIndex = set.pair.find((system) => system !== one.selectedIndex) ?? 0;
    part.querySelectorAll(".set-tables").forEach((tables, place) => (tables.hidden = place !== index));
    refresh();
  });
}

// The lines that hold every word and every quoted phrase of the search, in any of their texts.
function matching(set, search) {
  const wanted = Array.from(search.normalize("NFC").toLowerCase().matchAll(/["“]([^"”]+)["”]?|\S+/g), (each) => each[1] ?? each[0]);
  return [...set.lines.keys()].filter((index) => {
    const texts = [set.sources[index], ...set.heard.map(([, heard]) => heard[index]), ...set.texts[index]];
    const all = wanted.length ? texts.join("\n").toLowerCase() : "";
    return wanted.every((each) => all.includes(each));
  });
}

// The order is that of its chooser: as in the set, worst for all, and then worst for each system.
function ordered(set, found, order) {
  if (order === 0) return found;
  const errors = set.errors[order - 2] ?? set.lines.map((_, index) => set.errors.reduce((sum, each) => sum + each[index], 0));
  return found.sort((a, b) => errors[b] - errors[a]);
}

function sideBySide(part) {
  const [order, search, more] = ["order", "search", "more"].map((name) => part.querySelector(`[name=${name}]`));
  const list = part.querySelector(".lines");
  onSet(part, (set) => {
    let found;
    function showMore() {
      const next = found.slice(list.children.length, list.children.length + LINES_AT_ONCE);
      list.append(...next.map((index) => lineItem(set, index, [...set.systems.keys()])));
      more.hidden = list.children.length === found.length;
    }
    function refresh() {
      found = ordered(set, matching(set, search.value), order.selectedIndex);
      const shown = `${whole(found.length)} of ${whole(set.lines.length)} lines`;
      part.querySelector(".count").textContent = `Beside each system is the line's ${set.lineMetric}. ${shown}.${sampleNote(set)}`;
      list.replaceChildren();
      showMore();
    }
    const worst = set.systems.map((name, index) => new Option(`Worst for ${name} first`, `system ${set.bases[index]}`));
    offer(order, [new Option("As in the set"), new Option("Worst for all first"), ...worst], 0, refresh);
    list.classList.toggle("short", set.short);
    search.oninput = refresh;
    more.onclick = showMore;
    refresh();
  });
}

document.querySelectorAll("[data-part=compare]").forEach(compare);
document.querySelectorAll("[data-part=outputs]").forEach(sideBySide);
