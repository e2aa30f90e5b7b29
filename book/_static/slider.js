// The static form of minilib.widgets.slider: display the selected frame.
document.addEventListener("input", ({ target }) => {
  const slider = target.closest(".frame-slider");
  if (!slider) return;
  const frames = [...slider.querySelectorAll("img")];
  const selectedIndex = target.valueAsNumber;
  for (const [index, frame] of frames.entries()) {
    frame.hidden = index !== selectedIndex;
  }
  const { label } = frames[selectedIndex].dataset;
  slider.querySelector("output").textContent = label;
  target.setAttribute("aria-valuetext", label);
});
