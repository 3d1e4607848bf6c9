"use strict";
const filter = /** @type {HTMLInputElement} */ (document.getElementById("filter"));
const links = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("nav li")]);
const sections = [...document.querySelectorAll("section")];
const texts = sections.map((section) => section.textContent.toLowerCase());

/** Shows the sections that have every word of the filter. @returns {void} */
function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/);
  sections.forEach((section, i) => {
    section.hidden = links[i].hidden = !words.every((word) => texts[i].includes(word));
  });
  const shown = sections.filter((section) => !section.hidden).length;
  document.getElementById("count").textContent = `${shown} of ${sections.length} shown`;
}

filter.addEventListener("input", applyFilter);
applyFilter();
