// The page of one run.

function main(data) {
  const run = readRun(data);
  const { blob, chip } = run.report;
  const [selection, sumSelection] = [createSelection(), createSelection()];
  selection.listen((layer) => layer && sumSelection.set(null));
  sumSelection.listen((sum) => sum && selection.set(null));
  addEventListener("keydown", (event) => event.key === "Escape" && [selection, sumSelection].forEach((each) => each.set(null)));
  const timeline = timelineCard(run, selection, sumSelection);
  return [
    masthead(blob.path.split("/").at(-1), [
      chip.name.includes(blob.platform) ? chip.name : `${chip.name}, NPU ${blob.platform}`,
      `${blob.tiles} of ${counted(chip.tiles, "tile")} at ${fixed(chip.dpu_clock_mhz, 0)} MHz`,
      `DDR at ${fixed(chip.ddr_bandwidth_gb_s)} GB/s`,
      chip.management,
    ]),
    stallCard(run),
    valuesCard(run.report),
    levelCards(run),
    noticesCard(run),
    timeline.element,
    html("div", { class: "columns" }, !run.stalled && findingsCard(run, selection), rooflineCard(run, selection)),
    sumsCards(run.report, sumSelection, "A click picks out its tasks in the timeline."),
    layersCard(run, selection),
    aboutCard(run),
    selectionBar(run, selection, timeline.reveal),
  ];
}
