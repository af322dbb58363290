// Shows the subject that the address names, as in report.html#2, or else the program's table, or else the first.

const subjects = JSON.parse(document.getElementById("subjects").textContent);
const program = JSON.parse(document.getElementById("program").textContent);
const pages = program ? [program, ...subjects] : subjects;
const pageMenu = pages.length > 1 &&
    menu(program ? "Kernel" : "Device and size", program ? kernelLabels() : subjectLabels(subjects), 0,
         (place) => (location.hash = subjects.indexOf(pages[place]) + 1));
const navigationBadge = html("span");

function namesakesOf(subject) {
    return subjects.filter((other) => other.name === subject.name);
}

function kernelLabels() {
    return ["All kernels", ...subjects.map((subject) => {
        const namesakes = namesakesOf(subject);
        const text = caseTexts(namesakes)[namesakes.indexOf(subject)];
        return text === "" ? subject.name : `${subject.name} · ${text}`;
    })];
}

function pair(...sections) {
    return sections.some(isPresent) && html("div.pair", {}, sections);
}

function subjectPage(subject) {
    return [
        subjectHeader(subject),
        resultSection(subject),
        pair(findingsSection(subject), trafficSection(subject)),
        pair(progressSection(subject), heatSection(subject)),
        knobsSection(subject),
        sideBySideSection(namesakesOf(subject), subject, (other) => `#${subjects.indexOf(other) + 1}`),
        variantsSection(subject),
        codeSection(subject),
    ];
}

function showPage() {
    const shown = subjects[Number(location.hash.slice(1)) - 1] ?? pages[0];
    document.title = `${shown === program ? shown.command[0] : shown.name} on ${shown.device.name} · warptune`;
    if (pageMenu) pageMenu.selectedIndex = pages.indexOf(shown);
    fill(navigationBadge, originBadge(shown));
    fill(document.querySelector("main"), shown === program ? programPage(program, subjects) : subjectPage(shown));
}

fill(document.querySelector("nav"), html("div", {}, html("b", {}, "warptune"), navigationBadge, pageMenu));
showPage();
addEventListener("hashchange", () => {
    showPage();
    scrollTo(0, 0);
});
