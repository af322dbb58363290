// Parts for kernels whose accesses can be wide, and for those whose records can be staged or split.
#include <fmt/format.h>

#include "tests/differential/draft.hpp"

namespace warptune::differential {
namespace {

const Element quad{"uchar4", 4, 4};

Element add_own(Draft& draft, const std::string& name, bool written) {
    Element element = draft.draw_element();
    draft.add({.name = name,
               .element = element,
               .shape = draft.kernel.frame.shape,
               .written = written,
               .run = "1"});
    return element;
}

std::string assign(const Element& element, const std::string& place) {
    return fmt::format("{} = {};", place, replace_all(element.made, "@", "acc"));
}

void read_plainly(Draft& draft) {
    const Element element = add_own(draft, "in$", false);
    draft.write(draft.fold(element, draft.dice.one_of({"in$[i]", "(*(in$ + i))", "(&in$[i])[0]"})));
    draft.write("if (acc & 64) " + draft.fold(element, "in$[i]"));
}

void read_stencil(Draft& draft) {
    const Element element = draft.draw_element();
    draft.add({"field$", element, draft.kernel.frame.shape});
    draft.write(fmt::format("if (i > 0 && i + 1 < {}) {{", draft.count()));
    for (const char* place : {"field$[i - 1]", "field$[i]", "field$[1 + i]"})
        draft.write(draft.fold(element, place));
    draft.write("}");
}

void read_shifted(Draft& draft) {
    const Element element = draft.draw_element();
    draft.add({"shift$", Number::Role::scalar, 0, 5}, "int");
    draft.add({"field$", element, {draft.count() + " + shift$"}});
    draft.write("const auto* from$ = field$;\nfrom$ += shift$;\n" + draft.fold(element, "from$[i]"));
    draft.write(draft.fold(element, "field$[max(static_cast<int>(i) - 1, 0)]"));
}

void read_interleaved(Draft& draft) {
    draft.add({"planes$", {"unsigned char", 1, 1}, {draft.count(), "3"}});
    draft.write("acc += planes$[3 * i] + 5 * __ldg(planes$ + 3 * i + 2);");
}

void update(Draft& draft) {
    const Element element = add_own(draft, "state$", true);
    draft.write(draft.fold(element, "state$[i]"));
    draft.write(draft.dice.one_of({"", "if (acc & 16) "}) + assign(element, "state$[i]"));
    draft.write(draft.fold(element, "state$[i]"));
}

void write_either_way(Draft& draft) {
    const Element element = add_own(draft, "out$", true);
    draft.write("if (acc & 4) " + assign(element, "out$[i]"));
    draft.write(draft.dice.one_of({"else { acc++; ", "if (i % 29 != 3) { acc++; "}) +
                assign(element, "out$[i]") + " }");
}

void write_members(Draft& draft) {
    draft.add(
        {.name = "tint$", .element = quad, .shape = draft.kernel.frame.shape, .written = true, .run = "1"});
    draft.write("tint$[i].x = acc;\ntint$[i].y = acc >> 8;\ntint$[i].w = acc >> 3;");
    draft.write(draft.dice.one_of({"", "tint$[i].z = acc >> 5;", "tint$[i].z ^= acc;"}));
}

void write_planes(Draft& draft) {
    const Element element = draft.draw_element();
    draft.add({.name = "planes$", .element = element, .shape = {"2", draft.count()}, .written = true});
    const bool is_planar = draft.dice.percent(50);
    draft.write(assign(element, is_planar ? "planes$[i]" : "planes$[2 * i]") + "\nacc *= 3;");
    draft.write(assign(element, is_planar ? "planes$[" + draft.count() + " + i]" : "planes$[2 * i + 1]"));
}

// Neither has padding. The second needs more room in shared memory, and is split into larger words.
Element declare_record(Draft& draft) {
    const bool is_long = draft.dice.percent(50);
    draft.declare(
        fmt::format("struct Cell$ {{ {} key; unsigned item[4]; short3 tint; unsigned char count, age; }};",
                    is_long ? "long long" : "int"));
    return {draft.named("Cell$"), is_long ? 32U : 28U, is_long ? 8U : 4U};
}

void read_fields(Draft& draft, const std::string& cells) {
    draft.declare("__device__ unsigned sum$(const unsigned* item) { return item[0] + 3 * item[3]; }");
    draft.write(
        replace_all("for (int k = 0; k < (@[i].count & 3); k++) acc = acc * 31u + @[i].item[k];\n"
                    "const short3 tint$ = (@ + i)->tint;\nacc += tint$.x + tint$.z + sum$(@[i].item);\n"
                    "acc += @[i / 2].item[1];",
                    "@", cells));
}

void read_records(Draft& draft) {
    draft.add({"cells$", declare_record(draft), draft.kernel.frame.shape});
    read_fields(draft, "cells$");
    draft.write("const Cell$ cell$ = cells$[i];\nacc += cell$.key + cell$.age;");
}

void update_records(Draft& draft) {
    draft.add({.name = "cells$",
               .element = declare_record(draft),
               .shape = draft.kernel.frame.shape,
               .written = true});
    draft.write(
        "for (int k = 0; k < (cells$[i].count & 3); k++) acc = acc * 31u + cells$[i].item[k];\n"
        "acc += cells$[i / 2].item[1];\nauto& cell$ = cells$[i];\ncell$.key ^= acc;\ncell$.age++;\n"
        "if (acc & 8) cells$[i].tint = make_short3(acc, cell$.age, 7);\nacc += cell$.tint.y + cell$.key;");
}

void replace_records(Draft& draft) {
    draft.add({.name = "cells$",
               .element = declare_record(draft),
               .shape = draft.kernel.frame.shape,
               .written = true});
    draft.write(
        "Cell$ cell$ = cells$[i];\ncell$.item[2] += acc;\ncells$[i] = cell$;\nacc += cells$[i].item[2];");
}

void add_one_of(Draft& draft, const std::vector<void (*)(Draft&)>& parts) {
    draft.part++;
    random_item(draft.dice.engine, parts)(draft);
}

}  // namespace

void add_wide_parts(Draft& draft) {
    for (int k = 0; k < 2; k++)
        add_one_of(draft, {read_plainly, read_stencil, read_shifted, read_interleaved});
    add_one_of(draft, {update, write_either_way});
    const bool may_leave = draft.dice.percent(30);
    if (may_leave) draft.write("if ((acc & 7) != 0) {");
    add_one_of(draft, {update, write_either_way, write_members, write_planes});
    if (may_leave) draft.write("}");
}

void add_record_parts(Draft& draft) {
    add_one_of(draft, {read_records});
    add_one_of(draft, {update_records, update_records, replace_records});
    add_one_of(draft, {write_either_way});
}

}  // namespace warptune::differential
