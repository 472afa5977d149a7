"use strict";
// Search and filters. Without this the page is whole, and only lacks them.
const form = document.getElementById("filters");
const entries = [...document.querySelectorAll(".entry")];
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
// `ADR 12`, `adr-012` and `0012` are one id, and so are `D-1` and `D001`.
const keyOf = (id) => fold(id).replace(/^\s*adr|[^\p{L}\p{N}]+/gu, "").replace(/(?<!\d)0+(?=\d)/, "");
const keys = entries.map((entry) => {
  const id = entry.querySelector(".id");
  return [keyOf(id.dataset.id), keyOf(id.textContent)];
});
const isMeant = (index, key) => key !== "" && keys[index].includes(key);
let texts;

function filter() {
  const words = fold(form.elements.words.value).split(/\s+/).filter(Boolean);
  const chosen = [...form.querySelectorAll("select")].filter((select) => select.value);
  const textOf = (entry) => [...entry.querySelectorAll("summary, .body > *")].map((part) => part.textContent).join(" ");
  texts ??= words.length ? entries.map((entry) => fold(textOf(entry))) : undefined;
  const key = keyOf(form.elements.words.value);
  let shown = 0;
  entries.forEach((entry, index) => {
    const fits =
      chosen.every((select) => entry.dataset[select.name] === select.value) &&
      (isMeant(index, key) || words.every((word) => texts[index].includes(word)));
    if (entry.hidden === fits) entry.hidden = !fits;
    shown += fits;
  });
  const count = (number) => number.toLocaleString("en");
  document.getElementById("shown").textContent = `${count(shown)} of ${count(entries.length)} shown`;
}

function reveal(anchor) {
  const entry = document.getElementById(anchor);
  if (!entry?.matches(".entry")) return;
  if (entry.hidden) {
    form.reset();
    filter();
  }
  entry.open = true;
  entry.firstElementChild.focus({ preventScroll: true });
  entry.scrollIntoView();
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const key = keyOf(form.elements.words.value);
    const entry = entries.find((one, index) => !one.hidden && isMeant(index, key)) ?? entries.find((one) => !one.hidden);
    if (entry) {
      entry.open = true;
      entry.firstElementChild.focus();
    }
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.ctrlKey && !event.metaKey && event.target !== form.elements.words) {
      event.preventDefault();
      form.elements.words.focus();
    }
  });
  // A link to where the page already is changes no hash.
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (link?.hash === location.hash) reveal(link.getAttribute("href").slice(1));
  });
  const follow = () => reveal(new URLSearchParams(`id=${location.hash.slice(1)}`).get("id"));
  addEventListener("hashchange", follow);
  filter();
  follow();
}
