// Which allocation a buffer is taken to lie in, where allocations touch as on a real GPU.
#include <gtest/gtest.h>

#include "core/checks.hpp"
#include "db/library/call_reader.hpp"

namespace warptune::testing {
namespace {

TEST(Places, APointerIsNotTakenForPartOfTheAllocationBeforeIt) {
    const auto room_bytes = [](std::size_t lead_bytes, cu::Address pointer) {
        Plan plan{.call = {.parameters = {{"data", scalar_type(Scalar::pointer)}}}};
        plan.call.buffers = {{.name = "data",
                              .element = scalar_type(Scalar::i32),
                              .shape = {Expression(256)},
                              .lead_bytes = lead_bytes}};
        plan.routes = {{.steps = {{}}, .checks = {condition_check(Expression::parse("data.length > 0"))}}};
        const library::CallReader reader(
            plan, +[](cu::Address address) {
                return library::Span{address / 1024 * 1024, 1024};
            });
        void* argument = &pointer;
        warptune_call call = WARPTUNE_CALL_INIT;
        call.arguments = &argument;
        std::vector<library::Place> places;
        reader.read_places(call, places);
        return places.at(0).room_bytes();
    };
    EXPECT_EQ(room_bytes(4, 4100), 1024);
    EXPECT_EQ(room_bytes(4, 4096), 0);
    EXPECT_EQ(room_bytes(512, 4100), 0);
    EXPECT_EQ(room_bytes(1024, 5120), 1024) << "it marks the end";
}

}  // namespace
}  // namespace warptune::testing
