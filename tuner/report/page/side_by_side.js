// Every device and size that the page holds, in one table.

// For each subject, those of its sizes, input and cache mode that are not the same in all.
function caseTexts(subjects) {
    const parts = subjects.map((subject) => [
        ...subject.sizes.map((size) => assignmentsText([size])),
        `${subject.input} input`, `${subject.cache} cache`,
    ]);
    const shared = parts[0].filter((part) => parts.every((own) => own.includes(part)));
    return parts.map((own) => own.filter((part) => !shared.includes(part)).join(", "));
}

// Subjects that differ only in their source or data are told apart by their dates.
function subjectLabels(subjects) {
    const labels = caseTexts(subjects).map((text, place) => {
        const subject = subjects[place];
        const origin = subject.origin === "measured" ? "" : `, ${subject.origin}`;
        return `${subject.device.name}${origin}${text && ` · ${text}`}`;
    });
    const isUnique = (label) => labels.indexOf(label) === labels.lastIndexOf(label);
    return labels.map((label, place) => (isUnique(label) ? label : `${label} · ${subjects[place].started}`));
}

function gainCell(winner, mostGain) {
    if (!winner) return html("td.muted", {}, "–");
    const gain = winner.is_original ? 1 : winner.speedup.value;
    return html("td", {}, html("div.meter", {},
        html("span.number", {}, timeText(winner.time_us.value)),
        bar(winner.is_original ? "original" : winner.kind, gain / mostGain),
        html("b.number", {}, winner.is_original ? "none" : ratioText(gain))));
}

function sideBySideSection(subjects, shown, addressOf) {
    if (subjects.length < 2) return null;
    const cases = caseTexts(subjects);
    const hasCases = cases.some((text) => text !== "");
    const kinds = ["drop_in", "relaid"].filter((kind) => subjects.some((subject) => winnerOf(subject, kind)));
    const mostGain = largest(subjects.flatMap((subject) => subject.winners.map((one) => one.speedup.value)));
    const compare = new Intl.Collator("en", {numeric: true}).compare;
    const places = [...subjects.keys()].sort((a, b) =>
        compare(cases[a], cases[b]) || compare(subjects[a].device.name, subjects[b].device.name));

    const rows = places.map((place) => {
        const subject = subjects[place];
        const best = winnerOf(subject, "drop_in");
        return html("tr", {"aria-current": subject === shown && "true"},
            html("td", {}, html("a", {href: addressOf(subject)}, subject.device.name), originBadge(subject),
                 staleReason(subject) && html("span.badge", {}, "stale")),
            hasCases && html("td.case", {}, cases[place]),
            best ? html("td.number", {}, timeText(best.original_us.value))
                 : html("td.muted", {}, "no winner yet"),
            kinds.map((kind) => gainCell(winnerOf(subject, kind), mostGain)),
            html("td.number.aside", {}, countText(subject.columns.status.length)),
            html("td.aside", {}, subject.started));
    });
    const headings = [["Device"], hasCases && ["Case"], ["Original", ".number"],
                      ...kinds.map((kind) => [winnerNames[kind]]),
                      ["Variants", ".number.aside"], ["Tuned", ".aside"]].filter(isPresent);
    return section({id: "side-by-side", title: "Devices and sizes"}, plainTable(headings, rows));
}
