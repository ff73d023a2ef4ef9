// The residues that are being looked at. Every part of the page follows this one value.
// It is null for the whole model, or { chain, first, last }, and perhaps a `reason` to look there.
// A residue that was clicked in the viewer also has the name that the model gives it, as `picked`.
let chosen = null;

function choose(place) {
  chosen = place;
  document.dispatchEvent(new Event("choice"));
}

const onChoice = (listener) => document.addEventListener("choice", listener);

function placeOf(element) {
  const { first, last, reason } = element.dataset;
  return { chain: element.closest("[data-chain]").dataset.chain, first: +first, last: +last, reason };
}

// With its controls, if there is room for them.
function showViewer() {
  for (const part of document.querySelectorAll("aside, #stage")) part.scrollIntoView({ block: "nearest" });
}

document.querySelector("article").addEventListener("click", ({ target }) => {
  const element = target.closest("[data-first]");
  if (!element) return;
  choose(placeOf(element));
  showViewer();
});
byId("whole").addEventListener("click", () => choose(null));
