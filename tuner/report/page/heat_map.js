// The best time for each pair of values of two knobs: at first, those that shape the block.

const mostHeatValues = 16;
const heatSteps = [1.02, 1.05, 1.1, 1.25, 1.5, 2];

// The database keeps the knobs' names and not their meaning. This knows BLOCK_X, block.x, block_size_x,
// blockDimY, THREADS_X, BX and, with no axis, BLOCK_SIZE, threads_per_block and the like.
const blockName = /^(?:(?:thread)?block(?:size|dim)?|(?:n|num)?threads(?:perblock)?|tpb|b(?=[xyz]))([xyz]?)$/;

function blockAxis(knob) {
    const match = blockName.exec(knob.name.toLowerCase().replace(/[^a-z]/g, ""));
    return match && knob.values.every((value) => /^\d+$/.test(value)) ? match[1] || "x" : null;
}

// The block's knobs, and where those are fewer than two, the others that were worth most.
function firstHeatAxes(subject, knobs) {
    const block = ["x", "y", "z"].flatMap((axis) => knobs.find((knob) => blockAxis(knob) === axis) ?? []);
    return [...new Set([...block, ...knobsByWorth(subject, false), ...knobs])].slice(0, 2);
}

// Places in the knob's values, in order. Of too many, the fastest.
function heatValues(subject, knob, rows) {
    const bestNs = new Map();
    for (const row of rows) {
        const place = knob.column[row];
        bestNs.set(place, Math.min(bestNs.get(place) ?? Infinity, subject.columns.time_ns[row] || 1e30));
    }
    const places = [...bestNs.keys()].sort((a, b) => bestNs.get(a) - bestNs.get(b));
    const isCut = places.length > mostHeatValues;
    return {places: places.slice(0, mostHeatValues).sort((a, b) => a - b), isCut};
}

function heatCell(cell, fastestUs, unitUs) {
    if (!cell) return html("td.untried", {title: "not tried"});
    if (cell.bestUs === Infinity) return html("td.failed", {title: `all ${cell.tried} failed`}, "×");
    const step = heatSteps.filter((ratio) => cell.bestUs > ratio * fastestUs).length;
    const amount = cell.bestUs / unitUs;
    return html(`td.heat${step}${cell.bestUs === fastestUs ? ".fastest" : ""}`,
                {title: `${timeText(cell.bestUs)}, the best of ${cell.tried}`},
                amount.toFixed(amount < 10 ? 2 : amount < 100 ? 1 : 0));
}

function heatMap(subject, across, down, withRelaid) {
    const rows = allRows(subject).filter((row) => withRelaid || !subject.columns.relaid[row]);
    const key = (x, y) => y * across.values.length + x;
    const cells = new Map();
    for (const row of rows) {
        const at = key(across.column[row], down.column[row]);
        const cell = cells.get(at) ?? cells.set(at, {tried: 0, bestUs: Infinity}).get(at);
        cell.tried++;
        cell.bestUs = Math.min(cell.bestUs, rowTimeUs(subject, row) || Infinity);
    }
    const fastestUs = smallest([...cells.values()].map((cell) => cell.bestUs));
    const [unitUs, unit] = fastestUs >= 1e3 && fastestUs < Infinity ? [1e3, "ms"] : [1, "µs"];
    const xs = heatValues(subject, across, rows);
    const ys = heatValues(subject, down, rows);
    return [
        html("div.scrolls", {}, html("table.heat", {},
            html("tr", {}, html("td"), xs.places.map((x) => html("th", {scope: "col"}, across.values[x]))),
            ys.places.map((y) => html("tr", {},
                html("th", {scope: "row"}, down.values[y]),
                xs.places.map((x) => heatCell(cells.get(key(x, y)), fastestUs, unitUs)))))),
        html("div.legend.scale", {}, "Behind the best by",
             html("span", {}, heatSteps.map((ratio, step) =>
                 html(`i.heat${step}`, {}, `≤${Math.round(100 * (ratio - 1))}%`)),
                  html(`i.heat${heatSteps.length}`, {}, "more"))),
        note(`The best time in ${unit}, whatever the other knobs. Blank was not tried, and × always failed.`,
             (xs.isCut || ys.isCut) && ` Only a knob's ${mostHeatValues} fastest values are shown.`),
    ];
}

function heatSection(subject) {
    const knobs = subject.knobs.filter((knob) => knob.values.length > 1);
    if (knobs.length === 0 || timedRows(subject).length === 0) return null;
    const axes = firstHeatAxes(subject, knobs);
    const noKnob = {values: [""], column: new Uint8Array(subject.columns.status.length)};
    const map = html("div");
    let withRelaid = false;
    const draw = () => fill(map, heatMap(subject, axes[0], axes[1] ?? noKnob, withRelaid));
    const names = knobs.map(({name}) => name);
    const menus = axes.map((knob, axis) => {
        const label = axis === 0 ? "Across" : "Down";
        return html("label", {}, label, menu(label, names, knobs.indexOf(knob), (place) => {
            axes[axis] = knobs[place];
            draw();
        }));
    });
    const controls = layoutChoice(subject, (chosen) => {
        withRelaid = chosen;
        draw();
    });
    draw();
    const title = blockAxis(axes[0]) ? "Block shape" : "The knobs worth most";
    return section({id: "heat", title, timesOf: subject, controls}, html("div.menus", {}, menus), map);
}
