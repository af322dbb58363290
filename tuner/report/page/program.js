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

function timerRow(timer) {
    return html("tr", {},
        html("td", {}, html("code", {}, timer.label), timer.count > 1 && `, the sum of ${timer.count}`),
        html("td.number", {}, timeText(timer.original_us)),
        html("td.number", {}, timeText(timer.tuned_us)),
        html("td.number", {}, ratioText(timer.speedup)),
        html("td.number", {}, `${ratioText(timer.speedup_low)} to ${ratioText(timer.speedup_high)}`));
}

function timersSection({timers, timer_runs: runs}) {
    const headings = [["Timer"], ...["Before", "After", "Gain", "Interval"].map((name) => [name, ".number"])];
    return timers.length > 0 && section({id: "timers", title: "The program's own timers"},
                                        plainTable(headings, timers.map(timerRow)),
                                        note("Read from its output: ", runsText(runs)));
}

function programOutcome({total, host, kernels, runs, cut_short: wasCutShort}) {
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
             note(`Measured in ${wasCutShort ? "the first part of " : ""}the program: `, runsText(runs)),
             host && note(`By the host's clock, launching and waiting took ${timeText(host.original_us)} as built, `,
                          `and ${timeText(host.tuned_us)} with the winners: ${ratioText(host.speedup)}.`)));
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
        timersSection(program),
    ];
}
