// What each knob was worth: the best time that the search saw with each of its values.

const mostKnobValues = 14;

// Those worth most come first. A knob's worth is its worst value's best time over its best value's.
function rankedKnobs(subject, withRelaid) {
    const knobs = subject.worths.map(({name, values}) => {
        const lines = values.map((worth) => {
            const isRelaid = withRelaid && worth.best_relaid_us < (worth.best_us ?? Infinity);
            const timeUs = isRelaid ? worth.best_relaid_us : worth.best_us;
            return {value: worth.value, kind: isRelaid ? "relaid" : "drop_in", timeUs, failed: !timeUs,
                    tried: worth.tried - (withRelaid ? 0 : worth.tried_relaid)};
        }).filter((line) => line.tried > 0);
        lines.sort((a, b) => (a.timeUs || 1e30) - (b.timeUs || 1e30));
        const timed = lines.filter((line) => !line.failed);
        return {name, lines, worth: timed.length > 1 ? timed[timed.length - 1].timeUs / timed[0].timeUs : 0};
    });
    return knobs.filter((knob) => knob.lines.length > 1).sort((a, b) => b.worth - a.worth);
}

function knobsByWorth(subject, withRelaid) {
    return rankedKnobs(subject, withRelaid).map(({name}) => subject.knobs.find((knob) => knob.name === name));
}

function knobLine(line, lag) {
    return [
        html("code.clipped", {title: line.value}, line.value),
        line.failed ? html("span.failure", {}, "failed") : bar(line.kind, lag(line.timeUs)),
        html("span.number", {}, !line.failed && timeText(line.timeUs)),
        html("span.number.muted", {title: `${counted(line.tried, "variant")} tried`}, countText(line.tried)),
    ];
}

// Of too many values, the fastest and the slowest.
function knobCard({name, lines, worth}, lag) {
    const left = lines.length - mostKnobValues;
    const shown = (part) => part.map((line) => knobLine(line, lag));
    return html("div.knob", {},
        html("h3", {}, html("code.clipped", {title: name}, name),
             worth > 0 && html("span", {}, ratioText(worth))),
        html("div.values", {}, left < 2 ? shown(lines) : [
            shown(lines.slice(0, mostKnobValues - 1)),
            html("span.muted.gap", {}, `${countText(left)} more`),
            shown(lines.slice(-1)),
        ]));
}

function knobsSection(subject) {
    if (subject.worths.length === 0) return null;
    const cards = html("div.knobs");
    const draw = (withRelaid) => {
        const knobs = rankedKnobs(subject, withRelaid);
        const timesUs = knobs.flatMap((knob) => knob.lines.flatMap((line) => line.timeUs || []));
        const fastestUs = smallest(timesUs);
        // At least a quarter, so that noise does not fill the bars.
        const mostLag = Math.max(1.25, largest(timesUs) / fastestUs);
        const lag = (timeUs) => Math.log(timeUs / fastestUs) / Math.log(mostLag);
        fill(cards, knobs.map((knob) => knobCard(knob, lag)));
    };
    draw(false);
    const controls = layoutChoice(subject, draw);
    return section({id: "knobs", title: "What each knob was worth", timesOf: subject, controls},
        note("For each value: how far its best variant is behind the fastest (log scale), that variant's " +
             "time, and how many were tried. A value that was seldom tried may look worse than it is. " +
             "Beside a knob's name is its worst value's time over its best's."),
        cards);
}
