// Makes a button with `data-copy`, which holds a string in JSON, put that string on the clipboard.

/** How long the button says what happened, in milliseconds. */
const NOTICE = 2000;

/**
 * `navigator.clipboard` exists only on HTTPS and on loopback.
 * @param {string} text
 */
async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  /** @param {ClipboardEvent} event */
  const fill = (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const isDone = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!isDone) throw new Error("the browser refused to copy");
}

document.addEventListener("click", async ({ target }) => {
  if (!(target instanceof HTMLElement) || !target.dataset.copy) return;
  const label = (target.dataset.label ??= String(target.textContent));
  target.textContent = await copy(JSON.parse(target.dataset.copy)).then(() => "Copied", () => "Could not copy");
  setTimeout(() => (target.textContent = label), NOTICE);
});
