// The lists, each folded under its name. They are changed by voice only.

const hasSideColumn = () => matchMedia("(min-width: 64rem)").matches; // as in style.css

export function showLists(container, template, lists) {
  const wasOpen = new Map([...container.children].map((fold) => [fold.dataset.name, fold.open]));
  const folds = lists.map(({ name, items }) => {
    const fold = template.content.firstElementChild.cloneNode(true);
    fold.dataset.name = name;
    fold.open = wasOpen.get(name) ?? hasSideColumn();
    fold.querySelector(".name").textContent = `${name} list`;
    fold.querySelector(".count").textContent = items.length;
    fold.querySelector("ul").append(...items.map(listItem));
    return fold;
  });
  container.replaceChildren(...folds);
}

function listItem(text) {
  return Object.assign(document.createElement("li"), { textContent: text, dir: "auto" });
}
