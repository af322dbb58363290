// `warptune run` on program.cu, with winners that are written here and that mark their output.
#include "core/code_digest.hpp"
#include "core/code_formats.hpp"
#include "core/input_error.hpp"
#include "db/program_winners.hpp"
#include "tests/cli/tuning_test.hpp"
#include "tests/db/samples.hpp"
#include "tuner/variant/symbol_names.hpp"

namespace warptune::testing {
namespace {

using ::testing::ContainsRegex;

class RunProgram : public TuningTest {
protected:
    void SetUp() override {
        TuningTest::SetUp();
        if (IsSkipped()) return;
#ifdef WARPTUNE_ON_GPU
        static const Scratch built;
        const std::filesystem::path& inputs = built.folder();
        if (!std::filesystem::exists(inputs / "winners.ptx")) build_inputs(inputs);
#else
        const std::filesystem::path inputs = WARPTUNE_RUN_INPUTS;
        environment["WARPTUNE_TEST_REUSE"] = "1";
        environment["WARPTUNE_TEST_DEVICES"] = "2";
#endif
        std::filesystem::create_symlink(inputs / "run_program", scratch / "app");
        std::filesystem::create_symlink(inputs / "run_edited", scratch / "edited");
        ptx = read_bytes(inputs / "winners.ptx");
        const std::string program = read_bytes(inputs / "run_program");
        for (const fatbin::ElfSection& section : fatbin::sections_of(program))
            for (std::string_view rest = section.bytes;
                 section.name == ".nv_fatbin" && fatbin::is_fat_binary(rest);) {
                const std::string_view image = fatbin::whole_image(rest.data());
                rest.remove_prefix(image.size());
                if (!fatbin::digest_of(image).kernels.contains("scale")) continue;
                scratch.write("program.fatbin", image);
                digest = fatbin::digest_of(image);
            }
        const nlohmann::json found = json({"devices"})[0];
        device = {found["name"], std::stoi(found["arch"].get<std::string>().substr(3)),
                  found["multiprocessors"]};
    }

    void build_inputs(const std::filesystem::path& folder) const {
        for (Words words : {Words{"run_program", "-lcuda"}, Words{"run_edited", "-lcuda", "-DFACTOR=4"},
                            Words{"winners.ptx", "-ptx", "-DWINNERS"}}) {
            words.front() = folder / words.front();
            words.insert(words.begin(), {project_file("tests/run/program.cu"), "-o"});
            const Finished built = run_program(built_file("WARPTUNE_TESTED_NVCC", WARPTUNE_NVCC), words);
            ASSERT_EQ(built.status, 0) << built.err;
        }
    }

    Plan marking_plan(const std::string& name, const std::string& symbol, const std::string& variable,
                      std::size_t parameters, int mark) const {
        Route route = original_route(name, parameters);
        route.label = "tuned";
        route.steps[0].entry.symbol = "marked_" + name;
        route.steps[0].bindings.push_back({.kind = Binding::Kind::computed, .value = Expression(mark)});
        for (const std::string& own : fatbin::digest_of(ptx).variables)
            if (source_name(own) == variable) route.symbols[variable] = {variable, own};
        return {.call = {.kernel = name},
                .routes = {route},
                .original = original_route(name, parameters),
                .program_symbol = symbol,
                .program_code = digest.code_of(symbol),
                .arch = 75,
                .ptx = ptx};
    }

