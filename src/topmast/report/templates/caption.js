// The line under the viewer, which says what is shown.
const NOT_BUILT = "not built; the nearest built residues are shown.";

const residueName = (chain, letter) => (chain.kind ? letter : DATA.names[letter] ?? letter);
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

// A guessed residue is the one with the best DAQ, which therefore says nothing.
function scoresOf(chain, numbers) {
  const backbone = ["backbone confidence", chain.backbone_confidence];
  const scores = chain.given ? [["confidence", chain.confidence], backbone, ["DAQ", chain.daq]] : [backbone];
  return scores.filter(([, values]) => values)
    .map(([title, values]) => `${title} ${mean(numbers.map((n) => values[chain.rows.get(n)])).toFixed(2)}`)
    .join(", ");
}

function describeResidue({ chain: name, first: number, picked }) {
  const chain = chains.get(name);
  const built = chain?.rows.has(number);
  if (picked && !built) return [`Chain ${name}, ${picked} ${number}`, "kept as it was given."];
  const title = `Chain ${name}, ${residueName(chain, chain.sequence[number - 1])} ${number}`;
  if (!built) return [title, NOT_BUILT];
  const seen = chain.changes.get(number);
  const remark = seen ? `the density shows ${residueName(chain, seen)}; ` : chain.given ? "" : "a guess; ";
  return [title, `${remark}${scoresOf(chain, [number])}.`];
}

function describeStretch({ chain: name, first, last, reason }) {
  const chain = chains.get(name);
  const built = chain.builtBetween(first, last);
  const title = `Chain ${name}, ${first}–${last}`;
  if (!built.length) return [title, NOT_BUILT];
  return [title, `${reason ? `${reason}. Mean` : "mean"} ${scoresOf(chain, built)}.`];
}

function describe(place) {
  if (!place) return ["Whole model", "click a residue to see its atoms in the density."];
  return place.first === place.last ? describeResidue(place) : describeStretch(place);
}

function writeCaption() {
  [byId("shown").textContent, byId("about").textContent] = describe(chosen);
}

onChoice(writeCaption);
writeCaption();
