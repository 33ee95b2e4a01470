"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const panels = all("article");
const radios = all("[role=radio]");
const last = panels.length - 1;
let current;

function choose(row) {
  current = Math.min(Math.max(row, 0), last);
  panels.forEach((panel, index) => (panel.hidden = index !== current));
  radios.forEach((radio, index) => {
    radio.setAttribute("aria-checked", index === current);
    radio.setAttribute("tabindex", index === current ? 0 : -1);
  });
  for (const element of all("[data-row]")) {
    element.classList.toggle("current", Number(element.dataset.row) === current);
  }
  for (const button of all("[data-step]")) {
    button.setAttribute("aria-disabled", !panels[current + Number(button.dataset.step)]);
  }
  revealInTable();
}

// Unlike scrollIntoView, this never moves the page.
function revealInTable() {
  const list = document.querySelector(".front");
  const { offsetTop: top, offsetHeight: height } = list.querySelector(".current");
  const least = top + 2 * height - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, least), top - 2 * height);
}

// Many browsers show no scroll bar until it is used.
new ResizeObserver(([{ target: list }]) => {
  document.querySelector(".more").hidden = list.scrollHeight <= list.clientHeight;
}).observe(document.querySelector(".front"));

document.addEventListener("click", ({ target }) => {
  const { row, step } = target.closest("[data-row], [data-step]")?.dataset ?? {};
  if (row) choose(Number(row));
  if (step) choose(current + Number(step));
});

document.querySelector("nav").addEventListener("keydown", (event) => {
  const row = {
    ArrowLeft: current - 1,
    ArrowUp: current - 1,
    ArrowRight: current + 1,
    ArrowDown: current + 1,
    Home: 0,
    End: last,
  }[event.key];
  if (row === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  choose(row);
  if (radios.includes(event.target)) radios[current].focus({ preventScroll: true });
});

// Pointing at a node fades every link but its own.
for (const drawing of all(".drawing")) {
  const show = (node) => {
    for (const link of all("[data-joins]", drawing)) {
      link.classList.toggle("faded", !!node && !link.dataset.joins.split(" ").includes(node));
    }
  };
  drawing.addEventListener("mouseover", ({ target }) => show(target.closest("[data-node]")?.dataset.node));
  drawing.addEventListener("mouseleave", () => show(null));
}

choose(Number(document.querySelector("main").dataset.chosen));