    Plan scale_plan(int mark, int blocks = 2) const {
        Plan plan = marking_plan("scale", "scale", "gain", 4, mark);
        Call& call = plan.call;
        call.sizes = {{"blocks", blocks}};
        call.parameters = {{"in", pointer}, {"out", pointer}, {"n", integer}, {"step", integer}};
        call.settings = {{"n", 2, 0, Scalar::i32, expr("256")}, {"step", 3, 0, Scalar::i32, expr("0"), true}};
        call.buffers = {
            {.name = "in", .element = integer, .read_only = true},
            {.name = "out", .parameter = 1, .element = integer},
            {.name = "gain", .place = Buffer::Place::symbol, .element = integer, .read_only = true}};
        call.launch.grid[0] = expr("blocks");
        call.launch.block[0] = expr("128");
        Route& route = plan.routes[0];
        route.steps[0].launch = {.grid = {expr("ceil_div(n, 32)"), expr("1"), expr("1")},
                                 .block = {expr("32"), expr("1"), expr("1")}};
        route.checks = overlap_checks(call);
        for (const char* text : {"n % 2 == 0", "step < 100", "in.length <= 256"})
            route.checks.push_back(condition(text));
        return plan;
    }

    Plan count_plan(int mark) const {
        Plan plan = marking_plan("count", "_ZN12_GLOBAL__N_15countEPi", "total", 1, mark);
        plan.call.parameters = {{"out", pointer}};
        plan.call.buffers = {{.name = "out", .element = integer},
                             {.name = "total", .place = Buffer::Place::symbol, .element = integer}};
        return plan;
    }

    RunId store(const Plan& plan, double saving_us = 100) const {
        Store database(scratch / "warptune.db");
        const RunId id = database.begin_run(
            {.device = device, .subject = {.name = plan.call.kernel, .sizes = plan.call.sizes}});
        database.finish_run(id, {{.original_time_us = {saving_us}, .plan = plan}}, 1);
        return id;
    }

    Finished run_app(const Words& parts, Words words = {}, const char* program = "./app") const {
        words.insert(words.begin(), "run");
        words.insert(words.end(), {"--", program});
        words.insert(words.end(), parts.begin(), parts.end());
        Finished finished = run(words);
        EXPECT_EQ(finished.status, 7) << finished.err;
        return finished;
    }

