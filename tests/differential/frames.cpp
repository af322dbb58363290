// The ways in which a random kernel's threads find their work.
#include "tests/differential/draft.hpp"

namespace warptune::differential {
namespace {

// @x is the thread's place along that axis of the launch, and #x the threads along it.
const std::vector<Frame>& frames() {
    const std::vector<std::string> line{"w"}, plane{"h", "w"}, volume{"d", "h", "w"};
    const std::string along_w = "ceil_div(w, bx)", along_h = "ceil_div(h, by)";
    static const std::vector<Frame> all{
        {line, {along_w}, 1, "const int i = @x;\nif (i >= w) return;"},
        {line, {"(w + bx) // bx"}, 1, "const int i = @x;\nif (i < w) {", "}"},
        {line, {along_w}, 1, "const size_t i = @x;\nif (i + 1 > static_cast<size_t>(w)) return;"},
        {line, {along_w}, 1, "const int i = w - 1 - static_cast<int>(@x);\nif (i < 0) return;"},
        {line, {"w // bx"}, 1, "const unsigned i = @x;", "", false},
        {line, {"ceil_div(w, 3 * bx)"}, 1, "for (int i = @x; i < w; i += #x) {", "}"},
        {line, {"2"}, 1, "for (unsigned i = @x; i < w; i += #x) {", "}"},
        {line,
         {"ceil_div(w, 2 * bx)"},
         1,
         "for (int j = 0; j < 2; j++) {\nconst int i = (blockIdx.x * 2 + j) * blockDim.x + threadIdx.x;\n"
         "if (i >= w) break;",
         "}"},
        {plane, {"ceil_div(w * h, bx)"}, 1, "const int i = @x;\nif (i >= w * h) return;"},
        {plane,
         {along_w, along_h},
         2,
         "const int x = @x, y = @y;\nif (x >= w || y >= h) return;\nconst int i = y * w + x;"},
        {plane,
         {"ceil_div(h, bx)", "ceil_div(w, by)"},
         2,
         "const unsigned y = @x, x = @y;\nif (x < w && y < h) {\nconst unsigned i = y * w + x;",
         "}"},
        {plane, {"w // bx", "h // by"}, 2, "const int i = (@y) * w + @x;", "", false},
        {plane,
         {along_w, "2"},
         2,
         "const int x = @x;\nif (x >= w) return;\nfor (int y = @y; y < h; y += #y) {\nconst int i = y * w + "
         "x;",
         "}"},
        {plane,
         {along_w, "h"},
         1,
         "const int x = @x;\nif (blockIdx.y >= h) return;\nif (x > w - 1) return;\n"
         "const int i = blockIdx.y * w + x;"},
        {volume,
         {along_w, along_h, "ceil_div(d, bz)"},
         3,
         "const int x = @x, y = @y, z = @z;\nif (x < w && y < h && z < d) {\n"
         "const int i = (z * h + y) * w + x;",
         "}"},
        {volume,
         {along_w, along_h, "d"},
         2,
         "const int x = @x, y = @y, z = blockIdx.z;\nif (z >= d) return;\nif (y >= h) return;\n"
         "if (x >= w) return;\nconst long long i = (static_cast<long long>(z) * h + y) * w + x;"},
        {volume,
         {along_w, along_h},
         2,
         "const int x = @x, y = @y;\nif (!(x < w && y < h)) return;\nfor (int z = 0; z < d; z++) {\n"
         "const int i = (z * h + y) * w + x;",
         "}"},
    };
    return all;
}

}  // namespace

void add_frame(Draft& draft) {
    Frame& frame = draft.kernel.frame = random_item(draft.dice.engine, frames());
    for (const char axis : {'x', 'y', 'z'}) {
        const auto along = [&](const char* text) { return replace_all(text, "?", {&axis, 1}); };
        frame.opening =
            replace_all(frame.opening, along("@?"), along("blockIdx.? * blockDim.? + threadIdx.?"));
        frame.opening = replace_all(frame.opening, along("#?"), along("gridDim.? * blockDim.?"));
    }
    const std::int64_t stretch = draft.dice.percent(12) ? 4 : 1;
    const std::vector<std::vector<std::int64_t>> largest{
        {700 * stretch}, {20, 50 * stretch}, {6, 9, 24 * stretch}};
    for (std::size_t axis = 0; axis < frame.shape.size(); axis++)
        draft.add({frame.shape[axis], Number::Role::size, 1, largest[frame.shape.size() - 1][axis]}, "int");
}

}  // namespace warptune::differential
