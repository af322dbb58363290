// The first page on a whole program: its GPU time before and after, and a row for each kernel.

function kernelRow(kernel, subjects) {
    const {times} = kernel;
    const place = subjects.findIndex((subject) => subject.name === kernel.name);
    const name = html("code", {title: kernel.kernel}, kernel.name);
    return html("tr", {},
        html("td", {}, place < 0 ? name : html("a", {href: `#${place + 1}`}, name)),
        html("td", {}, html("div.meter", {}, bar("original", kernel.share),
                            html("span.number", {}, percentText(kernel.share)))),
        html("td.number", {}, times && timeText(times.original_us)),
        html("td.number", {}, times && timeText(times.tuned_us)),
        html("td.number", {}, kernel.replaced && times ? html("b.drop_in", {}, ratioText(times.speedup))
                                                       : html("span.muted", {}, "–")),
        html("td.case", {}, kernel.cause, kernel.why_as_built !== "" && html("div.muted", {}, kernel.why_as_built)));
}

function runsText(runs) {
    return runs === 1 ? "one run." : `the median of ${runs} runs.`;
}

function hostSection({host, timers, host_runs: runs}) {
    const rows = timers.map((timer) => [
        [html("code", {}, timer.label), timer.count > 1 && `, the sum of ${timer.count}`], timer]);
    if (host) rows.unshift(["Launches and waits", host]);
    return rows.length > 0 && section(
        {id: "host", title: "By the host's clock"},
        plainTable([["Timer"], ["Before", ".number"], ["After", ".number"], ["Gain", ".number"],
                    ["Interval", ".number"]],
                   rows.map(([label, times]) => html("tr", {},
                       html("td", {}, label),
                       html("td.number", {}, timeText(times.original_us)),
                       html("td.number", {}, timeText(times.tuned_us)),
                       html("td.number", {}, ratioText(times.speedup)),
                       html("td.number", {}, times.speedup_low &&
                            `${ratioText(times.speedup_low)} to ${ratioText(times.speedup_high)}`)))),
        note(timers.length > 0 && "A label in code type is from the program's own output. ",
             "Measured in further runs: ", runsText(runs)));
}

function programOutcome({total, kernels, runs, cut_short: wasCutShort}) {
    const gains = kernels.some((kernel) => kernel.replaced);
    const lines = [["original", "As built", total.original_us], ["drop_in", "With the winners", total.tuned_us]];
    const longestUs = Math.max(total.original_us, total.tuned_us);
    return html("div.outcome", {},
        html(`div.headline.${gains ? "drop_in" : "original"}`, {},
             html("strong", {}, gains ? ratioText(total.speedup) : "No gain"),
             html("span", {}, "in the program's GPU time")),
        html("div", {},
             html("div.times", {}, lines.map(([kind, label, timeUs]) => [
                 html("span", {}, label), bar(kind, timeUs / longestUs), html("b.number", {}, timeText(timeUs)),
                 html("span"),
             ])),
             note(`Measured in ${wasCutShort ? "the first part of " : ""}the program: `, runsText(runs))));
}

function programPage(program, subjects) {
    const headings = [["Kernel"], ["Share"], ["Before", ".number"], ["After", ".number"], ["Gain", ".number"],
                      ["Main cause"]];
    return [
        html("header", {},
             html("h1", {}, program.command.join(" "), " ", html("span", {}, `on ${deviceText(program)}`)),
             program.origin !== "measured" && html("p.warning", {}, originWarnings[program.origin]),
             program.warnings.map((warning) => html("p.warning", {}, `Warning: ${warning}.`))),
        program.total && section({id: "result", title: "Result", timesOf: program}, programOutcome(program)),
        section({id: "kernels", title: "Kernels", timesOf: program},
                plainTable(headings, program.kernels.map((kernel) => kernelRow(kernel, subjects)))),
        hostSection(program),
    ];
}
