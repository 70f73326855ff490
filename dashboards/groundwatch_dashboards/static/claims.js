// Choosing a claim highlights its quote in the passages beside it.
export function chooseClaim(turn, number) {
  for (const element of turn.querySelectorAll(".chosen")) element.classList.remove("chosen");
  for (const element of turn.querySelectorAll(`[data-claims~="${number}"], [data-quotes~="${number}"]`)) {
    element.classList.add("chosen");
  }
  turn.querySelector("mark.chosen")?.scrollIntoView({ block: "nearest" });
}

for (const type of ["click", "focusin"]) {
  document.addEventListener(type, ({ target }) => {
    const claim = target.closest?.("[data-claims]");
    if (claim) chooseClaim(claim.closest(".turn"), claim.dataset.claims.split(" ").at(-1));
  });
}
