// The winners' code, as `warptune export` writes it.

// Comments recede. Strings are matched too, so that a "//" in one starts none.
function shadedSource(source) {
    return source.split(/((?:\/\/.*\n?)+|"(?:[^"\\\n]|\\.)*")/)
        .map((part, place) => (place % 2 && part[0] === "/" ? html("span.muted", {}, part) : part));
}

function saveFile(name, text) {
    const address = URL.createObjectURL(new Blob([text], {type: "text/plain"}));
    html("a", {href: address, download: name}).click();
    URL.revokeObjectURL(address);
}

function codeView({file, source, refusal}) {
    if (refusal) return html("p.warning", {}, `This winner cannot be exported: ${refusal}`);
    return [
        html("div.file", {}, html("code", {}, file),
             html("span.muted", {}, counted(source.split("\n").length - 1, "line")),
             html("button", {click: () => saveFile(file, source)}, "Save")),
        html("pre.source", {tabindex: 0}, shadedSource(source)),
    ];
}

function codeSection(subject) {
    const winners = subject.winners.filter((winner) => winner.code);
    if (winners.length === 0) return null;
    const view = html("div", {}, codeView(winners[0].code));
    const controls = choice("Winner", winners.map((winner) => [winnerNames[winner.kind], winner.code]),
                            (code) => fill(view, codeView(code)));
    return section({id: "code", title: "Exported code", timesOf: subject, controls}, view);
}
