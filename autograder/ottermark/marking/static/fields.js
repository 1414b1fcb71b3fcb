// The fields of a mark: its points, or its rubric items with an adjustment, and its comment.

const part = (id) => document.getElementById(id);

export class Fields {
  points = part("points");
  adjustment = part("adjustment");
  comment = part("comment");
  rubric = part("rubric");
  #items = [];

  /** Typed points stay behind the items, and count again when the last item is taken off. */
  get values() {
    const itemised = this.#items.length > 0;
    return {
      points: itemised ? "" : this.points.value.trim(),
      items: this.#items,
      adjustment: itemised ? this.adjustment.value.trim() : "",
      comment: this.comment.value.trim(),
    };
  }

  /** A field that already says the same is left alone, and its cursor with it. */
  set values({ points, items, adjustment, comment }) {
    for (const [name, text] of Object.entries({ points, adjustment, comment })) {
      if (this[name].value.trim() !== text) this[name].value = text;
    }
    this.#items = items.filter((number) => this.#button(number));
    this.#draw();
  }

  get buttons() {
    return [...(this.rubric?.querySelectorAll("[data-item]") ?? [])];
  }

  /** The field that takes a number now. */
  get numeric() {
    return this.#items.length ? this.adjustment : this.points;
  }

  /** It returns whether the rubric has such an item. */
  toggle(number, on = !this.#items.includes(number)) {
    if (!this.#button(number)) return false;
    const others = this.#items.filter((each) => each !== number);
    this.#items = on ? [...others, number].sort((a, b) => a - b) : others;
    this.#draw();
    return true;
  }

  showSum(points) {
    part("sum").textContent = points ?? "…";
  }

  #button(number) {
    return this.buttons.find((button) => Number(button.dataset.item) === number);
  }

  #draw() {
    for (const button of this.buttons) {
      button.setAttribute("aria-pressed", this.#items.includes(Number(button.dataset.item)));
    }
    this.points.hidden = this.#items.length > 0;
    part("sum").hidden = part("adjusting").hidden = !this.points.hidden;
  }
}

const scoring = ({ points, items, adjustment }) => ({ points, items, adjustment });
const equal = (one, other) => JSON.stringify(one) === JSON.stringify(other);

export function same(one, other) {
  return equal(scoring(one), scoring(other)) && one.comment === other.comment;
}

/** Mine where I changed what I had started from, and otherwise theirs. */
export function merged(base, mine, theirs) {
  return {
    ...scoring(equal(scoring(base), scoring(mine)) ? theirs : mine),
    comment: (base.comment === mine.comment ? theirs : mine).comment,
  };
}
