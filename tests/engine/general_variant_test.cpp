#include "tuner/session/general_variant.hpp"

#include <gmock/gmock.h>

namespace warptune {
namespace {

TEST(GeneralVariant, IsSoughtOneKnobFurtherWhereTheWinnerNeedsItsConstants) {
    const Space space({{"args.constants", {"none", "integers"}}, {"items.count", {1, 8, 16}}},
                      {Expression::parse("args.constants != 'none' or items.count < 16")});
    using ::testing::UnorderedElementsAre;
    EXPECT_THAT(general_neighbours(space, {1, 1}),
                UnorderedElementsAre(Config{0, 1}, Config{1, 0}, Config{1, 2}));
    EXPECT_THAT(general_neighbours(space, {1, 2}),
                UnorderedElementsAre(Config{1, 0}, Config{1, 1}, Config{0, 0}, Config{0, 1}));
}

}  // namespace
}  // namespace warptune
