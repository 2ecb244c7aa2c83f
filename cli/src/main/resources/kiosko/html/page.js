const COLOURS = { broadcast: "#24855b", shuffle: "#c5382c", join: "#2f6fb0", scan: "#7b8794", other: "#b8c1cb" };
const number = (value) => value.toLocaleString("en-US", { minimumFractionDigits: Number.isInteger(value) ? 0 : 2, maximumFractionDigits: 2 });
const depth = (node) => 1 + Math.max(0, ...node.children.map(depth));

// Each kind of chart gives its height in pixels and its ECharts option.
const KINDS = {
  bars: (chart) => [70 + 26 * chart.labels.length, {
    grid: { left: 8, right: 110, top: 32, bottom: 8, containLabel: true },
    xAxis: { type: "value", show: false },
    yAxis: { type: "category", inverse: true, data: chart.labels, axisTick: { show: false }, axisLabel: { width: 220, overflow: "truncate" } },
    series: [{
      type: "bar", data: chart.values, color: COLOURS.join,
      label: { show: true, position: "right", formatter: (bar) => number(bar.value) },
    }],
  }],

  plan: (chart) => {
    const toNode = (node) => ({
      name: [node.label.split(" ")[0] === "Scan" ? node.label : node.label.replace(/ (Inner|\w+Outer)/, ""), node.figures].join("\n").trim(),
      itemStyle: { color: COLOURS[node.kind], borderColor: COLOURS[node.kind] },
      children: node.children.map(toNode),
    });
    return [70 + 40 * depth(chart.plan), {
      series: [{
        type: "tree", orient: "TB", data: [toNode(chart.plan)], initialTreeDepth: -1, expandAndCollapse: false,
        left: -60, right: 70, top: 44, bottom: 24, symbol: "circle", symbolSize: 12, edgeShape: "polyline",
        label: { position: "right", align: "left", fontSize: 11, lineHeight: 13 },
      }],
    }];
  },

  timeline: (chart) => {
    const line = (name, column, color) => ({
      type: "line", name, color, showSymbol: false, step: "end", data: chart.samples.map((sample) => [sample[0], sample[column]]),
    });
    const end = chart.samples[chart.samples.length - 1][0];
    const bands = chart.faults.filter((fault) => fault.fired).map((fault, index) => [
      { name: fault.fault, xAxis: fault.at_seconds, label: { position: "insideTopLeft", color: "#8c231a", offset: [0, 16 * (index % 3)] } },
      { xAxis: fault.recovery_seconds === null ? end : fault.at_seconds + fault.recovery_seconds },
    ]);
    return [380, {
      grid: { left: 8, right: 24, top: 40, bottom: 32, containLabel: true },
      legend: { right: 24 },
      xAxis: { type: "value", name: "seconds", nameLocation: "middle", nameGap: 26, max: Math.ceil(end) },
      yAxis: { type: "value" },
      series: [
        { ...line("sent", 1, COLOURS.scan), markArea: { itemStyle: { color: "rgba(197, 56, 44, 0.12)" }, data: bands } },
        line("enriched", 2, COLOURS.broadcast),
      ],
    }];
  },
};

const elements = [...document.querySelectorAll("[data-chart]")];
for (const element of elements) {
  const chart = JSON.parse(element.dataset.chart);
  const [height, option] = KINDS[chart.kind](chart);
  element.style.height = `${height}px`;
  const drawing = echarts.init(element, null, { renderer: "canvas" });
  drawing.setOption({ animation: false, title: { text: chart.title, textStyle: { fontSize: 13 } }, ...option });
  new ResizeObserver(() => drawing.resize()).observe(element);
}
