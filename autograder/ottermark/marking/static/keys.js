// The keyboard. The fields of points take only numbers, so the letters are shortcuts even there.

const SCROLL = { ArrowDown: 120, ArrowUp: -120 };

export function handleKey(event, form) {
  if (event.isComposing || event.altKey) return;
  const action = enterAction(event, form) ?? (form && formAction(event, form)) ?? pageAction(event, form);
  if (action) {
    event.preventDefault();
    // A key that is held down must not confirm, toggle or undo one thing after another.
    if (!event.repeat || [" ", "j", "k", ...Object.keys(SCROLL)].includes(event.key)) action();
  }
}

function enterAction(event, form) {
  const { key, target } = event;
  if (key !== "Enter") return null;
  const forced = event.ctrlKey || event.metaKey;
  if (target.form?.dataset.action) {
    const submits = forced || ("enter" in target.dataset && !event.shiftKey);
    return submits ? () => target.form.requestSubmit() : null;
  }
  const hasOwnUse = target.matches("textarea, a, button, summary");
  return form && (forced || !hasOwnUse) ? () => form.submit() : null;
}

function formAction(event, form) {
  const { key, target } = event;
  const { buttons, comment, numeric, rubric } = form.fields;
  if (event.ctrlKey || event.metaKey) return null;
  if (key === "Escape" && !document.querySelector(":popover-open")) return () => form.focus();

  if (rubric?.contains(target)) {
    const position = buttons.indexOf(target);
    if (key === "ArrowRight") return () => buttons[position + 1]?.focus();
    if (key === "ArrowLeft") return () => (buttons[position - 1] ?? rubric).focus();
  }
  if (target === numeric && key in SCROLL) return () => scrollBy(0, SCROLL[key]);
  // Space would replace the selected points, and so delete the mark.
  const isMidNumber = numeric.value && numeric.selectionStart === numeric.selectionEnd;
  if (key === " " && (target === rubric || (target === numeric && !isMidNumber))) {
    return () => scrollBy(0, innerHeight * (event.shiftKey ? -0.8 : 0.8));
  }
  if (isTyping(target, form)) return null;
  if (key === "c") return () => focusAtEnd(comment);
  if (key === "p") return () => form.focus(false);
  if (key === "r" && rubric) return () => form.focus(true);
  if (/^\d$/.test(key) && target !== numeric) {
    // After a click on the answer, a digit still does what it did before. No item has the number 0.
    form.focus(key === "0" && numeric === form.fields.points ? false : undefined);
    if (document.activeElement === rubric) return () => form.toggle(Number(key));
  }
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
  if (target === form?.fields.numeric) return !/^[-−+\d.,]*$/.test(target.value);
  return target.matches("input, textarea");
}

function focusAtEnd(field) {
  field.focus();
  field.setSelectionRange(field.value.length, field.value.length);
}
