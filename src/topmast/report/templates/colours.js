// The ways to colour the model, and the legend that goes with each.
const CHAIN_COLOURS = [
  "#4477aa", "#ee6677", "#ccbb44", "#66ccee", "#aa3377", "#ee7733", "#332288", "#8c564b", "#c5a3ff", "#009988",
];
const MOST_NAMED = 4; // chains beside one colour of the legend

const pageColour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const asNumber = (colour) => parseInt(colour.slice(1), 16);

// Each gives the colour of a residue that was built.
const COLOURINGS = {
  trust: (chain, number) => chain.trustColours[number - 1],
  chain: (chain) => chain.colour,
};

function colourChains() {
  const trusts = Object.fromEntries(DATA.trusts.map((trust) => [trust, asNumber(pageColour(trust))]));
  [...chains.values()].forEach((chain, index) => {
    chain.colour = asNumber(CHAIN_COLOURS[index % CHAIN_COLOURS.length]);
    chain.trustColours = chain.trusts.map((trust) => trusts[trust]);
  });
}

function writeChainLegend() {
  byId("legend").prepend(...CHAIN_COLOURS.slice(0, chains.size).map((colour, index) => {
    const names = [...chains.keys()].filter((_, n) => n % CHAIN_COLOURS.length === index);
    const item = document.createElement("li");
    item.textContent = names.slice(0, MOST_NAMED).join(", ") + (names.length > MOST_NAMED ? ", …" : "");
    item.dataset.colouring = "chain";
    item.style.setProperty("--colour", colour);
    return item;
  }));
}

function followColouring() {
  for (const item of byId("legend").querySelectorAll("[data-colouring]")) {
    item.hidden = item.dataset.colouring !== controls.colour.value;
  }
  byId("legend").querySelector(".chosen").hidden = !chosen;
}

// A colouring as Mol* takes it.
function colourTheme(name) {
  const { StructureElement: { Location }, StructureProperties: of } = molstar.lib.structure;
  const kept = asNumber(pageColour("kept"));
  function color(place) {
    const atom = place.aUnit // a bond takes the colour of its first atom
      ? Location.create(place.aStructure, place.aUnit, place.aUnit.elements[place.aIndex])
      : place;
    if (!Location.is(atom)) return kept;
    const [chain, number] = [chains.get(of.chain.auth_asym_id(atom)), of.residue.auth_seq_id(atom)];
    return chain?.rows.has(number) ? COLOURINGS[name](chain, number) : kept;
  }
  const factory = (_, props) => ({ factory, granularity: "group", color, props });
  return {
    name, label: name, category: "Topmast", factory,
    getParams: () => ({}), defaultValues: {}, isApplicable: () => true,
  };
}

colourChains();
writeChainLegend();
followColouring();
controls.colour.addEventListener("change", followColouring);
onChoice(followColouring);
