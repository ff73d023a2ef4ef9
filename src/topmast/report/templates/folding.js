// A long list shows its start, and a button that says how much there is. It is printed whole.
function unfold(element) {
  const list = element.closest(".folded");
  list?.classList.remove("folded");
  list?.querySelector(".more").remove();
}

// Makes sure that an item of a list is not folded away.
function uncover(item) {
  if (item.closest(".beyond")) unfold(item);
}

for (const button of document.querySelectorAll(".more")) {
  button.addEventListener("click", () => {
    const next = button.parentElement.querySelector(".beyond");
    unfold(button);
    next.tabIndex = -1;
    next.focus({ preventScroll: true }); // the keyboard goes on from where the list had stopped
  });
}

addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open], .screen-only)");
  for (const details of closed) details.open = true;
  chains.forEach(writeLetters);
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
