// A link to a <template> shows it in the browser that holds it.
function show(id) {
  const template = document.getElementById(id);
  if (!(template instanceof HTMLTemplateElement)) return null;
  const browser = template.closest(".browser"), pane = browser.querySelector("article");
  pane.replaceChildren(template.content.cloneNode(true));
  pane.scrollTop = 0;
  for (const link of browser.querySelectorAll("nav a")) {
    const current = link.hash === "#" + id;
    link.toggleAttribute("aria-current", current);
    const list = link.parentElement, top = link.offsetTop;
    if (current && (top < list.scrollTop || top > list.scrollTop + list.clientHeight)) list.scrollTop = top - 80;
  }
  return browser;
}

function follow() {
  show(location.hash.slice(1))?.scrollIntoView({ block: "nearest" });
}

for (const template of document.querySelectorAll("template[data-first]")) show(template.id);
addEventListener("hashchange", follow);
follow();

for (const input of document.querySelectorAll(".browser input")) {
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(" ");
    for (const link of input.nextElementSibling.children) {
      link.hidden = !words.every((word) => link.textContent.toLowerCase().includes(word));
    }
  });
}

for (const button of document.querySelectorAll("[data-save]")) {
  button.addEventListener("click", () => {
    const text = new XMLSerializer().serializeToString(button.closest("figure").querySelector("svg"));
    const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
    Object.assign(document.createElement("a"), { href, download: button.dataset.save }).click();
  });
}
