// Finding a class by typing. One list of matches serves every field on the page.

const MOST_MATCHES = 8;

/** Whether a key belongs to an input method, such as Enter that accepts a Pinyin candidate. */
export function isComposing(event) {
  // Safari ends the composition before it sends that key, and marks it only by this code.
  return event.isComposing || event.keyCode === 229;
}

function plain(text) {
  return text.normalize("NFKC").toLowerCase();
}

/** The classes that have every typed word: an equal name first, then those that start with it. */
function matches(classes, typed) {
  const wanted = plain(typed);
  const words = wanted.split(/[\s>]+/).filter(Boolean);
  const rank = (name) =>
    [name === typed, plain(name) === wanted, plain(name).startsWith(wanted), true].indexOf(true);
  return classes
    .filter((name) => words.every((word) => plain(name).includes(word)))
    .sort((one, other) => rank(one) - rank(other))
    .slice(0, MOST_MATCHES);
}

export class Finder {
  #list = document.getElementById("found");
  #field = null;

  /** `classes` may grow. `choose(field, name)` is called with null if the field is just left. */
  constructor(classes, choose) {
    Object.assign(this, { classes, choose });
    for (const field of document.querySelectorAll(".finder input")) this.#attach(field);
    // The field must keep the focus, or the list would close before the click.
    this.#list.addEventListener("mousedown", (event) => event.preventDefault());
    this.#list.addEventListener("click", (event) => this.#take(event.target.closest("li")));
  }

  #attach(field) {
    field.removeAttribute("list");
    field.setAttribute("role", "combobox");
    field.setAttribute("aria-controls", this.#list.id);
    field.setAttribute("aria-expanded", false);
    // While Pinyin is composed the field holds Latin letters, which name no class.
    field.addEventListener("input", (event) => event.isComposing || this.#open(field));
    field.addEventListener("compositionend", () => this.#open(field));
    field.addEventListener("focus", () => this.#open(field));
    field.addEventListener("blur", () => this.#close());
    field.addEventListener("keydown", (event) => this.#onKey(field, event));
  }

  #open(field) {
    const typed = field.value.trim();
    const options = matches(this.classes, typed).map((name) => this.#option(name, name));
    if (typed && !this.classes.includes(typed)) {
      options.push(this.#option(typed, `＋ ${this.#list.dataset.new} “${typed}”`));
    }
    options.forEach((option, place) => (option.id = `found-${place}`));
    this.#field = field;
    this.#list.replaceChildren(...options);
    field.after(this.#list);
    this.#list.hidden = !options.length;
    field.setAttribute("aria-expanded", !this.#list.hidden);
    this.#highlight(typed ? options[0] : null);
    this.#list.scrollIntoView({ block: "nearest" });
  }

  #option(name, caption) {
    const option = document.createElement("li");
    option.setAttribute("role", "option");
    option.dataset.name = name;
    option.textContent = caption;
    return option;
  }

  #close() {
    this.#list.hidden = true;
    this.#field?.setAttribute("aria-expanded", false);
  }

  #highlight(chosen) {
    for (const option of this.#list.children) option.setAttribute("aria-selected", option === chosen);
    this.#field.setAttribute("aria-activedescendant", chosen?.id ?? "");
  }

  #onKey(field, event) {
    if (isComposing(event)) return;
    const chosen = this.#list.querySelector("[aria-selected=true]");
    if (event.key === "ArrowDown") {
      this.#highlight(chosen?.nextElementSibling ?? this.#list.firstElementChild);
    } else if (event.key === "ArrowUp") {
      this.#highlight(chosen?.previousElementSibling ?? this.#list.lastElementChild);
    } else if (event.key === "Enter") {
      this.#take(chosen);
    } else if (event.key === "Escape") {
      field.value = "";
      this.choose(field, null);
    } else {
      return;
    }
    event.preventDefault();
  }

  #take(option) {
    if (!option) return;
    this.#field.value = "";
    this.#close();
    this.choose(this.#field, option.dataset.name);
  }
}
