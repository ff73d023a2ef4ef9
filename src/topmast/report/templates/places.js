// Going through the places to check. The row stays marked while its neighbourhood is explored.
const placeRows = [...document.querySelectorAll("#places tr[data-first]")];
let placeIndex = -1;

function markPlace(index) {
  placeRows[placeIndex]?.removeAttribute("aria-current");
  placeRows[(placeIndex = index)].ariaCurrent = "true";
  uncover(placeRows[index]);
  byId("position").value = `${index + 1} of ${placeRows.length}`;
}

// From the last place, the next is the first.
function stepThroughPlaces(step) {
  const from = placeIndex < 0 ? (step > 0 ? -1 : 0) : placeIndex;
  markPlace((from + step + placeRows.length) % placeRows.length);
  choose(placeOf(placeRows[placeIndex]));
}

if (placeRows.length) {
  placeRows.forEach((row, index) => row.addEventListener("click", () => markPlace(index)));
  byId("previous").addEventListener("click", () => stepThroughPlaces(-1));
  byId("next").addEventListener("click", () => stepThroughPlaces(1));
  byId("back").addEventListener("click", () => {
    stepThroughPlaces(0);
    enlarge(false);
    bringIntoView(placeRows[placeIndex].querySelector("button"));
  });
}
