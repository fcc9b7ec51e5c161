// Files dropped on the page, and keys. Everything else is plain forms and links.
const box = document.querySelector("textarea");
const source = document.querySelector("input[name=source]");

async function load(files) {
  if (!files.length) return;
  const texts = await Promise.all([...files].map((file) => file.text()));
  box.value = texts.join("\n\n");
  if (source) source.value = files[0].name;
  box.form.requestSubmit();
}

if (box) {
  box.addEventListener("input", () => source && (source.value = ""));
  box.addEventListener("keydown", (event) => {
    const oneLine = box.name === "structures" && !event.shiftKey;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey || oneLine)) {
      event.preventDefault();
      box.form.requestSubmit();
    }
  });
}

const chooser = document.querySelector("input[type=file]");
if (chooser) {
  chooser.addEventListener("change", () => load(chooser.files));
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    box.classList.add("target");
  });
  document.addEventListener("dragleave", () => box.classList.remove("target"));
  document.addEventListener("drop", (event) => {
    box.classList.remove("target");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    load(event.dataTransfer.files);
  });
}

document.addEventListener("submit", (event) => {
  if (event.submitter?.name !== "download") document.body.classList.add("busy");
});
addEventListener("pageshow", () => document.body.classList.remove("busy"));
