// The bars say how far each residue is trusted; the letters and the viewer's colours follow them.
function* residuesOf(chain) {
  for (const stretch of chain.querySelectorAll(".bar span")) {
    for (let number = +stretch.dataset.first; number <= +stretch.dataset.last; number++) {
      yield { number, stretch };
    }
  }
}

// Letters are made when they are first shown, since a large assembly has very many.
function writeLetters(chain) {
  const letters = chain.querySelector(".letters");
  if (letters.hasChildNodes()) return;
  const { sequence } = chain.closest(".protein").dataset;
  for (const { number, stretch } of residuesOf(chain)) {
    if (number % 10 === 1) letters.append(document.createElement("div"));
    const letter = letters.lastChild.appendChild(document.createElement("span"));
    letter.textContent = sequence[number - 1];
    letter.className = stretch.className;
    letter.title = `${sequence[number - 1]}${number}`;
    const place = stretch.matches(".missing") ? stretch.dataset : { first: number, last: number };
    Object.assign(letter.dataset, place);
  }
}

for (const chain of document.querySelectorAll(".chain")) {
  const details = chain.querySelector("details");
  details.addEventListener("toggle", () => writeLetters(chain));
  if (details.open) writeLetters(chain);
}
