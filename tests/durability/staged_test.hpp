// A fixture that tunes with the faults of staged_faults.hpp.
#pragma once

#include <algorithm>

#include "tests/cli/tuning_test.hpp"
#include "tests/durability/staged_faults.hpp"

namespace warptune::testing {

class StagedTest : public TuningTest {
protected:
    void SetUp() override { environment["WARPTUNE_LIBCUDA"] = WARPTUNE_FAULTY_CUDA; }

    // MODE 2 wins, and each mode has its own code, so that each is timed.
    void write_modes(int modes) const {
        write_doubling(
            "if (n == -MODE - 1) out[1] = MODE;\n"
            "if (MODE != 2) out[i] = in[i * 33 % n], __threadfence();",
            modes);
    }

    // Every ACTION in the steps is `action`. Fails the test unless every fault fires.
    Finished tune_with_faults(std::string steps, const std::string& action) {
        int faults = 0;
        for (std::size_t at = 0; (at = steps.find("ACTION")) != std::string::npos; faults++)
            steps.replace(at, 6, action);
        const char* options = std::getenv("ASAN_OPTIONS");
        environment["ASAN_OPTIONS"] = fmt::format("{}:verify_asan_link_order=0", options ? options : "");
        environment["LD_PRELOAD"] = WARPTUNE_STAGE_WATCH;
        environment["WARPTUNE_TEST_STAGES"] = steps;
        std::filesystem::remove(scratch / staged::fired_file);
        Finished finished = run({"tune", "p.toml", "--budget", "all", "-j1", "--json"});
        environment.erase("LD_PRELOAD");
        EXPECT_EQ(std::ranges::count(read_bytes(scratch / staged::fired_file), '\n'), faults) << finished.err;
        return finished;
    }

    nlohmann::json survive(const std::string& steps, const std::string& action) {
        const Finished finished = tune_with_faults(steps, action);
        if (finished.status != 0) throw std::runtime_error(finished.err);
        nlohmann::json result = nlohmann::json::parse(finished.out);
        for (const nlohmann::json& failure : result["failures"])
            EXPECT_THAT(failure.dump(), HasSubstr("a rerun tries it again"));
        return result;
    }
};

}  // namespace warptune::testing
