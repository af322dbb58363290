// The variants: their columns, the filters over them, why some failed, and the chosen one in full.

const mostReasons = 5;

// The line of a compiler's log that says what is wrong.
function firstError(detail) {
    const start = detail.lastIndexOf("\n", Math.max(0, detail.indexOf("error"))) + 1;
    return detail.slice(start).split("\n", 1)[0];
}

// For each text, its place among them all in order.
function textRanks(texts) {
    const ranks = new Uint32Array(texts.length);
    const places = [...texts.keys()].sort((a, b) => (texts[a] < texts[b] ? -1 : Number(texts[a] > texts[b])));
    places.forEach((place, rank) => (ranks[place] = texts[place] === "" ? texts.length : rank));
    return ranks;
}

function variantColumns(subject, reasons) {
    const {columns, statuses} = subject;
    const timed = (label, cells, text, width) => ({
        label, width, style: ".number",
        key: (row) => (columns.time_ns[row] > 0 ? cells[row] : NaN),
        text: (row) => (columns.time_ns[row] > 0 ? text(cells[row]) : ""),
    });
    const listed = (label, texts, cells, widest, ranks) => ({
        label, style: "", width: Math.min(widest, largest(texts.map((text) => text.length))),
        key: (row) => (ranks ? ranks[cells[row]] : cells[row]),
        text: (row) => texts[cells[row]],
    });
    const timeLabel = subject.origin === "measured" ? "Time" : `Time, ${subject.origin}`;
    const winnerAt = new Map([...subject.winners].reverse().map((winner) => [winner.row, winner.kind]));
    return [
        {label: "#", style: ".number.muted", width: String(columns.status.length).length,
         key: (row) => row, text: (row) => String(row + 1)},
        timed(timeLabel, columns.time_ns, (timeNs) => timeText(timeNs / 1000), 9),
        {label: "Status", style: "", width: 15,
         key: (row) => 2 * columns.status[row] + columns.relaid[row],
         text: (row) => {
             const code = columns.status[row];
             if (code > 0) return html("span.failure", {title: reasons[columns.detail[row]]}, statuses[code]);
             if (!winnerAt.has(row)) return columns.relaid[row] ? "ok, re-laid" : "ok";
             return html(`b.${winnerAt.get(row)}`, {}, `★ ${winnerNames[winnerAt.get(row)].toLowerCase()}`);
         }},
        ...knobsByWorth(subject, true).map((knob) => listed(knob.name, knob.values, knob.column, 24)),
        timed("Registers", columns.registers, String, 4),
        columns.shared_bytes.some(Boolean) && timed("Shared", columns.shared_bytes, bytesText, 10),
        columns.local_bytes.some(Boolean) && timed("Local", columns.local_bytes, bytesText, 10),
        reasons.some(Boolean) && listed("Reason", reasons, columns.detail, 80, textRanks(reasons)),
    ].filter(isPresent);
}

// KNOB=value asks for just that value. Any other word may be part of a value, a status or a reason.
function wordFilter(subject, word) {
    const inList = (texts, cells, test) => {
        const passes = texts.map((text) => test(text.toLowerCase()));
        return (row) => passes[cells[row]];
    };
    const equals = word.indexOf("=");
    const named = equals > 0 && subject.knobs.find(({name}) => name.toLowerCase() === word.slice(0, equals));
    if (named) return inList(named.values, named.column, (text) => text === word.slice(equals + 1));
    const {status, detail, relaid} = subject.columns;
    const lists = [[subject.statuses, status], [subject.details, detail], [["", "re-laid"], relaid],
                   ...subject.knobs.map((knob) => [knob.values, knob.column])];
    const tests = lists.map(([texts, cells]) => inList(texts, cells, (text) => text.includes(word)));
    return (row) => tests.some((test) => test(row));
}

function variantDetails(subject, row) {
    const {columns} = subject;
    const timeUs = rowTimeUs(subject, row);
    const detail = subject.details[columns.detail[row]];
    const outcome = timeUs === 0 ? html("span.failure", {}, subject.statuses[columns.status[row]]) : [
        timeText(timeUs), originBadge(subject),
        html("span.muted", {}, ` 95% interval ${timeText(timeUs - columns.below_ns[row] / 1000)} to ` +
             `${timeText(timeUs + columns.above_ns[row] / 1000)}, ` +
             `from ${counted(columns.samples[row], "sample")}; ` +
             `output ${columns.bit_identical[row] ? "bit-identical" : "within the tolerance"}`),
    ];
    return [html("p", {}, html("b", {}, `Variant ${row + 1}: `), outcome),
            assignmentList(subject.knobs.map((knob) => [knob.name, knob.values[knob.column[row]]])),
            detail !== "" && html("pre.log", {tabindex: 0}, detail)];
}

// Failures of one status whose reasons differ only in their numbers count as one, shown by its first.
function failureList(subject, reasons, onPick) {
    const {status, detail} = subject.columns;
    const patterns = reasons.map((reason) => reason.replace(/-?\d[\d.e+-]*/g, "0"));
    const groups = new Map();
    for (const row of allRows(subject).filter((one) => status[one] > 0)) {
        const key = `${status[row]} ${patterns[detail[row]]}`;
        (groups.get(key) ?? groups.set(key, {row, count: 0}).get(key)).count++;
    }
    if (groups.size === 0) return null;
    const commonest = [...groups.values()].sort((a, b) => b.count - a.count).slice(0, mostReasons);
    return html("div.failures", {},
        html("h3", {}, groups.size > mostReasons ? "The commonest failures" : "Failures"),
        commonest.map(({row, count}) => html("button", {click: () => onPick(row)},
            html("b.number", {}, countText(count)), html("code.failure", {}, subject.statuses[status[row]]),
            html("code.clipped", {}, reasons[detail[row]]))));
}

function variantsSection(subject) {
    const {status} = subject.columns;
    if (status.length === 0) return null;
    const reasons = subject.details.map(firstError);
    const details = html("div.details", {"aria-live": "polite"}, note("Choose a row to see all of it."));
    const showDetails = (row) => fill(details, variantDetails(subject, row));
    const table = new LongTable(variantColumns(subject, reasons), status.length, 1, showDetails);

    const tally = html("span.muted", {id: "tally", role: "status"});
    let wanted = null;
    const filter = () => {
        const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
        const tests = words.map((word) => wordFilter(subject, word));
        if (wanted !== null) tests.push((row) => status[row] === wanted);
        table.filter((row) => tests.every((test) => test(row)));
        fill(tally, `${countText(table.rows.length)} of ${countText(status.length)}`);
    };
    const search = html("input", {type: "search", placeholder: "Filter: KNOB=value, or any text",
                                  "aria-label": "Filter", spellcheck: "false", input: filter});
    const present = subject.statuses.flatMap((name, code) => {
        const count = status.reduce((sum, one) => sum + (one === code), 0);
        return count > 0 ? [[`${name} ${countText(count)}`, code]] : [];
    });
    const statusChoice = present.length > 1 && choice("Status", [["All", null], ...present], (code) => {
        wanted = code;
        filter();
    });
    filter();
    const showFailure = (row) => {
        table.choose(row);
        details.scrollIntoView({block: "nearest"});
    };
    return section({id: "variants", title: "Variants", timesOf: subject},
        note("These are the search's times. The result above comes from timing the winners again."),
        html("div.filters", {}, search, statusChoice, tally), table.element, details,
        failureList(subject, reasons, showFailure));
}
