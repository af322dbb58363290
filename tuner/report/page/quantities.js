// Quantities as people read them, and what several sections ask of a subject.

const winnerNames = {drop_in: "Drop-in", relaid: "Re-laid", own_kernel: "Launch only", energy: "Energy"};

function timeText(timeUs) {
    if (timeUs >= 1e7) return `${(timeUs / 1e6).toFixed(1)} s`;
    if (timeUs >= 1e4) return `${(timeUs / 1e3).toFixed(1)} ms`;
    return `${Number(timeUs).toFixed(timeUs < 10 ? 2 : timeUs < 1000 ? 1 : 0)} µs`;
}

function energyText(joules) {
    const [unit, size] = joules >= 1 ? ["J", 1] : joules >= 1e-3 ? ["mJ", 1e-3] : ["µJ", 1e-6];
    return `${Number((joules / size).toPrecision(3))} ${unit}`;
}

function ratioText(ratio) {
    return `${Number(ratio).toFixed(ratio < 10 ? 2 : 1)}×`;
}

function percentText(share) {
    return `${Number((100 * share).toFixed(1))}%`;
}

const wholeNumbers = new Intl.NumberFormat("en-US", {maximumFractionDigits: 0});

function countText(count) {
    return wholeNumbers.format(count);
}

function counted(count, one, several = `${one}s`) {
    return `${countText(count)} ${count === 1 ? one : several}`;
}

function rateText(gbPerS) {
    return `${Number(gbPerS).toFixed(gbPerS < 100 ? 1 : 0)} GB/s`;
}

function bytesText(bytes) {
    const units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
    const power = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log2(Math.abs(bytes)) / 10)));
    const amount = bytes / 1024 ** power;
    return `${Number(amount.toPrecision(Math.abs(amount) < 1000 ? 3 : 4))} ${units[power]}`;
}

function assignmentsText(pairs) {
    return pairs.map(([name, value]) => `${name}=${value}`).join(" ");
}

function deviceText(subject) {
    return `${subject.device.name} (sm_${subject.device.arch})`;
}

// Math.max(...values) would overflow the stack with 100,000.
function largest(values) {
    return values.reduce((a, b) => Math.max(a, b), -Infinity);
}

function smallest(values) {
    return values.reduce((a, b) => Math.min(a, b), Infinity);
}

function winnerOf(subject, kind) {
    return subject.winners.find((winner) => winner.kind === kind);
}

function staleReason(subject) {
    const best = winnerOf(subject, "drop_in");
    if (best && !best.code) return "a later run, with other source or data, is served in its place";
    return subject.stale;
}

// The places of all measurements, oldest first.
function allRows(subject) {
    return Array.from(subject.columns.status.keys());
}

// Those that passed, and so have a time.
function timedRows(subject) {
    return allRows(subject).filter((row) => subject.columns.time_ns[row] > 0);
}

function rowTimeUs(subject, row) {
    return subject.columns.time_ns[row] / 1000;
}
