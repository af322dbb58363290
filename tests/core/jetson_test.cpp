#include "core/jetson.hpp"

#include <gtest/gtest.h>

#include "tests/support/scratch.hpp"

namespace warptune::testing {
namespace {

using namespace std::string_view_literals;

TEST(JetsonFiles, ThePowerModeIsTheCurrentOneElseTheDefault) {
    const Scratch root;
    EXPECT_EQ(jetson_power_mode(root.folder()), "");
    root.write(
        "etc/nvpmodel.conf",
        "# < POWER_MODEL ID=1 NAME=COMMENT >\n< POWER_MODEL ID=10 NAME=TENTH >\nGPU MAX_FREQ -1\n"
        "< POWER_MODEL ID=1 NAME=MAXQ >\n< POWER_MODEL ID=3 NAME=MAXP_CORE_ARM>\n< PM_CONFIG DEFAULT=3 >\n");
    EXPECT_EQ(jetson_power_mode(root.folder()), "MAXP_CORE_ARM");
    root.write("var/lib/nvpmodel/status", "pmode:0001 fmode:quiet");
    EXPECT_EQ(jetson_power_mode(root.folder()), "MAXQ");
    root.write("var/lib/nvpmodel/status", "pmode:0008\n");
    EXPECT_EQ(jetson_power_mode(root.folder()), "mode 8");
}

TEST(JetsonFiles, OnlyATegraHasABoard) {
    const Scratch root;
    EXPECT_EQ(jetson_board(root.folder()), "");
    root.write("proc/device-tree/model", "NVIDIA Jetson Nano Developer Kit\0"sv);
    EXPECT_EQ(jetson_board(root.folder()), "NVIDIA Jetson Nano Developer Kit");
    root.write("proc/device-tree/model", "quill\0"sv);
    EXPECT_EQ(jetson_board(root.folder()), "");
    root.write("proc/device-tree/compatible", "nvidia,quill\0nvidia,tegra186\0"sv);
    EXPECT_EQ(jetson_board(root.folder()), "quill");
}

}  // namespace
}  // namespace warptune::testing
