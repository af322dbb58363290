// The best time so far, over a cloud of all the times that the search saw.

const plotMargin = {left: 62, right: 10, top: 10, bottom: 28};
const plotHeight = 310;
// Variants that fall in one square of this many pixels share a dot, which bounds the drawing.
const dotPitch = 3;

// Round numbers from `low` to `high`, about `count` of them.
function evenTicks(low, high, count) {
    const power = 10 ** Math.floor(Math.log10((high - low) / count));
    const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (factor * power) <= count + 1);
    const ticks = [];
    for (let k = Math.ceil(low / step); k * step <= high; k++) ticks.push(Number((k * step).toPrecision(12)));
    return ticks;
}

function logTicks(low, high) {
    if (high / low < 6) return evenTicks(low, high, 10);
    const factors = high / low < 20 ? [1, 2, 3, 5, 7] : high / low < 300 ? [1, 2, 5] : [1];
    const ticks = [];
    for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++)
        for (const factor of factors) ticks.push(factor * 10 ** power);
    return ticks.filter((tick) => tick >= low && tick <= high);
}

// The slowest twentieth would squeeze the part that matters, so it may lie off the top.
function plottedRangeUs(subject, rows, originalUs) {
    const timesUs = Float64Array.from(rows, (row) => rowTimeUs(subject, row)).sort();
    const low = Math.min(timesUs[0], originalUs || Infinity);
    const high = Math.max(timesUs[Math.floor(0.95 * timesUs.length)], originalUs || 0);
    const room = Math.max(1.02, (high / low) ** 0.06);
    return [low / room, high * room];
}

function dotsPath(rows, x, y) {
    const squares = new Set();
    let path = "";
    for (const row of rows) {
        const square = Math.floor(x(row) / dotPitch) * plotHeight + Math.floor(y(row) / dotPitch);
        if (y(row) < plotMargin.top || squares.has(square)) continue;
        squares.add(square);
        path += `M${x(row).toFixed(1)} ${y(row).toFixed(1)}h0`;
    }
    return path;
}

// Steps down with each gain of half a pixel or more. It sets out from the level `start`, if there is one.
function bestPath(rows, x, y, right, start) {
    let path = start ? `M${plotMargin.left} ${start}` : "";
    let level = start || -Infinity;
    for (const row of rows) {
        const next = Math.max(plotMargin.top, Math.round(2 * y(row)) / 2);
        if (next <= level) continue;
        path += path ? `H${x(row).toFixed(1)}V${next}` : `M${x(row).toFixed(1)} ${next}`;
        level = next;
    }
    return path && `${path}H${right}`;
}

function progressPlot(subject, {rows, originalUs, rangeUs: [lowUs, highUs]}, width, bySeconds) {
    const {left, top} = plotMargin;
    const right = width - plotMargin.right;
    const bottom = plotHeight - plotMargin.bottom;
    const position = (row) => (bySeconds ? subject.columns.clock_ms[row] / 1000 : row + 1);
    const end = Math.max(position(subject.columns.status.length - 1), bySeconds ? 0.001 : 5) * 1.03;
    const xAt = (value) => left + (right - left) * value / end;
    const yAt = (timeUs) => bottom - (bottom - top) * Math.log(timeUs / lowUs) / Math.log(highUs / lowUs);
    const x = (row) => xAt(position(row));
    const y = (row) => yAt(rowTimeUs(subject, row));
    const series = ["drop_in", "relaid"].map((kind, relaid) =>
        [kind, rows.filter((row) => subject.columns.relaid[row] === relaid)]);
    // A log scale crowds them towards the top.
    const timeTicks = [];
    for (const tick of logTicks(lowUs, highUs))
        if (timeTicks.length === 0 || yAt(timeTicks.at(-1)) - yAt(tick) > 24) timeTicks.push(tick);
    const restarts = new Set(subject.restarts.map((row) => Math.round(x(row - 1))));

    return svg(rows.length > 3000 ? "svg.crowded" : "svg",
        {width, height: plotHeight, role: "img", "aria-label": "The best time so far"},
        timeTicks.map((tick) => [
            svg("path.grid", {d: `M${left} ${yAt(tick)}H${right}`}),
            svg("text", {x: left - 8, y: yAt(tick) + 4, "text-anchor": "end"},
                tick < 1e4 ? `${Number(tick.toPrecision(6))} µs` : `${tick / 1000} ms`),
        ]),
        evenTicks(0, end, Math.min(5, width / 110)).map((tick) =>
            svg("text", {x: xAt(tick), y: bottom + 19,
                         "text-anchor": xAt(tick) > right - 20 ? "end" : "middle"},
                bySeconds ? `${tick} s` : countText(tick))),
        svg("path.axis", {d: `M${left} ${bottom}H${right}`}),
        svg("path.restart", {d: [...restarts].map((at) => `M${at} ${top}V${bottom}`).join("")}),
        series.map(([kind, own]) => svg(`path.dots.${kind}`, {d: dotsPath(own, x, y)})),
        originalUs > 0 && svg("path.level.original", {d: `M${left} ${yAt(originalUs)}H${right}`}),
        series.map(([kind, own]) => {
            const start = kind === "drop_in" && originalUs > 0 && yAt(originalUs);
            return svg(`path.best.${kind}`, {d: bestPath(own, x, y, right, start)});
        }));
}

function progressSection(subject) {
    const rows = timedRows(subject);
    if (rows.length === 0) return null;
    const originalUs = winnerOf(subject, "drop_in")?.original_us.value;
    const view = {rows, originalUs, rangeUs: plottedRangeUs(subject, rows, originalUs)};
    const offTop = rows.filter((row) => rowTimeUs(subject, row) > view.rangeUs[1]).length;

    const plot = html("div.plot", {style: `height: ${plotHeight}px`});
    // A replay's seconds are only those that it took to read the recording.
    let bySeconds = subject.origin !== "replayed";
    const draw = () => {
        if (plot.isConnected) fill(plot, progressPlot(subject, view, plot.clientWidth, bySeconds));
    };
    new ResizeObserver(draw).observe(plot);
    const controls = bySeconds && choice("Across", [["Seconds", true], ["Variants", false]], (chosen) => {
        bySeconds = chosen;
        draw();
    });
    const keys = [["drop_in", winnerNames.drop_in]];
    if (subject.columns.relaid.includes(1)) keys.push(["relaid", winnerNames.relaid]);
    if (originalUs > 0) keys.push(["original", "Original"]);
    return section({id: "progress", title: "Best so far", timesOf: subject, controls}, plot,
        html("div.legend", {}, keys.map(([kind, label]) => html("span", {}, html(`i.key.${kind}`), label))),
        note("Each dot is a variant, on a log scale. ",
             offTop > 0 && `${counted(offTop, "slower one lies", "slower ones lie")} off the top. `,
             subject.restarts.length > 0 &&
                 `${subject.restarts.length + 1} runs are laid end to end, with a line between them.`));
}
