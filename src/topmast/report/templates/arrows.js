// A row of many items is one stop for Tab, and the arrow keys go along it.
function walkWithArrows(row, items, stride) {
  let stop = items[0];
  stop.tabIndex = 0;
  row.addEventListener("focusin", ({ target }) => {
    stop.tabIndex = -1;
    (stop = target).tabIndex = 0;
  });
  row.addEventListener("keydown", (event) => {
    const step = {
      ArrowLeft: -1, ArrowRight: 1, ArrowUp: -stride, ArrowDown: stride,
      Home: -Infinity, End: Infinity, Enter: 0, " ": 0,
    }[event.key];
    if (step === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const item = items[Math.max(0, Math.min(items.indexOf(event.target) + step, items.length - 1))];
    item.click();
    bringIntoView(item);
  });
}

function bringIntoView(item) {
  uncover(item);
  item.focus({ preventScroll: true });
  item.scrollIntoView({ block: "nearest" });
}
