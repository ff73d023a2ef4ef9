// The controls under the viewer. They hold its settings, so they work before it has started.
const controls = byId("controls").elements;

function writeContour() {
  const { background, step } = DATA.density;
  controls.level.value = (background + step * controls.contour.value).toPrecision(3);
  controls.contour.ariaValueText = controls.level.value;
}

function enlarge(wanted) {
  document.body.classList.toggle("enlarged", wanted);
  for (const covered of document.querySelectorAll("header, article")) covered.inert = wanted;
  controls.enlarge.textContent = wanted ? "Shrink" : "Enlarge";
  dispatchEvent(new Event("resize"));
}

if (DATA.density) {
  controls.contour.addEventListener("input", writeContour);
  controls.restore.addEventListener("click", () => {
    controls.contour.value = controls.contour.defaultValue;
    for (const type of ["input", "change"]) controls.contour.dispatchEvent(new Event(type, { bubbles: true }));
  });
  writeContour();
}
controls.enlarge.addEventListener("click", () => enlarge(!document.body.matches(".enlarged")));
addEventListener("keydown", ({ key }) => key === "Escape" && enlarge(false));
