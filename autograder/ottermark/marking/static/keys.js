// The keyboard. The points field takes only numbers, so the letters are shortcuts even there.

const SCROLL = { ArrowDown: 120, ArrowUp: -120 };

export function handleKey(event, form) {
  if (event.isComposing || event.altKey) return;
  if (event.key === "Enter" && event.repeat && event.target !== form?.comment) {
    // Holding Enter must not confirm one flagged mark after another.
    event.preventDefault();
    return;
  }
  const action = (form && formAction(event, form)) ?? pageAction(event, form);
  if (action) {
    event.preventDefault();
    action();
  }
}

function formAction(event, form) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey) {
    return key === "Enter" ? () => form.points.form.requestSubmit() : null;
  }
  if (key === "Escape" && !document.querySelector(":popover-open")) return () => form.focus();

  const { reusable } = form;
  const position = reusable.indexOf(target);
  if (position >= 0) {
    if (/^\d$/.test(key)) return () => reusable[key - 1]?.click();
    if (key === "ArrowDown") return () => reusable[position + 1]?.focus();
    if (key === "ArrowUp") return () => reusable[position - 1]?.focus();
  }
  if (target === form.points && key in SCROLL) return () => scrollBy(0, SCROLL[key]);
  if (isTyping(target, form)) return null;
  if (key === "c") return () => focusAtEnd(form.comment);
  if (key === "r" && reusable.length) return () => reusable[0].focus();
  // After a click on the answer, a digit still starts a mark.
  if (/^\d$/.test(key) && target !== form.points && target.id !== "status") form.focus();
  return null;
}

function pageAction(event, form) {
  if (event.ctrlKey || event.metaKey || isTyping(event.target, form)) return null;
  const control = [...document.querySelectorAll("[data-key]")].find(
    (each) => each.dataset.key === event.key,
  );
  return control && (() => (control.matches("input") ? control.focus() : control.click()));
}

function isTyping(target, form) {
  if (target === form?.points) return !/^[\d.,]*$/.test(target.value);
  return target.matches("input, textarea");
}

function focusAtEnd(field) {
  field.focus();
  field.setSelectionRange(field.value.length, field.value.length);
}
