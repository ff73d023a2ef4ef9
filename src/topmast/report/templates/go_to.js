// The box that takes "C 200", "C:200-210", or "200" in the chain that is being looked at.
const ADDRESS = /^(?<name>.*?)[\s:/,]*(?<from>\d+)(?:\s*[-–]\s*(?<to>\d+))?$/;

// Returns what is wrong with the text, if anything is.
function goTo(text) {
  const { name, from, to = from } = ADDRESS.exec(text.trim())?.groups ?? {};
  if (!from) return `Give a chain and a number, such as ${byId("go-to").elements.address.placeholder}.`;
  const chain = name
    ? chains.get(name) ?? chains.get(name.toUpperCase())
    : chains.get(chosen?.chain) ?? chains.values().next().value;
  if (!chain) return `No chain ${name} was built.`;
  const [first, last] = [Math.min(from, to), Math.max(from, to)];
  const { length } = chain.sequence;
  if (first < 1 || last > length) return `Chain ${chain.name} has residues 1 to ${length}.`;
  showLetters(chain);
  choose({ chain: chain.name, first, last });
  showViewer();
  bringIntoView(chain.letters[first - 1]);
  return "";
}

byId("go-to").addEventListener("submit", (event) => {
  event.preventDefault();
  const { address, fault } = event.target.elements;
  fault.value = goTo(address.value);
});
