
// Whole graphemes, so that a mark never loses its letter.
const graphemes = new Intl.Segmenter(undefined, { granularity: "grapheme" });

// Marks what the longest common subsequence with the reference leaves out.
function marked(output, reference, byCharacter) {
  const split = (text) => (byCharacter ? Array.from(graphemes.segment(text), (each) => each.segment) : text.split(" ").filter(Boolean));
  const [given, wanted] = [split(output), split(reference)];
  if (given.length * wanted.length > 1e6) return [output];
  const common = Array.from({ length: given.length + 1 }, () => new Uint16Array(wanted.length + 1));
  for (let i = given.length - 1; i >= 0; i--) {
    for (let j = wanted.length - 1; j >= 0; j--) {
      common[i][j] = given[i] === wanted[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const nodes = [];
  const space = byCharacter ? "" : " ";
  let [i, j] = [0, 0];
  while (i < given.length || j < wanted.length) {
    const [fromGiven, fromWanted] = [i, j];
    while ((i < given.length || j < wanted.length) && given[i] !== wanted[j]) {
      if (j === wanted.length || (i < given.length && common[i + 1][j] >= common[i][j + 1])) i++;
      else j++;
    }
    if (i > fromGiven) nodes.push(element("mark", {}, given.slice(fromGiven, i).join(space)), space);
    else if (j > fromWanted) nodes.push(element("span", { className: "gap" }));
    if (i < given.length) nodes.push(given[i] + space);
    i++;
    j++;
  }
  return nodes;
}

// One line of a set: its source, what cascades heard of it, its reference, and the outputs of some systems.
function lineItem(set, index, systems) {
  const entry = (name, attributes, ...text) => element("div", {}, element("dt", {}, ...name), element("dd", attributes, ...text));
  const [reference, ...outputs] = set.texts[index];
  const entries = set.sources.length ? [entry(["Source"], set.source, set.sources[index])] : [];
  for (const recognizer of new Set(systems.map((system) => set.heardBy[system]).filter((each) => each !== null))) {
    const [name, heard, spoken] = set.heard[recognizer];
    entries.push(entry([`Heard by ${name}`], set.source, ...marked(heard[index], spoken[index], set.heardByCharacter)));
  }
  entries.push(entry(["Reference"], set.target, reference));
  for (const system of systems) {
    const error = set.errors[system][index];
    const score = element("b", { title: set.lineMetric }, set.lineScoreIsError ? error : 100 - error);
    entries.push(entry([set.systems[system], score], set.target, ...marked(outputs[system], reference, set.byCharacter)));
  }
  return element("li", {}, element("small", {}, set.lines[index]), element("dl", {}, ...entries));
}

function sampleNote(set) {
  const total = whole(set.total);
  return set.lines.length < set.total ? ` The page holds a sample of the set's ${total} lines.` : "";
}
