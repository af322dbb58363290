// Builds the page's elements. Strings only ever become text nodes or attribute values, never markup.

// `spec` is a tag with its classes: "td.number.muted". An attribute that is a function listens for that
// event. Attributes and children that are false, null or undefined are left out.
function build(create, spec, attributes, children) {
    const [tag, ...classes] = spec.split(".");
    const node = create(tag);
    if (classes.length > 0) node.classList.add(...classes);
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === "function") node.addEventListener(name, value);
        else if (isPresent(value)) node.setAttribute(name, value);
    }
    return fill(node, children);
}

function isPresent(value) {
    return value !== false && value !== null && value !== undefined;
}

// Replaces the node's children. They may come in nested lists.
function fill(node, ...children) {
    node.replaceChildren();
    for (const child of children.flat(Infinity)) if (isPresent(child)) node.append(child);
    return node;
}

function html(spec, attributes = {}, ...children) {
    return build((tag) => document.createElement(tag), spec, attributes, children);
}

function svg(spec, attributes = {}, ...children) {
    return build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), spec, attributes,
                 children);
}

// Marks times that no GPU measured for this run.
function originBadge(subject) {
    return subject.origin !== "measured" && html("span.badge", {}, subject.origin);
}

// `timesOf` is the subject whose times it shows, if any.
function section({id, title, timesOf, controls}, ...children) {
    return html("section", {id},
                html("div.heading", {}, html("h2", {}, title, timesOf && originBadge(timesOf)), controls),
                children);
}

function note(...children) {
    return html("p.note", {}, children);
}

// A row of buttons of which one is pressed, at first the first. `options` are [label, value].
function choice(name, options, onChoose) {
    if (options.length < 2) return null;
    const buttons = options.map(([label, value], place) => {
        const click = () => {
            buttons.forEach((button, other) => button.setAttribute("aria-pressed", other === place));
            onChoose(value);
        };
        return html("button", {"aria-pressed": String(place === 0), click}, label);
    });
    return html("div.choice", {role: "group", "aria-label": name}, buttons);
}

// Whether re-laid variants count. They stay apart unless asked for, since most callers cannot use them.
function layoutChoice(subject, onChoose) {
    return subject.columns.relaid.includes(1) &&
        choice("Variants", [["Drop-in", false], ["With re-laid", true]], onChoose);
}

// `onChoose` is given a place in `labels`.
function menu(name, labels, chosen, onChoose) {
    return html("select", {"aria-label": name, change: (event) => onChoose(event.target.selectedIndex)},
                labels.map((label, place) => html("option", {selected: place === chosen}, label)));
}

function bar(kind, share) {
    const percent = 100 * Math.max(0, Math.min(1, share || 0));
    return html("div.track", {}, html(`div.bar.${kind}`, {style: `width: ${percent.toFixed(2)}%`}));
}

function assignmentList(pairs) {
    return html("ul.assignments", {},
                pairs.map(([name, value]) => html("li", {}, `${name}=`, html("b", {}, value))));
}

// `headings` are [label, classes].
function plainTable(headings, rows) {
    const cells = headings.map(([label, style = ""]) => html(`th${style}`, {}, label));
    return html("div.scrolls", {},
                html("table.plain", {}, html("thead", {}, html("tr", {}, cells)), html("tbody", {}, rows)));
}
