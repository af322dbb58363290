// Keeps the fuzz targets in working order without libFuzzer.
#include <gtest/gtest.h>

#include "tests/fuzz/targets.hpp"

namespace warptune::fuzz {
namespace {

TEST(FuzzTargets, ReadTheirSeedsWholeAndCutShort) {
    for (const Target& target : targets()) {
        SCOPED_TRACE(target.name);
        int accepted = 0;
        for (const std::string& seed : target.seeds()) {
            accepted += accepts(target, seed);
            EXPECT_NO_THROW(accepts(target, seed.substr(0, seed.size() * 2 / 3))) << seed;
        }
        EXPECT_GT(accepted, 0);
    }
}

}  // namespace
}  // namespace warptune::fuzz
