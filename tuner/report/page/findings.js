// Why the original is slow: the findings, and the traffic that they follow from.

// Findings mark names as `code`.
function findingText(text) {
    return text.split(/`([^`]+)`/).map((part, place) => (place % 2 ? html("code", {}, part) : part));
}

function findingsSection(subject) {
    const {explanation} = subject;
    const heading = {id: "findings", title: "Why the original is slow", timesOf: explanation && subject};
    if (!explanation) return section(heading, note("This run stored no findings."));
    const findings = (explanation.findings ?? []).map((one) =>
        html("li", {}, findingText(one.text), one.line > 0 && html("span.muted", {}, ` (${one.file}:${one.line})`)));
    return section(heading, findings.length > 0 ? html("ol.findings", {}, findings)
                                                : note("Nothing stood out in what was measured."));
}

function trafficRow(traffic) {
    const {used_share: used, stride_bytes: strideBytes} = traffic;
    return html("tr", {},
        html("td", {}, html("code", {}, traffic.buffer), " ",
             html("span.muted", {}, traffic.is_store ? "stores" : "loads")),
        html("td.number", {}, countText(traffic.requests)),
        html("td.number", {}, Number(traffic.sectors_per_request).toFixed(1)),
        html("td", {}, html("div.meter", {}, bar(used < 0.5 ? "poor" : "original", used),
                            html("span.number", {}, percentText(used)))),
        html("td.number", {}, isPresent(strideBytes) ? `${countText(strideBytes)} B` : "–"));
}

function trafficSection({explanation}) {
    if (!explanation) return null;
    const rows = (explanation.traffic ?? []).map(trafficRow);
    const resources = [
        [countText(explanation.registers), "registers"],
        [`${countText(explanation.local_bytes)} B`, "local memory"],
        [percentText(explanation.occupancy), "occupancy"],
        [Number(explanation.waves).toFixed(explanation.waves < 10 ? 2 : 0), "waves"],
    ];
    return section({id: "traffic", title: "The original's traffic"},
        rows.length > 0 && [
            plainTable([["Buffer"], ["Requests", ".number"], ["Sectors", ".number"], ["Bytes used"],
                        ["Stride", ".number"]], rows),
            note("Sectors of 32 bytes for each warp request, the share of their bytes that was asked " +
                 "for, and the stride between neighbouring threads."),
        ],
        html("div.resources", {},
             resources.map(([value, label]) => html("div", {}, html("b", {}, value), " ", label))));
}
