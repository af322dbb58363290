// A sortable table of any length. Only the rows in view are in the document.

const rowHeight = 28;
const rowsInView = 16;
// Browsers cap an element's height, so past this a pixel of scrolling covers more than a pixel of rows.
const longestScroll = 4e6;

class LongTable {
    // A column has a `label`, a `width` in characters, a `style` of classes, and for a row its `text` and the
    // number that is its `key`. A key of NaN comes last in both directions.
    constructor(columns, count, firstSorted, onChoose) {
        this.columns = columns;
        this.onChoose = onChoose;
        this.order = Array.from({length: count}, (_, row) => row);
        this.passes = () => true;
        this.headings = columns.map((column, place) =>
            html(`th${column.style}`, {scope: "col"},
                 html("button", {title: column.label, click: () => this.sort(place)}, column.label)));
        const widths = columns.map(({label, width}) => Math.max(width, Math.min(24, label.length) + 2) + 2);
        this.body = html("tbody");
        this.table = html("table", {style: `min-width: ${widths.reduce((a, b) => a + b)}ch`},
            html("colgroup", {}, widths.map((width) => html("col", {style: `width: ${width}ch`}))),
            html("thead", {}, html("tr", {}, this.headings)), this.body);
        this.runway = html("div", {}, this.table);
        this.element = html("div.long", {
            tabindex: 0, role: "region", "aria-label": "Variants; the arrow keys choose one",
            style: `--row-height: ${rowHeight}px`,
            scroll: () => this.draw(), keydown: (event) => this.onKey(event),
        }, this.runway);
        this.sort(firstSorted);
    }

    // Sorting by the same column again turns the order round. Ties keep the order that they had.
    sort(place) {
        const sign = this.headings[place].getAttribute("aria-sort") === "ascending" ? -1 : 1;
        for (const heading of this.headings) heading.removeAttribute("aria-sort");
        this.headings[place].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
        const keys = Float64Array.from(this.order.keys(), (row) => {
            const key = sign * this.columns[place].key(row);
            return Number.isNaN(key) ? Number.MAX_VALUE : key;
        });
        this.order.sort((a, b) => keys[a] - keys[b]);
        this.filter(this.passes);
    }

    filter(passes) {
        this.passes = passes;
        this.rows = this.order.filter(passes);
        const inView = Math.min(rowsInView, this.rows.length);
        this.rowsOutOfView = this.rows.length - inView;
        this.scrollPerRow = Math.min(rowHeight, longestScroll / this.rowsOutOfView);
        this.table.setAttribute("aria-rowcount", this.rows.length + 1);
        // The table sticks to the top of the runway, whose only job is to be long. The margin makes the
        // element as tall as the table plus its own scroll bar, whatever that measures.
        const scroll = this.rowsOutOfView * this.scrollPerRow;
        this.runway.style.height = `${(inView + 1) * rowHeight + scroll}px`;
        this.runway.style.marginBottom = `${-scroll}px`;
        this.element.scrollTop = 0;
        this.draw();
    }

    firstInView() {
        const first = Math.round(this.element.scrollTop / this.scrollPerRow);
        return Math.max(0, Math.min(this.rowsOutOfView, first));
    }

    draw() {
        const first = this.firstInView();
        fill(this.body, this.rows.slice(first, first + rowsInView).map((row, offset) =>
            html("tr", {"aria-rowindex": first + offset + 2, "aria-current": row === this.chosen && "true",
                        click: () => this.choose(row)},
                 this.columns.map((column) => html(`td${column.style}`, {}, column.text(row))))));
    }

    // Brings the row into view, unless it is filtered out.
    choose(row) {
        this.chosen = row;
        const place = this.rows.indexOf(row);
        const first = Math.max(place - rowsInView + 1, Math.min(place, this.firstInView()));
        if (place >= 0) this.element.scrollTop = first * this.scrollPerRow;
        this.draw();
        this.onChoose(row);
    }

    onKey(event) {
        const step = {ArrowUp: -1, ArrowDown: 1, PageUp: -rowsInView, PageDown: rowsInView,
                      Home: -Infinity, End: Infinity}[event.key];
        if (!step || this.rows.length === 0) return;
        event.preventDefault();
        const place = this.rows.indexOf(this.chosen);
        const from = place >= 0 ? place : this.firstInView() - 1;
        this.choose(this.rows[Math.max(0, Math.min(this.rows.length - 1, from + step))]);
    }
}
