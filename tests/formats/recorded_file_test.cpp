#include "tuner/problem/recorded_file.hpp"

#include <gmock/gmock.h>

#include "core/input_error.hpp"
#include "tests/support/scratch.hpp"

namespace warptune::testing {
namespace {

// "block=32, load=ldg: 1500.0", a line for each configuration.
std::string recording_in(const std::string& bytes) {
    const Scratch scratch;
    try {
        const RecordedSpace recorded = read_recorded_space(scratch.write("space", bytes));
        const std::vector<Config> configs = recorded.space().list(100).value();
        std::string text;
        for (const Config& config : configs) {
            const std::optional<double> time = recorded.time(config);
            text += recorded.space().describe(config) + ": " + (time ? Value(*time).text() : "failed") + "\n";
        }
        return text;
    } catch (const InputError& error) {
        return error.what();
    }
}

constexpr const char* three_recorded_rows =
    "block=32, load=ldg: 1500.0\nblock=32, load=plain: failed\nblock=128, load=ldg: 250.0\n";

TEST(RecordedFile, ReadsCommasSemicolonsAndTabs) {
    for (const char* text : {
             "block,load,time_ms\n128,ldg,0.25\n32,plain,\n32,ldg,1.5",
             "\xEF\xBB\xBFload;block;time_ms\r\nldg;32;1,5\r\n;;\r\nplain;32\r\nldg;128;0,25;;\r\n",
             "# Runs of \"gather\", March\n\n# a "
             "\"comment\nblock\tload\tTime_US\n32\tldg\t1.5e3\n32\tplain\t\n128\tldg\t250\n",
             " block , \"load\" , time_ms \n 32 , \"ldg\" , \"1,5\"\n\n32,plain, NaN\n  # "
             "end\n+128,ldg,.25\n",
             ",block,load,status,detail,time_us,registers\n0,32,ldg,ok,,1500,12\n"
             "1,32,plain,compile_error,\"a \"\"b\"\",\nc\",,\n2,128,ldg,ok,,250,16\n",
         }) {
        EXPECT_EQ(recording_in(text), three_recorded_rows) << text;
    }
}

TEST(RecordedFile, RefusesThousandsSeparators) {
    for (const std::string cell : {"1.024", "1 024", "1'024", "1\u2019024", "1\u202F024,5", "1.024,5",
                                   "1,024.5", "1.048.576", "20,97,152", "-1.024"}) {
        EXPECT_THAT(recording_in("tile;time_us\n512;950,5\n" + cell + ";7\n"),
                    ::testing::HasSubstr("space:3: tile is " + Value(cell).brief() +
                                         "; write numbers without thousands"));
    }
    EXPECT_THAT(recording_in("tile,time_us\n512,950.5\n1024,\"1,200\"\n"),
                ::testing::HasSubstr("space:3: time_us is '1,200'; write numbers without thousands"));
    EXPECT_EQ(recording_in("shape,time_us\n\"128,128,1\",1.125\n"), "shape=128,128,1: 1.125\n");
}

TEST(RecordedFile, ThreeDecimalsAreNotThousands) {
    for (const char* text : {"scale,time_ms\n1,2\n1.125,3\n", "scale;time_ms\n1;2,0\n1,125;3\n",
                             "scale;time_ms\n1;2\n1,1250;3.0\n", "scale;time_ms\n1;2.0\n1.125;3\n"}) {
        EXPECT_EQ(recording_in(text), "scale=1: 2000.0\nscale=1.125: 3000.0\n") << text;
    }
    EXPECT_EQ(recording_in("a;time_ms\n1;1,500\n2;2,250\n"), "a=1: 1500.0\na=2: 2250.0\n");
}

TEST(RecordedFile, RefusesAMarkThatCouldBeEither) {
    EXPECT_THAT(recording_in("tile;time_us\n512;9\n1.024;7\n"),
                ::testing::EndsWith("space:3: tile is '1.024'; write numbers without thousands separators, "
                                    "or 1.0240 if those are decimals"));
    EXPECT_THAT(recording_in("a;time_us\n1;950\n2;1,200\n"),
                ::testing::HasSubstr("space:3: time_us is '1,200'"));
    EXPECT_THAT(recording_in("tile,time_us\n512,9\n\"1,024\",7\n"),
                ::testing::HasSubstr("space:3: tile is '1,024'"));
    EXPECT_THAT(recording_in("tile,time_us,detail\n512,9.5,\n1,024,7.5,\n"),
                ::testing::HasSubstr("space:3: 4 fields, but the header has 3"));
}

TEST(RecordedFile, ReadsT4Results) {
    EXPECT_EQ(recording_in(R"({"metadata": {"timeunit": "miliseconds"}, "results": [
        {"configuration": {"block": 32, "load": "ldg"}, "invalidity": "correct", "times": {"runtimes": [1, 2]}},
        {"configuration": {"block": 32, "load": "plain"}, "invalidity": "compile", "times": {},
         "measurements": [{"name": "time", "value": "CompilationFailedConfig", "unit": ""}]},
        {"configuration": {"block": 64, "load": "plain"}, "invalidity": "constraints", "times": {}},
        {"configuration": {"block": 128, "load": "ldg"}, "invalidity": "correct", "times": {"runtimes": [9]},
         "measurements": [{"name": "GFLOP/s", "value": 7}, {"name": "time", "value": 250, "unit": "us"}]}]})"),
              three_recorded_rows);
}