    const Type integer = scalar_type(Scalar::i32);
    const Type pointer = scalar_type(Scalar::pointer);
    std::string ptx;
    fatbin::CodeDigest digest;
    Device device;
};

TEST_F(RunProgram, EachCallIsCheckedAndTakesTheNearestWinner) {
    store(scale_plan(1000));
    store(scale_plan(2000, 8));
    const RunId large = store(scale_plan(3000, 128));
    withdraw_winner(scratch / "warptune.db", large, "it didn't \"help\"");
    const Finished finished = run_app({"checks"}, {"--routes"});
    EXPECT_EQ(finished.out,
              "step=1000 step=1000 step=0 step=1000 constant=1000 nearer=2000 withdrawn=0 odd=0 longer=0 "
              "overlapping=0 refused=1 ");
    for (const char* line :
         {"scale +tuned +5\n", "original +1  it needs step < 100\n", "it needs in.length <= 256",
          "withdrawn: it didn't \"help\"\n", "'in' and 'out'"})
        EXPECT_THAT(finished.err, ContainsRegex(line));

    EXPECT_EQ(program_winners(scratch / "warptune.db", "scale", digest.code_of("scale")).at(0).withdrawn,
              "it didn't \"help\"");
    EXPECT_THAT(program_winners(scratch / "warptune.db", "scale", "other code"), ::testing::IsEmpty());
    EXPECT_THROW(withdraw_winner(scratch / "warptune.db", {1}, ""), InputError);
}

TEST_F(RunProgram, OnlyALaunchThatRepeatsAllThatIsCheckedSkipsTheChecks) {
    for (Plan plan : {scale_plan(1000), scale_plan(2000, 8)}) {
        // One with a variable is checked each time.
        plan.routes[0].symbols.clear();
        store(plan);
    }
    const std::string marks =
        "step=1000 step=1000 step=0 step=1000 step=1000 nearer=2000 aliased=0 other=1000 odd=0 again=1000 "
        "longer=0 overlapping=0 ";
    EXPECT_EQ(run_app({"repeating"}).out, marks);
    EXPECT_EQ(run_app({"repeating"}, {"--routes"}).out, marks);
}

TEST_F(RunProgram, WithEveryWinnerWithdrawnItStillNamesAnEditedKernel) {
    withdraw_winner(scratch / "warptune.db", store(scale_plan(1000)), "it did not help");
    const Finished same = run_app({"plain"});
    EXPECT_EQ(same.out, "plain=0 count=0 ");
    EXPECT_EQ(same.err, "");
    EXPECT_THAT(run_app({"plain"}, {"--routes"}).err, HasSubstr("it did not help"));
    EXPECT_THAT(run_app({"plain"}, {}, "./edited").err, HasSubstr("is not the code that was tuned"));
}

TEST_F(RunProgram, APlanWithAnImpossibleParameterIsNamedAsDamaged) {
    Plan plan = scale_plan(1000);
    plan.call.parameters[3].type.size_bytes = 1 << 20;
    store(plan);
    const Finished finished = run_app({"plain"});
    EXPECT_EQ(finished.out, "plain=0 count=0 ");
    EXPECT_THAT(finished.err, HasSubstr("the stored plan for scale is damaged"));
}

TEST_F(RunProgram, ASmallGainIsGivenUpWhereCopiesOrNewDecisionsCostMore) {
    store(scale_plan(1000), 4);
    store(count_plan(500), 8);
    EXPECT_EQ(run_app({"plain"}).out, "plain=0 count=0 ");
    store(scale_plan(1000), 4.5);
    EXPECT_EQ(run_app({"changing"}).out, "steps=1000 mostly_known=1000 mostly_new=0 ");
}

TEST_F(RunProgram, ASmallGainIsGivenUpWhereFurtherStepsCostMore) {
    Plan plan = scale_plan(1000);
    plan.routes[0].steps.push_back(plan.routes[0].steps[0]);
    store(plan, 8);
    EXPECT_EQ(run_app({"plain"}).out, "plain=0 count=0 ");
    store(plan, 9);
    EXPECT_EQ(run_app({"plain"}).out, "plain=1000 count=0 ");
}

TEST_F(RunProgram, EveryWayOfLaunchingGetsTheWinner) {
    store(scale_plan(1000));
    store(count_plan(500));
    for (const bool is_old : {false, true}) {
        if (is_old) environment["WARPTUNE_TEST_OLD_RUNTIME"] = "1";
        const Finished finished = run_app({"variables", "attributes", "driver_api", "processes", "graphs"});
        EXPECT_EQ(finished.out,
                  "written=500 two_streams=0 total=43 priority=1000 cooperative=0 driver=1000 driver=1000 "
                  "thread=1000 thread=1000 thread=1000 thread=1000 reset=1000 next=1 "
                  "captured=1000 constant=1000 nodes=2 updated=0 updated=1000 misfit=1 kept=1000 "
                  "built=1000 set=0 set=1000 ");
        EXPECT_EQ(finished.err, "");
    }
}

TEST_F(RunProgram, AFrequentWinnerGoesAsAGraphWithEachLaunchsArgumentsAndVariables) {
    const std::string right = "marked=90 unfit=0 ";
    store(scale_plan(1000));
    store(count_plan(500));
    EXPECT_EQ(run_app({"often_elsewhere"}).out, right + right + right);
    // A program that crashes at this cue made no graph.
    environment["WARPTUNE_TEST_CUE"] = "cuLaunchKernel:260:crash";
    EXPECT_EQ(run_app({"often"}).out, right);
    EXPECT_EQ(run_app({"often_beside_capture"}).out, "beside=1000 ");
    EXPECT_EQ(run_app({"often_writing"}).out, "written=500 total=300 ");

    Plan plan = scale_plan(1000);
    plan.routes[0].symbols.clear();
    store(plan);
    EXPECT_EQ(run_app({"often_alike"}).out, "alike=1000 ");
    plan = scale_plan(7);
    plan.routes[0].steps.push_back(scale_plan(1000).routes[0].steps[0]);
    store(plan);
    environment["WARPTUNE_TEST_CUE"] = "cuLaunchKernel:520:crash";
    EXPECT_EQ(run_app({"often"}).out, right) << "its steps keep their order";
}

TEST_F(RunProgram, AFrequentWinnerTakesEachLaunchsTextureAndScratch) {
    Plan plain = scale_plan(1000), fetching = plain, staged = plain;
    plain.routes[0].symbols.clear();

    Step& fetch = fetching.routes[0].steps[0];
    fetch.entry.symbol = "marked_fetch";
    fetch.bindings[0] = {.kind = Binding::Kind::texture, .texture = {.buffer = "in"}};

    Route& route = staged.routes[0];
    route.scratch = {{"stage", expr("4 * n")}};
    Step copy = route.steps[0];
    copy.entry.symbol = "copy";
    copy.bindings.resize(3);
    copy.bindings[0] = route.steps[0].bindings[1] = {.kind = Binding::Kind::scratch};
    route.steps.push_back(copy);

    for (const Plan& plan : {plain, fetching, staged}) {
        store(plan);
        // How many of these go as graphs depends on how often the threads meet.
        environment.erase("WARPTUNE_TEST_CUE");
        EXPECT_EQ(run_app({"often_in_threads"}).out, "marked=1600 ");
        // A program that crashes at this cue made no graph.
        environment["WARPTUNE_TEST_CUE"] =
            "cuLaunchKernel:" + std::to_string(260 * plan.routes[0].steps.size()) + ":crash";
        EXPECT_EQ(run_app({"often_apart"}).out, "marked=400 ");
    }
}

TEST_F(RunProgram, AFrequentWinnerIsLaunchedPlainlyWhereAGraphFailsOrDoesNotSuit) {
    const std::string right = "marked=90 unfit=0 ";
    store(scale_plan(1000));
    for (const char* cue : {"cuGraphInstantiateWithFlags:1:error=2",
                            "cuGraphExecKernelNodeSetParams:3:error=1", "cuGraphLaunch:3:error=2"}) {
        environment["WARPTUNE_TEST_CUE"] = cue;
        const Finished finished = run_app({"often"});
        EXPECT_EQ(finished.out + finished.err, right) << cue;
    }
    environment["WARPTUNE_TEST_CUE"] = "cuGraphLaunch:1:crash";
    EXPECT_EQ(run_app({"often"}, {"--no-graphs"}).out, right);
    EXPECT_EQ(run_app({"often_with_attribute"}).out, right);
    environment["WARPTUNE_TEST_DRIVER_VERSION"] = "12050";
    EXPECT_EQ(run_app({"often"}).out, right);
}

TEST_F(RunProgram, AWinnerIsLoadedByTheFirstAllocation) {
    store(scale_plan(1000));
    const Finished finished = run_app({"without_database"});
    EXPECT_EQ(finished.out, "ready=1000 ");
    EXPECT_EQ(finished.err, "");
}

TEST_F(RunProgram, AStreamThatHasAnEarlierOnesHandleIsASecondStream) {
    store(count_plan(500));
    for (const char* part : {"own_streams", "new_streams"})
        EXPECT_EQ(run_app({part}).out, "count=500 count=0 ") << part;
}

TEST_F(RunProgram, AnEditedKernelRunsAsBuiltAndItsNeighbourDoesNot) {
    store(scale_plan(1000));
    store(count_plan(500));
    const Finished finished = run_app({"plain", "attributes"}, {}, "./edited");
    EXPECT_EQ(finished.out, "plain=0 count=500 priority=0 cooperative=0 ");
    EXPECT_EQ(finished.err,
              "warptune: scale is not the code that was tuned, and runs as built; tune it again\n");
}

TEST_F(RunProgram, WhatCannotBeUsedLeavesTheProgramAsBuilt) {
    const auto expect_as_built = [&](const std::string& why) {
        const Finished finished = run_app({"plain"}, {"--routes"});
        EXPECT_EQ(finished.out, "plain=0 count=0 ");
        EXPECT_THAT(finished.err, HasSubstr(why));
        std::filesystem::remove(scratch / "warptune.db");
    };
    const auto with = [&](auto change) {
        Plan plan = scale_plan(1000);
        change(plan);
        store(plan);
    };
    expect_as_built("no such database");
    scratch.write("warptune.db", std::string(5000, 'x'));
    expect_as_built("the program runs as built");
    for (const std::string intact : {"mad.lo.s32", "ceil_div(n, 32)"}) {
        store(scale_plan(1000));
        std::string bytes = read_bytes(scratch / "warptune.db");
        bytes.at(bytes.find(intact) + intact.size() - 2) ^= 1;
        scratch.write("warptune.db", bytes);
        expect_as_built("does not match its checksum");
    }
    with([](Plan& plan) { plan.ptx = "no code"; });
    expect_as_built("its winner failed");
    with([](Plan& plan) { plan.routes[0].symbols = {{"lost", {}}}; });
    expect_as_built("variable 'lost' cannot be found");
    with([](Plan& plan) { plan.ptx.insert(plan.ptx.find("ld.global") + 2, ".volatile"); });
    expect_as_built("would not see 'gain' change");
    with([](Plan& plan) { plan.layouts.emplace_back(); });
    expect_as_built("re-laid");
    with([](Plan& plan) { plan.races = true; });
    EXPECT_EQ(run_app({"plain"}, {"--racing"}).out, "plain=1000 count=0 ");
    expect_as_built("its threads race");
    if (!on_gpu) {
        store(scale_plan(1000));
        environment["WARPTUNE_TEST_CUE"] = "cuLaunchKernel:1:error=701";
        expect_as_built("scale runs as built, since its winner failed");
        environment.erase("WARPTUNE_TEST_CUE");
    }
    device.name = "Another GPU";
    store(scale_plan(1000));
    expect_as_built("tuned on Another GPU");
    EXPECT_THAT(refusal({"run", "./app"}), HasSubstr("after two dashes"));
    EXPECT_THAT(refusal({"run", "--", "./none"}), HasSubstr("cannot run ./none"));
}

TEST_F(RunProgram, VerifyingReportsADifferenceAndKeepsTheOriginalsOutput) {
    store(scale_plan(1000));
    store(count_plan(0));
    const Finished finished = run_app({"plain", "variables", "attributes"}, {"--verify"});
    EXPECT_EQ(finished.out, "plain=0 count=0 written=0 two_streams=0 total=43 priority=0 cooperative=0 ");
    EXPECT_THAT(finished.err, AllOf(HasSubstr("DIFFERS from the original: 256 values of 'out' differ"),
                                    HasSubstr("count: the tuned route matches the original")));

    const Finished in_graphs = run_app({"graphs"}, {"--verify"});
    EXPECT_EQ(in_graphs.out,
              "captured=0 constant=0 nodes=2 updated=0 updated=0 misfit=1 kept=0 built=0 set=0 set=0 ");
    EXPECT_THAT(in_graphs.err, HasSubstr("DIFFERS from the original: 256 values of 'out' differ"));
}

TEST_F(RunProgram, TheEnvironmentAloneIsEnough) {
    store(scale_plan(1000));
    std::filesystem::rename(scratch / "warptune.db", scratch / "other.db");
    environment["WARPTUNE_DB"] = "other.db";
    environment["LD_PRELOAD"] =
        built_file("WARPTUNE_TESTED_COMMAND", WARPTUNE_COMMAND).replace_filename("libwarptune_preload.so");
    EXPECT_EQ(run_program("./app", {"plain"}).out, "plain=1000 count=0 ");
    environment["WARPTUNE_RUN"] = "rutes";
    const Finished misspelt = run_program("./app", {"plain"});
    EXPECT_EQ(misspelt.out, "plain=0 count=0 ");
    EXPECT_THAT(misspelt.err, HasSubstr("has 'rutes'"));
}

}  // namespace
}  // namespace warptune::testing
