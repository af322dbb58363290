// Shows the subject that the address names, as in report.html#2, or else the first.

const subjects = JSON.parse(document.getElementById("subjects").textContent);
const subjectMenu = subjects.length > 1 &&
    menu("Device and size", subjectLabels(subjects), 0, (place) => (location.hash = place + 1));
const navigationBadge = html("span");

function pair(...sections) {
    return sections.some(isPresent) && html("div.pair", {}, sections);
}

function showSubject() {
    const subject = subjects[Number(location.hash.slice(1)) - 1] ?? subjects[0];
    document.title = `${subject.name} on ${subject.device.name} · warptune`;
    if (subjectMenu) subjectMenu.selectedIndex = subjects.indexOf(subject);
    fill(navigationBadge, originBadge(subject));
    fill(document.querySelector("main"),
         subjectHeader(subject),
         resultSection(subject),
         pair(findingsSection(subject), trafficSection(subject)),
         pair(progressSection(subject), heatSection(subject)),
         knobsSection(subject),
         sideBySideSection(subjects, subject),
         variantsSection(subject),
         codeSection(subject));
}

fill(document.querySelector("nav"), html("div", {}, html("b", {}, "warptune"), navigationBadge, subjectMenu));
showSubject();
addEventListener("hashchange", () => {
    showSubject();
    scrollTo(0, 0);
});
