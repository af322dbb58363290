// The top of the page: what was tuned, and the original against its winners and the copy-rate floor.

const originWarnings = {
    replayed: "These times are replayed from a recording. None was measured in this run.",
    simulated: "These times come from a simulated device. None says anything of a real GPU.",
};

function subjectHeader(subject) {
    const stale = staleReason(subject);
    const facts = [
        `${subject.input} input`, `${subject.cache} cache`, `driver ${subject.driver}`,
        `NVRTC ${subject.nvrtc}`, subject.power_mode !== "" && `power mode ${subject.power_mode}`,
        subject.started,
    ];
    return html("header", {},
                html("h1", {}, subject.name, " ", html("span", {}, `on ${deviceText(subject)}`)),
                html("div.context", {}, subject.sizes.length > 0 && assignmentList(subject.sizes),
                     html("span.muted", {}, facts.filter(isPresent).join(" · "))),
                subject.origin !== "measured" && html("p.warning", {}, originWarnings[subject.origin]),
                stale && html("p.warning", {}, `This result is stale: ${stale}.`));
}

function headline(winner) {
    const {low, value, high} = winner.speedup;
    const digits = value < 2 ? 3 : 2;
    const interval = `95% interval ${Number(low).toFixed(digits)} to ${Number(high).toFixed(digits)}`;
    return html(`div.headline.${winner.is_original ? "original" : winner.kind}`, {},
                html("strong", {}, winner.is_original ? "No gain" : ratioText(value)),
                html("span", {}, `${winnerNames[winner.kind]} speed-up`),
                html("span.muted", {}, winner.is_original ? "the original won" : interval));
}

// The bytes that must move, and what to say of them. The findings' count is the closer one, where there is one.
function floorBasis({explanation}, best) {
    if (explanation?.needed_bytes > 0)
        return [explanation.needed_bytes,
                `The floor copies the ${bytesText(explanation.needed_bytes)} that the kernel needs.`];
    if (best.moved_bytes > 0)
        return [best.moved_bytes,
                `The floor copies ${bytesText(best.moved_bytes)}: the bytes that the problem states, or else all ` +
                "of each buffer. A kernel that touches less can beat it."];
    return [0, `The device copies at ${rateText(best.copy_gb_per_s)}. No count of the bytes moved is stored.`];
}

function timeBars(subject, best) {
    const lines = [["original", "Original", best.original_us.value]];
    for (const winner of subject.winners)
        if (!winner.is_original) lines.push([winner.kind, winnerNames[winner.kind], winner.time_us.value]);
    const [bytes, remark] = floorBasis(subject, best);
    if (bytes > 0 && best.copy_gb_per_s > 0)
        lines.push(["floor", "Copy floor", bytes / best.copy_gb_per_s / 1000]);
    const longestUs = largest(lines.map((line) => line[2]));
    return html("div", {},
        html("div.times", {}, lines.map(([kind, label, timeUs]) => [
            html("span", {}, label),
            bar(kind, timeUs / longestUs),
            html("b.number", {}, timeText(timeUs)),
            html("span.number.muted.rate", {}, bytes > 0 && rateText(bytes / timeUs / 1000)),
        ])),
        note(remark));
}

function energyBars(subject, best) {
    const lines = [["original", "Original", best.energy.original_joules]];
    for (const winner of subject.winners)
        if (winner.energy && !winner.is_original)
            lines.push([winner.kind, winnerNames[winner.kind], winner.energy.joules]);
    const mostJ = largest(lines.map((line) => line[2].value));
    return html("div.winner", {},
        html("h3", {}, "Energy a launch"),
        html("div.times", {}, lines.map(([kind, label, {value, low, high}]) => [
            html("span", {}, label),
            bar(kind, value / mostJ),
            html("b.number", {}, energyText(value)),
            html("span.number.muted.rate", {}, `${energyText(low)} to ${energyText(high)}`),
        ])),
        note(`From ${best.energy.meter}, idle draw included, with 95% intervals.`,
             winnerOf(subject, "energy")?.is_original && " The original is the winner for energy."));
}

function conversionText(winner) {
    const converting = `Converting ${winner.relaid_buffers.join(" and ")}`;
    if (winner.conversion_us === undefined) return `${converting} was not measured.`;
    const launches = winner.break_even_launches;
    return `${converting} takes ${timeText(winner.conversion_us)}, ` +
        (launches ? `won back against the drop-in winner after ${counted(launches, "launch", "launches")}.`
                  : "and the drop-in winner is faster anyway.");
}

function creditsText(credits) {
    const parts = credits.map(({knob, slowdown, with: others}) =>
        `${knob}${others?.length > 0 ? ` with ${others.join(" and ")}` : ""} ` +
        (slowdown ? ratioText(slowdown) : "not measured"));
    return `Its time with one knob back as written: ${parts.join(", ")}.`;
}

function winnerDetails(winner) {
    const remarks = [
        winner.kind === "own_kernel" && "Your kernel as it is, with another launch.",
        winner.kind === "energy" && "It is served only with --objective energy.",
        winner.grid && `Grid ${winner.grid.join(" × ")}, block ${winner.block.join(" × ")}.`,
        winner.bit_identical ? "Its output is the original's, bit for bit."
                             : "Its output is within the tolerance, not bit-identical.",
        winner.reorders_sums && "It adds floats in another order.",
        winner.narrows_doubles && "It computes in float what the original does in double.",
        winner.credits?.length > 0 && creditsText(winner.credits),
        winner.relaid_buffers && conversionText(winner),
        ...winner.caveats,
    ];
    return html("div.winner", {},
                html("h3", {}, html(`i.key.${winner.kind}`), `${winnerNames[winner.kind]} winner`),
                assignmentList(winner.config),
                note(remarks.filter(isPresent).join(" ")));
}

function resultSection(subject) {
    const heading = {id: "result", title: "Result", timesOf: subject};
    const best = winnerOf(subject, "drop_in");
    if (!best)
        return section(heading, html("p.warning", {},
            `No winner yet: the run was stopped, or is still going, after ` +
            `${counted(subject.columns.status.length, "variant")}. Tune again to finish it.`));
    const relaid = winnerOf(subject, "relaid");
    return section(heading,
        html("div.outcome", {},
             html("div.headlines", {}, headline(best), relaid && headline(relaid)),
             timeBars(subject, best)),
        best.energy && energyBars(subject, best),
        best.warnings.map((warning) => html("p.warning", {}, `Warning: ${warning}.`)),
        html("div.winners", {}, subject.winners.filter((one) => !one.is_original).map(winnerDetails)));
}
