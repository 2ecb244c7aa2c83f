const COLOURS = { broadcast: "#24855b", shuffle: "#c5382c", join: "#2f6fb0", scan: "#7b8794", other: "#b8c1cb" };
const depth = (node) => 1 + Math.max(0, ...node.children.map(depth));

// Each kind of chart gives its least width and its height in pixels, and its ECharts option.
const KINDS = {
  plan: (chart) => {
    const toNode = (node) => ({
      name: [node.label.split(" ")[0] === "Scan" ? node.label : node.label.replace(/ (Inner|\w+Outer)/, ""), node.figures].join("\n").trim(),
      itemStyle: { color: COLOURS[node.kind], borderColor: COLOURS[node.kind] },
      children: node.children.map(toNode),
    });
    return [500, 70 + 40 * depth(chart.plan), {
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
    const faults = chart.faults.filter((fault) => fault.fired);
    const lanes = (data, color) => ({ type: "bar", stack: "fault", xAxisIndex: 1, yAxisIndex: 1, barWidth: 10, barMinHeight: 2, color, data });
    const seconds = { type: "value", max: Math.ceil(end), axisLabel: { showMaxLabel: false } };
    return [300, 360 + 20 * faults.length, {
      grid: [{ left: 124, right: 12, top: 64, height: 230 }, { left: 124, right: 12, top: 304, bottom: 48 }],
      legend: { left: 0, top: 26 },
      xAxis: [{ ...seconds, axisLabel: { show: false } }, { ...seconds, gridIndex: 1, name: "seconds", nameLocation: "middle", nameGap: 26 }],
      yAxis: [{ type: "value" }, { type: "category", gridIndex: 1, inverse: true, data: faults.map((fault) => fault.fault), axisTick: { show: false } }],
      series: [
        line("orders sent", 1, COLOURS.scan),
        line(chart.written, 2, COLOURS.broadcast),
        lanes(faults.map((fault) => fault.at_seconds), "transparent"),
        lanes(faults.map((fault) => fault.recovery_seconds ?? end - fault.at_seconds), COLOURS.shuffle),
      ],
    }];
  },
};

const elements = [...document.querySelectorAll("[data-chart]")];
for (const element of elements) {
  const chart = JSON.parse(element.dataset.chart);
  const [width, height, option] = KINDS[chart.kind](chart);
  element.style.minWidth = `${width}px`;
  element.style.height = `${height}px`;
  const drawing = echarts.init(element, null, { renderer: "canvas" });
  drawing.setOption({ animation: false, title: { text: chart.title, textStyle: { fontSize: 13 } }, ...option });
  new ResizeObserver(() => drawing.resize()).observe(element);
}
