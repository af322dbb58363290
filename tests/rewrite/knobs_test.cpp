// The knobs of each test kernel, with and without libclang.
#include "core/text.hpp"
#include "tests/rewrite/derived.hpp"

namespace warptune::testing {
namespace {

struct Pinned {
    const char* problem;  // under tests/
    const char* from_tokens;
    const char* from_tree;
};

void PrintTo(const Pinned& pinned, std::ostream* out) {
    *out << pinned.problem;
}

const std::vector<Pinned> pinned_kernels{
    {"cases/slow/indexed_add",
     "args.aligned args.constants args.restrict block.x items.adjacent items.count launch.bounds "
     "layout.index load.index load.values unroll.line6",
     "spread.along spread.block_size spread.blocks spread.loops spread.registers spread.threads"},
    {"cases/slow/lookup",
     "args.aligned args.restrict block.order block.x block.y items.adjacent items.axis items.count "
     "launch.bounds layout.level layout.table load.level load.table",
     "items.wide"},
    {"cases/slow/orders",
     "args.aligned args.constants block.x items.adjacent items.count launch.bounds unroll.line19 "
     "unroll.line20 unroll.line22 unroll.line23 unroll.line24",
     "grid.blocks layout.orders spread.block_size spread.loops spread.threads stage.orders "
     "staging.loads launch.carveout"},
    {"cases/slow/strided_sum",
     "args.aligned args.constants args.restrict block.x items.adjacent items.count launch.bounds "
     "items.spacing load.ring unroll.line11",
     "divide.multiply items.wide spread.along spread.block_size spread.blocks spread.loops spread.threads "
     "unroll.line9"},
    {"cases/slow/volume_bump",
     "args.constants block.order block.x block.y items.adjacent items.axis items.count "
     "launch.bounds unroll.line8",
     "spread.along spread.block_size spread.blocks spread.loops spread.threads"},
    {"kernels/grid_stride",
     "args.aligned args.constants args.restrict block.x items.adjacent items.count launch.bounds "
     "load.coeff load.in unroll.line12 unroll.line16",
     "grid.blocks items.wide spread.block_size spread.loops spread.threads unroll.line9"},
    {"kernels/half_bias",
     "args.aligned args.constants args.restrict block.x items.adjacent items.count launch.bounds "
     "layout.in load.bias load.in unroll.line7",
     "spread.along spread.block_size spread.blocks spread.loops spread.threads"},
    {"kernels/helpers", "args.aligned args.constants args.restrict launch.bounds load.drag load.velocity",
     "block.x items.adjacent items.count"},
    {"kernels/histogram",
     "args.aligned args.constants args.restrict block.x items.adjacent items.count launch.bounds "
     "load.bin_of load.samples",
     "atomics.counts items.wide"},
    {"kernels/image_warp",
     "args.aligned args.constants args.restrict block.order block.x block.y items.adjacent "
     "items.axis items.count launch.bounds layout.src load.src",
     ""},
    {"kernels/matmul",
     "args.aligned args.constants args.restrict block.order block.x block.y items.adjacent "
     "items.axis items.count launch.bounds layout.A layout.B load.A load.B unroll.line9",
     "spread.along spread.block_size spread.blocks spread.loops spread.registers spread.threads"},
    {"kernels/nbody",
     "args.aligned args.constants args.restrict block.x items.adjacent items.count launch.bounds "
     "load.bodies unroll.line15",
     "items.wide layout.accel layout.bodies spread.along spread.block_size spread.blocks spread.loops "
     "spread.threads stage.bodies staging.loads launch.carveout"},
    {"kernels/reduction",
     "args.aligned args.constants args.restrict blocks.count blocks.how blocks.order launch.bounds "
     "launch.carveout load.g_idata unroll.line16 unroll.line20",
     "pad.sdata unroll.warpSum.loop1"},
    {"kernels/resample", "args.aligned args.constants args.restrict launch.bounds unroll.line25",
     "block.x items.adjacent items.count layout.from.pixels layout.phases load.from.pixels "
     "load.phases unroll.weighted.loop1"},
    {"kernels/sparse",
     "args.aligned args.constants args.restrict block.x items.adjacent items.count launch.bounds "
     "load.col_idx load.row_ptr load.val load.x unroll.line18",
     "items.wide spread.along spread.block_size spread.blocks spread.loops spread.threads"},
    {"kernels/stencil",
     "args.aligned args.constants args.restrict block.order block.x block.y items.adjacent "
     "items.axis items.count launch.bounds layout.u load.u",
     "items.wide"},
    {"kernels/swapped",
     "args.aligned args.constants args.restrict block.order block.x block.y items.adjacent "
     "items.axis items.count launch.bounds layout.A layout.B load.A load.B",
     "items.wide"},
    {"kernels/transpose",
     "args.aligned args.constants args.restrict block.order block.x block.y items.adjacent "
     "items.axis items.count launch.bounds layout.idata load.idata",
     "items.wide"},
    {"kernels/volume_blur",
     "args.aligned args.constants args.restrict block.order block.x block.y block.z items.adjacent "
     "items.axis items.count launch.bounds unroll.line15",
     "layout.volume load.volume"},
};

std::vector<std::string> knobs_of(const Pinned& pinned) {
    use_worker_program(WARPTUNE_COMMAND);
    const Generator generator(load_problem(project_file(fmt::format("tests/{}.toml", pinned.problem))),
                              target_for(90), Derived::compiler());
    std::vector<std::string> names;
    for (const Knob& knob : generator.space().knobs()) names.push_back(knob.name);
    return names;
}

class PinnedKnobs : public ::testing::TestWithParam<Pinned> {};

TEST_P(PinnedKnobs, AreThoseOnOffer) {
    std::vector<std::string_view> expected = words_of(GetParam().from_tokens);
    {
        const HiddenLibclang hidden;
        EXPECT_THAT(knobs_of(GetParam()), ::testing::UnorderedElementsAreArray(expected));
    }
    if (const std::string why = why_no_libclang(); !why.empty()) GTEST_SKIP() << why;
    std::ranges::copy(words_of(GetParam().from_tree), std::back_inserter(expected));
    EXPECT_THAT(knobs_of(GetParam()), ::testing::UnorderedElementsAreArray(expected));
}

INSTANTIATE_TEST_SUITE_P(Kernels, PinnedKnobs, ::testing::ValuesIn(pinned_kernels));

}  // namespace
}  // namespace warptune::testing
