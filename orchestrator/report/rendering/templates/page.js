"use strict";

const whole = (number) => number.toLocaleString(document.documentElement.lang);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function copy(button, block) {
  let outcome = "Copied";
  try {
    await navigator.clipboard.writeText(block.textContent);
  } catch {
    // A page that is not served securely has no clipboard, so the reader copies the selection.
    getSelection().selectAllChildren(block);
    outcome = "Selected";
  }
  button.textContent = document.getElementById("said").textContent = outcome;
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

function save(name, block) {
  const mark = name.endsWith(".csv") ? "\ufeff" : ""; // without it, Excel guesses the encoding
  element("a", { href: URL.createObjectURL(new Blob([mark, block.textContent])), download: name }).click();
}

document.addEventListener("click", ({ target }) => {
  const block = target.closest(".copyable")?.querySelector("pre");
  if (target.matches("[data-copy]")) copy(target, block);
  if (target.matches("[data-save]")) save(target.dataset.save, block);
});
document.addEventListener("submit", (event) => event.preventDefault());