TEST(RecordedFile, SaysWhatIsWrongAndOnWhichLine) {
    for (const auto& [text, problem] : std::initializer_list<std::pair<std::string, std::string>>{
             {"", "space:1: no header row"},
             {"title\na,time_ms\n1,2\n", "Put # before a title"},
             {"a,time_ms\nd\xE9j\xE0,2\n", "space:2: the byte 0xE9 is not UTF-8"},
             {R"({"metadata": {"timeunit": "ticks"}, "results": []})", "space: has the time unit 'ticks'"},
             {"a,seconds\n1,2\n", "time_ms or time_us"},
             {"a,time_ms\n", "no configurations"},
             {"a,time_ms\n1,\n", "every configuration of the recording failed"},
             {"# title\na,time_ms\n\n1,fast\n", "space:4: time_ms is 'fast'"},
             {"a,time_ms\n\"x\ny\",1\n2,-1\n", "space:4: time_ms is '-1'"},
             {"a,time_ms\n1,1,5\n", "space:2: 3 fields, but the header has 2"},
             {"a,b,time_ms\n1,,5\n", "space:2: no value for 'b'"},
             {"a,time_ms\n\"1,5\n", "space:2: a quote is never closed"},
             {"a,a,time_ms\n1,2,3\n", "space:1: two columns are named 'a'"},
             {"a,time_us\n1,950\n2,\"1,200\"\n", "space:3: time_us is '1,200'; write numbers"},
             {"a,time_us,time_ms\n1,2,3\n", "two time columns"},
             {"{\n\"results\": [,]}", "space:2: not valid JSON: unexpected ','"},
             {R"({"results": 3})", "not a T4 results file"},
             {"{\"results\": [{\"configuration\": {}},\n\n7]}", "space:3: result 2 has no 'configuration'"},
             {R"({"results": [{"configuraton": {}}]})",
              "but has 'configuraton'; did you mean 'configuration'?"},
             {R"({"results": [{"configuration": {"a": 1}}, {"configuration": {"b": 1}}]})",
              "space:1: result 2 has other parameters"},
             {"{\"a\":\n" + std::string(100000, '['), "space:2: the JSON is nested over 100 deep"},
             {"# title\na,tme_ms\n1,2\n",
              "space:2: no time column, but one named 'tme_ms'; did you mean 'time_ms'?"},
             {R"({"results": [{"configuration": {}, "times": {"runtimes": ["1.5"]}}]})", "'1.5' in quotes"},
             {"a,time_ms\n1,1e308\n", "space:2: time_ms is '1e308'"},
             {"a,time_ms\n" + std::string(30000, ','), "space:2: the row has over 20000 fields"},
             {std::string(300, 'a') + ",time_ms\n", "space:1: a column's name is over 256 bytes"},
         }) {
        EXPECT_THAT(recording_in(text), ::testing::HasSubstr(problem));
    }
}

}  // namespace
}  // namespace warptune::testing
