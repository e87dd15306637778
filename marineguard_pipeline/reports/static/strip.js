// The strip chart: rate, cause, depth and burial along one branch. `onPoint` hears of the segment pointed at.
function newStrip(data, onPoint) {
  const holder = $("#panels"), readout = $("#readout"), hint = readout.textContent;
  const [ink, muted, rule, band, unknown, red] = ["ink", "muted", "rule", "band", "unknown", "red"].map(colour);
  const rateOf = (steps) => 10 ** (steps / data.stepsPerDecade), stepped = uPlot.paths.stepped({ align: 1 });
  const kpOf = (branch, segment) => ((segment - branch.from) / (branch.to - branch.from)) * branch.km;
  const kp = (km) => km.toLocaleString("en", { maximumFractionDigits: 1 });
  const brief = (branch, n) =>
    `KP ${kp(kpOf(branch, n))}–${kp(kpOf(branch, n + 1))}: ${figure(rateOf(data.rate[n]))} ` +
    `${data.rateUnit.toLowerCase()} (90% interval ${figure(rateOf(data.low[n]))} to ${figure(rateOf(data.high[n]))})`;
  let charts = [];

  function point(branch, n) {
    onPoint(n);
    if (n === null) return (readout.textContent = hint);
    const lacking = data.sources.filter((_, bit) => (data.lacking[n] >> bit) & 1);
    const depth = data.depthM[n] < 0 ? "Depth unknown" : `${figure(data.depthM[n], 5)} m deep`;
    readout.textContent = `${brief(branch, n)}. ${depth}.\n${data.reasons[data.reason[n]]}` +
      (lacking.length ? ` Not covered by: ${lacking.join(", ")}.` : "");
  }

  // The world's mean, stretches that are poorly known, and past faults.
  function annotate(chart, branch) {
    const { ctx: pen, bbox } = chart, unit = uPlot.pxRatio, across = (n) => chart.valToPos(kpOf(branch, n), "x", true);
    pen.save();
    pen.beginPath();
    pen.rect(bbox.left, 0, bbox.width, bbox.top + bbox.height);
    pen.clip();
    pen.fillStyle = muted;
    const mean = chart.valToPos(data.worldMean, "y", true);
    for (let x = bbox.left; x < bbox.left + bbox.width; x += 8 * unit) pen.fillRect(x, mean, 4 * unit, unit);
    pen.fillStyle = unknown;
    for (let n = branch.from; n < branch.to; n++) {
      if (data.poorlyKnown[n]) pen.fillRect(across(n), bbox.top + bbox.height, across(n + 1) - across(n) + 1, -6 * unit);
    }
    Object.assign(pen, { fillStyle: red, textAlign: "center", textBaseline: "top", font: `${11 * unit}px sans-serif` });
    for (const n of data.faults) if (n >= branch.from && n < branch.to) pen.fillText("▼", across(n + 0.5), 0);
    pen.restore();
  }

  function show(branch, fromKm, toKm) {
    const { cable, from, to } = branch;
    $("#strip h3").textContent = `${data.noun}: ${cable.name}` + (cable.branches.length > 1 ? `, branch ${branch.number} of ${cable.branches.length}` : "");
    $("#strip h3 + p").textContent = (cable.branches.length > 1 ? "All branches: " : "") + cable.summary;
    // A step needs both its ends, so the last segment comes twice.
    const along = (value) => Array.from({ length: to - from + 1 }, (_, n) => value(Math.min(from + n, to - 1)));
    const edges = along(() => 0).map((_, n) => kpOf(branch, from + n));
    const most = (values) => values.reduce((a, b) => Math.max(a, b)), least = (values) => values.reduce((a, b) => Math.min(a, b));
    const [high, low, rate] = [data.high, data.low, data.rate].map((steps) => along((n) => rateOf(steps[n])));
    const decade = (value, round) => 10 ** round(Math.log10(value));
    const upTo = (count, n) => data.causes.slice(0, count).reduce((sum, cause) => sum + cause.percent[n], 0);
    const depth = along((n) => (data.depthM[n] < 0 ? null : data.depthM[n])), burial = along((n) => data.burialCm[n] / 100);
    const panels = [
      {
        label: data.rateUnit, height: 200, bands: [{ series: [1, 2], fill: band }], draw: [(chart) => annotate(chart, branch)],
        scale: { distr: 3, range: [decade(Math.min(least(low), data.worldMean / 2), Math.floor), decade(Math.max(most(high), 2 * data.worldMean), Math.ceil)] },
        axis: { splits: (_, __, min, max) => Array.from({ length: Math.round(Math.log10(max / min)) + 1 }, (_, n) => min * 10 ** n), filter: (_, splits) => splits },
        series: [[high, { stroke: band }], [low, { stroke: band }], [rate, { stroke: ink, width: 1.5 }]],
      },
      {
        label: "Cause (%)", height: 100, scale: { range: [0, 100] },
        series: data.causes.map((cause, k) => [along((n) => (100 * upTo(k + 1, n)) / upTo(Infinity, n)), { fill: cause.colour, width: 0 }]).reverse(),
      },
      { label: "Depth (m)", height: 100, scale: { dir: -1, range: (_, __, deepest) => [0, 1.1 * deepest || 1] }, series: [[depth, { fill: colour("water"), stroke: muted }]] },
      { label: "Burial (m)", height: 112, scale: { dir: -1, range: [0, Math.max(1, 1.1 * most(burial))] }, series: [[burial, { fill: colour("soil"), width: 0 }]], last: true },
    ];
    const axis = { stroke: muted, font: "12px system-ui", labelFont: "12px system-ui", grid: { stroke: rule, width: 1 }, ticks: { show: false } };
    const figures = (_, splits) => splits.map((value) => figure(value, 6)), margin = (toKm - fromKm) / 2;
    for (const chart of charts) chart.destroy();
    charts = panels.map((panel) => new uPlot({
      width: holder.clientWidth, height: panel.height, padding: [12, 20, panel.last ? 0 : 6, 0], legend: { show: false }, bands: panel.bands,
      cursor: { y: false, points: { show: false }, sync: { key: "kp" } },
      scales: { x: { time: false, min: Math.max(0, fromKm - margin), max: Math.min(branch.km, toKm + margin) }, y: panel.scale },
      axes: [
        { ...axis, space: 80, ...(panel.last ? { label: "KP (km)", size: 22, labelSize: 18, values: figures } : { size: 0, values: () => [] }) },
        { ...axis, label: panel.label, size: 54, labelSize: 18, space: 24, values: figures, ...panel.axis },
      ],
      series: [{}, ...panel.series.map(([, style]) => ({ paths: stepped, points: { show: false }, ...style }))],
      hooks: {
        draw: panel.draw ?? [],
        setCursor: panel.last ? [(chart) => point(branch, chart.cursor.left < 0 ? null
          : Math.min(to - 1, from + Math.floor((chart.posToVal(chart.cursor.left, "x") / branch.km) * (to - from))))] : [],
      },
    }, [edges, ...panel.series.map(([values]) => values)], holder));
  }

  addEventListener("resize", () => {
    for (const chart of charts) chart.batch(() => chart.setSize({ width: holder.clientWidth, height: chart.height }));
  });
  return { show, brief };
}
