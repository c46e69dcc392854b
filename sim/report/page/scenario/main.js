// The page of a scenario. Its data are the JSON report, each model's latency at every percent, and the traced window.

const modelColours = ["blue", "amber", "teal", "violet", "pink", "steel"];
const modelColour = (index) => modelColours[index % modelColours.length];

function main({ report, percentiles, window: traced }) {
  const { scenario, devices, models, notices, stall } = report;
  const heading = masthead(scenario.path.split("/").at(-1), [
    counted(models.length, "model"),
    counted(devices.length, "device"),
    `measured from ${tickLabel(scenario.warm_up_ms)} to ${tickLabel(scenario.duration_ms)} ms`,
    `seed ${scenario.seed}`,
  ]);
  if (stall.length > 0) return [heading, alarmCard({ id: "stall", title: "A schedule stalls" }, stall)];

  const selection = createSelection();
  return [
    heading,
    html("div", { class: "models", id: "models" }, models.map(modelCard)),
    notices.length > 0 && card({ id: "notices", title: "Notices" }, lineList(notices)),
    timelineCard(models, traced),
    html("div", { class: "columns" }, utilisationCard(report), latencyCard(models, percentiles, selection)),
    stagesCard(models),
    card({ id: "about", title: "Devices" }, factList(devices.map((device) => [device.name,
      `${device.chip}: ${counted(device.tiles, "tile")} at ${fixed(device.dpu_clock_mhz, 0)} MHz, ` +
      `${device.ddr} DDR at ${fixed(device.ddr_bandwidth_gb_s)} GB/s. Awake ${percent(device.awake_percent)} of the time, ` +
      `it draws a mean of ${fixed(device.power_w, 3)} W, and its DDR traffic ${fixed(device.ddr_power_w, 3)} W. ${device.validation}`]))),
  ];
}
