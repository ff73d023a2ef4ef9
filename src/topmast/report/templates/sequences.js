// Each chain's bar and numbered letters, with the chosen residues marked on both.
const BLOCK = 10; // letters under one number

// Letters are made when they are first shown, since a large assembly has very many.
function writeLetters(chain) {
  if (chain.letters) return;
  const row = chain.element.querySelector(".letters");
  chain.letters = [...chain.sequence].map((text, index) => {
    const number = index + 1;
    if (index % BLOCK === 0) row.appendChild(document.createElement("div")).dataset.number = number;
    const letter = row.lastChild.appendChild(document.createElement("span"));
    const title = `${residueName(chain, text)} ${number}`;
    Object.assign(letter, { textContent: text, title, ariaLabel: title, role: "button", tabIndex: -1 });
    Object.assign(letter.dataset, { first: number, last: number, trust: chain.trusts[index] });
    letter.classList.toggle("changed", chain.changes.has(number));
    return letter;
  });
  walkWithArrows(row, chain.letters, BLOCK);
  markChosen();
}

function showLetters(chain) {
  writeLetters(chain);
  chain.element.querySelector("details").open = true;
}

function markChosen() {
  for (const marked of document.querySelectorAll(".chain .chosen")) marked.classList.remove("chosen");
  const chain = chains.get(chosen?.chain);
  if (!chain) return;
  const { first, last } = chosen;
  const share = (residues) => `${(100 * residues) / chain.sequence.length}%`;
  const cursor = chain.element.querySelector(".cursor");
  Object.assign(cursor.style, { left: share(first - 1), width: share(last - first + 1) });
  for (const element of [cursor, ...(chain.letters?.slice(first - 1, last) ?? [])]) {
    element.classList.add("chosen");
  }
}

for (const chain of chains.values()) {
  const [bar, details] = chain.element.querySelectorAll(".bar, details");
  walkWithArrows(bar, [...bar.querySelectorAll("button")], 1);
  details.addEventListener("toggle", () => writeLetters(chain));
  if (details.open) writeLetters(chain);
}
onChoice(markChosen);
