// The table of variants, worked with the mouse and the keyboard.
#include <fmt/format.h>

#include "core/stopwatch.hpp"
#include "db/sqlite.hpp"
#include "tests/report/report_test.hpp"

namespace warptune::testing {
namespace {

// Columns count from 1: the variant's number, its time, its status, and then the knobs by their worth.
std::string heading_of(int column) {
    return fmt::format(".long th:nth-child({})", column);
}

std::string cells_of(int column) {
    return fmt::format(".long td:nth-child({})", column);
}

TEST_F(ReportPage, TheTableSortsAndFilters) {
    store_run(sample_run(), {passed({{"BLOCK", 128}, {"LOAD", "ldg"}}, 100),
                             {.config = {{"BLOCK", 1024}, {"LOAD", "cs"}},
                              .status = Status::compile_error,
                              .detail = "k.cu(1): warning: unused\nk.cu(3): error: no such hint\n1 error"},
                             passed({{"BLOCK", 32}, {"LOAD", "plain"}}, 25000),
                             passed({{"BLOCK", 64}, {"LOAD", "ldg"}}, 9)});
    open_report();
    EXPECT_THAT(page().texts(cells_of(2)), ElementsAre("9.00 µs", "100.0 µs", "25.0 ms", ""));
    page().click(heading_of(2));
    EXPECT_THAT(page().texts(cells_of(2)), ElementsAre("25.0 ms", "100.0 µs", "9.00 µs", ""));
    page().click(heading_of(4));
    EXPECT_THAT(page().texts(cells_of(4)), ElementsAre("32", "64", "128", "1024"));
    page().click(heading_of(4));
    EXPECT_THAT(page().texts(cells_of(4)), ElementsAre("1024", "128", "64", "32"));
    EXPECT_THAT(page().texts(".long [aria-sort=descending]"), ElementsAre("BLOCK"));

    page().press("Tab", 9);
    page().press("Enter", 13, "\r");
    EXPECT_THAT(page().texts(cells_of(5)), ElementsAre("cs", "ldg", "ldg", "plain"));
    EXPECT_THAT(page().texts(cells_of(4)), ElementsAre("1024", "128", "64", "32"));
    page().press("ArrowDown", 40);
    EXPECT_THAT(page().texts(".log"), ElementsAre(StartsWith("k.cu(1): warning")));
    EXPECT_THAT(page().texts(cells_of(7)), ElementsAre("k.cu(3): error: no such hint", "", "", ""));

    page().click(".filters input");
    page().type("load=ldg");
    EXPECT_THAT(page().texts(cells_of(4)), ElementsAre("128", "64"));
    page().type(" 64");
    EXPECT_THAT(page().texts(cells_of(4)), ElementsAre("64"));
    page().click(".filters button:last-child");
    EXPECT_THAT(page().texts("#tally"), ElementsAre("0 of 4"));
}

// Sanitizers slow the command too much for 100,000, so there it writes fewer and the page gets them repeated.
#ifdef WARPTUNE_SANITIZED
constexpr int rows_stored = 2000;
#else
constexpr int rows_stored = 100'000;
#endif

std::string with_rows_repeated(std::string page) {
    return page.insert(page.find("</body>"), R"html(<script>{
        const data = document.getElementById("subjects");
        const [subject] = JSON.parse(data.textContent);
        const repeated = (cells) => Array.from({length: 100000}, (_, row) => cells[row % cells.length]);
        for (const knob of subject.knobs) knob.column = repeated(knob.column);
        for (const name in subject.columns) subject.columns[name] = repeated(subject.columns[name]);
        subject.columns.clock_ms = [...subject.columns.clock_ms.keys()];
        data.textContent = JSON.stringify([subject]);
    }</script>)html");
}

// It also prints the figures in docs/benchmarks.md.
TEST_F(ReportPage, StaysSmallWith100000Measurements) {
    const RunId id = store_run(sample_run(), {}, {sample_winner(sample_run().subject.sizes)});
    // The times are scattered from 50 to 150 us, and every 20th variant fails.
    sql::Connection(database(), sql::Access::write)
        .execute(fmt::format(R"sql(
        WITH RECURSIVE numbers(k) AS (SELECT 0 UNION ALL SELECT k + 1 FROM numbers WHERE k + 1 < {})
        INSERT INTO measurements (run, config, status, detail, time_us, time_low_us, time_high_us, samples, relaid,
                                  bit_identical, registers, shared_bytes, local_bytes, code_hash, found_at_s)
        SELECT {}, printf('{{"BLOCK_X":%d,"BLOCK_Y":%d,"LOAD":"hint_%d","TILE":%d}}',
                          1 << k % 10, 1 << k / 10 % 10, k / 100 % 10, k / 1000),
               CASE k % 20 WHEN 7 THEN 'mismatch' ELSE 'ok' END,
               CASE k % 20 WHEN 7 THEN printf('out[%d] is 0, and should be 1', k) ELSE '' END,
               time_us, time_us - 0.3, time_us + 0.4, 9, 0, 1, 16 + k % 48, 0, 0, '', k / 100.0
        FROM (SELECT k, 50 + k * 7919 % 100000 / 1000.0 AS time_us FROM numbers))sql",
                             rows_stored, id.value));
    const auto print_time = [](const char* what, auto step) {
        const Stopwatch watch;
        step();
        fmt::print("{}: {:.2f} s\n", what, watch.elapsed_s());
    };
    print_time("writing", [&] { write_report(); });
    if (rows_stored < 100'000)
        scratch.write("report.html", with_rows_repeated(read_bytes(scratch / "report.html")));
    print_time("loading", [&] { page().open(scratch / "report.html"); });
    EXPECT_THAT(page().texts("#tally"), ElementsAre("100,000 of 100,000"));

    page().click(heading_of(1));
    page().press("End", 35);
    EXPECT_EQ(page().texts(cells_of(1)).back(), "100000");
    page().evaluate("{ const table = document.querySelector('.long'); table.scrollTop /= 2; }");
    page().click(".filters input");
    EXPECT_EQ(page().texts(cells_of(1)).front(), "49993");
    print_time("sorting", [&] { page().click(heading_of(2)); });
    EXPECT_THAT(page().texts(cells_of(2)), AllOf(::testing::SizeIs(16), Each("50.0 µs")));

    const std::uintmax_t file_bytes = std::filesystem::file_size(scratch / "report.html");
    const int elements = page().evaluate("document.querySelectorAll('*').length");
    const int dots = page().evaluate("document.querySelector('.dots').getAttribute('d').split('M').length");
    fmt::print("{} bytes, {} elements, {} dots\n", file_bytes, elements, dots);
    EXPECT_LT(file_bytes, 7'000'000);
    EXPECT_LT(elements, 2000);
    EXPECT_LT(dots, 20'000);

    page().click(".filters input");
    print_time("filtering", [&] { page().type("mismatch"); });
    EXPECT_THAT(page().texts("#tally"), ElementsAre("5,000 of 100,000"));
    EXPECT_THAT(page().texts(cells_of(3)), Each("mismatch"));
}

}  // namespace
}  // namespace warptune::testing
