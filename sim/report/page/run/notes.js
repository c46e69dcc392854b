// What to know before trusting the figures: a stall, the notices, and what the timing was compared with.

function stallCard({ report, stalled }) {
  if (!stalled) return null;
  const heading = { id: "stall", title: "The schedule stalls", note: "The page shows only the tasks that ended." };
  return alarmCard(heading, report.stall);
}

const noticesCard = ({ report: { notices } }) =>
  notices.length > 0 && card({ id: "notices", title: "Notices", note: "What was assumed or not modelled." }, lineList(notices));

function aboutCard({ report, deviceUs, stalled }) {
  const { blob, chip, counts, assumed_us: assumed, first_latency_us: first } = report;
  const recovered = "Recovered from the descriptors. For the model's own, run the model with --profile.";
  return card({ id: "about", title: "About this run" }, factList([
    ["Blob", blob.path],
    ["Timing", `${chip.harness} harness, ${chip.pace} pace.`],
    ["Validation", chip.validation],
    ["Assumed", `${percent(assumed.default_shave_costs, deviceUs)} of the device latency rests on unmeasured SHAVE costs, ` +
      `${percent(assumed.densities, deviceUs)} on assumed densities, and ${percent(assumed.strided_runs, deviceUs)} on the cost of strides.`],
    ["Layer names", report.layer_names === "profiled" ? "The model's own. Profiling adds tasks, so take totals from a plain blob." : recovered],
    ["First inference", !stalled && `${microseconds(first.device)} on the device and ${microseconds(first.end_to_end)} end to end, with cold caches.`],
    ["Compiler", blob.compiler_estimate_us && `Estimates ${microseconds(blob.compiler_estimate_us)} on the device; the simulation does not use that.`],
    ["Tasks", `${fixed(counts.dma, 0)} DMA, ${fixed(counts.dpu_invariants, 0)} DPU in ${counted(counts.dpu_variants, "variant")}, ${fixed(counts.shave, 0)} SHAVE.`],
  ]));
}
