// What the loaded page shows.
#include "tests/report/report_test.hpp"
#include "tuner/report/report.hpp"

namespace warptune::testing {
namespace {

TEST_F(ReportPage, ShowsAProgramsOwnTimersAsText) {
    Report report;
    report.open_on({.command = {"./app"},
                    .device = orin,
                    .total = {{200, 100}},
                    .host = {{300, 200}},
                    .own = {{{"<img src=x> step", 5, {400, 100}, {4, 3, 5}}}, 7}});
    scratch.write("report.html", report.page());
    page().open(scratch / "report.html");
    EXPECT_THAT(page().texts("#result .note"), Contains(HasSubstr("200.0 µs with the winners: 1.50×")));
    EXPECT_THAT(page().texts("#timers td"), ElementsAre("<img src=x> step, the sum of 5", "400.0 µs",
                                                        "100.0 µs", "4.00×", "3.00× to 5.00×"));
}

TEST_F(ReportPage, ShowsEachSubjectAndLabelsReplayedTimes) {
    RunInfo replay = sample_run(640, 480, orin);
    replay.device.replayed = true;
    const RunId replayed = store_tuned(replay);
    Store(database()).explain(replayed, {});
    store_run(sample_run(99, 1, {"Simulated test device", 90}), {});
    const RunId tuned = store_run(
        sample_run(),
        {passed({{"A", 0}, {"block.x", 32}, {"block.y", 1}}, 80),
         passed({{"A", 1}, {"block.x", 32}, {"block.y", 1}}, 60),
         passed({{"A", 1}, {"block.x", 128}, {"block.y", 1}}, 50),
         {.config = {{"A", 1}, {"block.x", 128}, {"block.y", 16}}, .status = Status::resource_limit}},
        {sample_winner(sample_run().subject.sizes)});
    Store(database())
        .explain(tuned, {.traffic = {{"table", false, 65536, 32, 0.125, 1024}},
                         .findings = {{"uncoalesced", "table", "`table` is read 1024 bytes apart"}}});
    open_report();

    EXPECT_THAT(page().texts(".headline strong"), ElementsAre("2.00×"));
    // The floor is 1e6 bytes at 3000 GB/s.
    EXPECT_THAT(page().texts(".times b"), ElementsAre("100.0 µs", "50.0 µs", "0.33 µs"));
    EXPECT_THAT(page().texts("#findings li"), ElementsAre("table is read 1024 bytes apart"));
    EXPECT_THAT(page().texts("#traffic td"),
                ElementsAre("table loads", "65,536", "32.0", "12.5%", "1,024 B"));
    EXPECT_THAT(page().texts("#heat h2"), ElementsAre("Block shape"));
    EXPECT_THAT(page().texts(".heat th, .heat td[class]"),
                ElementsAre("32", "128", "1", "60.0", "50.0", "16", "", "×"));
    EXPECT_THAT(page().texts(".knob h3"), ElementsAre("A1.60×", "block.x1.20×", "block.y"));
    EXPECT_THAT(page().texts(".source"), ElementsAre(run({"export", "gather", "--device", "H100"}).out));
    EXPECT_THAT(page().texts(".badge"), ElementsAre("simulated", "replayed"));

    const std::string background = "getComputedStyle(document.body).backgroundColor";
    const nlohmann::json light = page().evaluate(background);
    page().emulate(360, true);
    EXPECT_NE(page().evaluate(background), light);
    EXPECT_TRUE(fits_window());

    page().click("a[href='#3']");
    EXPECT_THAT(page().texts("h1"), ElementsAre("gather on Orin (sm_87)"));
    EXPECT_THAT(
        page().texts("h2"),
        ElementsAre("Resultreplayed", "Why the original is slowreplayed", "The original's traffic",
                    "Best so farreplayed", "Devices and sizes", "Variantsreplayed", "Exported codereplayed"));
    page().click("a[href='#2']");
    EXPECT_THAT(page().texts(".warning"), ElementsAre(HasSubstr("simulated"), StartsWith("No winner yet")));
}

TEST_F(ReportPage, TheHeatMapFindsTheBlockOrElseTheKnobsWorthMost) {
    const std::vector<std::pair<Words, Words>> knobs_and_axes{
        {{"BLOCK_X", "BLOCK_Y"}, {"BLOCK_X", "BLOCK_Y"}},
        {{"block_size_y", "block_size_x"}, {"block_size_x", "block_size_y"}},
        {{"MIN_BLOCKS", "THREADS"}, {"THREADS", "WORTH_MOST"}},
        {{"TILE", "UNROLL"}, {"WORTH_MOST", "UNROLL"}}};
    int cols = 0;
    for (const auto& [knobs, axes] : knobs_and_axes) {
        const auto config = [&, &names = knobs](int first, int second, int third) {
            return Scope{{names[0], first}, {names[1], second}, {"WORTH_MOST", third}};
        };
        store_run(sample_run(++cols), {passed(config(1, 1, 1), 10), passed(config(2, 1, 1), 11),
                                       passed(config(1, 2, 1), 12), passed(config(1, 1, 2), 50)});
        open_report();
        EXPECT_EQ(page().texts("#heat option:checked"), axes);
    }
    store_run(sample_run(++cols), {timed(1, 20), timed(2, 10)});
    open_report();
    EXPECT_THAT(page().texts(".heat td[class]"), ElementsAre("20.0", "10.0"));
}

TEST_F(ReportPage, RelaidVariantsCountOnlyOnRequest) {
    Measurement transposed = passed({{"BLOCK", 64}, {"LAYOUT", "transposed"}}, 10);
    transposed.relaid = true;
    store_run(sample_run(), {passed({{"BLOCK", 32}, {"LAYOUT", "plain"}}, 40),
                             passed({{"BLOCK", 64}, {"LAYOUT", "plain"}}, 50), transposed});
    open_report();
    EXPECT_THAT(page().texts(".knob h3, .values span"),
                ElementsAre("BLOCK1.25×", "40.0 µs", "1", "50.0 µs", "1"));
    EXPECT_THAT(page().texts(".heat .fastest"), ElementsAre("40.0"));
    page().click("#knobs button:last-child");
    page().click("#heat button:last-child");
    EXPECT_THAT(page().texts(".knob h3"), ElementsAre("BLOCK4.00×", "LAYOUT4.00×"));
    EXPECT_THAT(page().texts(".heat .fastest"), ElementsAre("10.0"));
}

TEST_F(ReportPage, HostileTextStaysText) {
    const std::string markup =
        "</script><!--<script><img src=x onerror='ran=1'>\"'&amp;\\u003c${ran=1}@SUBJECTS@@SCRIPT@\u2028";
    const std::string stored = markup + "\xFF";
    const std::string shown = markup + "\uFFFD";
    RunInfo info = sample_run();
    info.device.name = info.subject.name = info.subject.input = info.toolchain.power_mode = stored;
    info.subject.sizes[stored] = 1;
    Winner winner = sample_winner(info.subject.sizes);
    winner.config = {{stored, stored}, {"__proto__", 1}};
    winner.plan.source = "// " + stored + "\n";
    const std::string log = std::string("note\r\n\0", 7) + "error: ";
    const RunId id = store_run(info,
                               {passed(winner.config, 50),
                                passed({{stored, "b"}, {"__proto__", 2}}, 60),
                                {.config = {{stored, "c"}, {"__proto__", 2}},
                                 .status = Status::compile_error,
                                 .detail = log + stored}},
                               {winner});
    Store(database()).explain(id, {.traffic = {{stored}}, .findings = {{stored, stored, stored}}});
    info.subject.cache = CacheMode::warm;
    store_run(info, {});
    open_report(stored);
    page().click(".failures button");

    for (const char* selector :
         {"title", "nav option", "h1", ".context li", ".context span", ".winner li", "#findings li",
          "#traffic td", "#heat option", ".heat th", ".knob h3", ".values code", "#side-by-side a",
          ".long th", ".long td", ".failures code", ".source"})
        EXPECT_THAT(page().texts(selector), Contains(HasSubstr(shown))) << selector;
    EXPECT_THAT(page().texts(".log"), ElementsAre(log + shown));
    EXPECT_THAT(page().texts(".winner li"), Contains("__proto__=1"));
    EXPECT_EQ(page().evaluate("[typeof ran, document.scripts.length, document.images.length].join()"),
              "undefined,3,0");
    page().emulate(360, false);
    EXPECT_TRUE(fits_window());
}

}  // namespace
}  // namespace warptune::testing
