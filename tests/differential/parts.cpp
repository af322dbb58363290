// What a random kernel does for each element. A part declares its numbers and arrays, with the rules that
// keep it valid and free of races, and writes its statements. Calls follow from those rules alone.
#include <fmt/format.h>

#include "tests/differential/draft.hpp"

namespace warptune::differential {
namespace {

using Role = Number::Role;

const Element word{"unsigned", 4, 4, "@", "@"};
const Element real{"float", 4, 4};

// One element for each `i`.
Array own_array(const Draft& draft, const std::string& name, const Element& element, bool written) {
    return {
        .name = name, .element = element, .shape = draft.kernel.frame.shape, .written = written, .run = "1"};
}

void add_taps(Draft& draft) {
    draft.add({"taps$", draft.dice.one_of({Role::size, Role::scalar}), 1, 7}, "int");
}

// Adds `entries$`, which only the data of `codes$` tells of.
void add_codes(Draft& draft, std::vector<std::string> shape) {
    const auto code =
        draft.dice.one_of<Element>({{"unsigned char", 1, 1}, {"unsigned short", 2, 2}, {"int", 4, 4}});
    draft.add({"entries$", Role::table_size, 1, code.size_bytes == 1 ? 256 : 1500});
    draft.add({"codes$", code, std::move(shape), Array::Contents::indices, "entries$"});
}

std::string store(const Element& element, const std::string& place) {
    return fmt::format("{} = {};", place, replace_all(element.made, "@", "acc"));
}

void read_own(Draft& draft) {
    const Element element = draft.draw_element();
    draft.add(own_array(draft, "in$", element, false));
    draft.write(draft.fold(element, "in$[i]"));
}

void look_up(Draft& draft) {
    const Element element = draft.draw_element();
    draft.add({"table$", element, {"entries$"}});
    if (draft.dice.percent(50)) {
        add_codes(draft, draft.kernel.frame.shape);
        return draft.write(draft.fold(element, "table$[codes$[i]]"));
    }
    add_taps(draft);
    add_codes(draft, {"taps$", draft.count()});
    draft.write("for (int t = 0; t < taps$; t++)\n" +
                draft.fold(element, fmt::format("table$[codes$[t * {} + i]]", draft.count())));
}

void look_up_by_hash(Draft& draft) {
    const Element element = draft.draw_element();
    draft.add({"entries$", Role::size, 1, 900}, "unsigned");
    draft.add({"table$", element, {"entries$"}});
    draft.write("const unsigned slot$ = acc % entries$;\n" + draft.fold(element, "table$[slot$]"));
}

void look_up_if_asked(Draft& draft) {
    const Element element = draft.draw_element();
    const std::string type = draft.dice.one_of({"int", "bool", "float", "float"});
    draft.add({.name = "on$", .role = Role::flag, .high = 1, .unit = type == "float" ? Value(0.5) : Value(1)},
              type);
    add_codes(draft, draft.kernel.frame.shape);
    draft.add({.name = "table$", .element = element, .shape = {"entries$"}, .needed_if = "on$ != 0"});
    draft.write("if (on$ != 0) " + draft.fold(element, "table$[codes$[i]]"));
}

void read_neighbours(Draft& draft) {
    const Element element = draft.draw_element();
    draft.add({"reach$", Role::scalar, 0, 40}, "int");
    draft.add({"field$", element, draft.kernel.frame.shape});
    draft.write("if (i > 0) " + draft.fold(element, "field$[i - 1]"));
    draft.write(
        draft.fold(element, fmt::format("field$[min(static_cast<int>(i) + reach$, {} - 1)]", draft.count())));
}

void read_row(Draft& draft) {
    const Element element = draft.draw_element();
    add_taps(draft);
    draft.add({.name = "rows$", .element = element, .shape = {draft.count(), "taps$"}, .run = "taps$"});
    draft.write("for (int t = 0; t < taps$; t++) {\n" + draft.fold(element, "rows$[i * taps$ + t]"));
    draft.write(draft.dice.one_of({"}", "if ((acc >> 9 & 3) == 0) break;\n}"}));
}

void read_weights(Draft& draft) {
    const Element element = draft.draw_element();
    add_taps(draft);
    draft.add({"weights$", element, {"taps$", "3"}});
    draft.write("for (int t = 0; t < taps$; t++)\nfor (int u = 0; u < 3; u++)\n" +
                draft.fold(element, "weights$[t * 3 + u]"));
}

void read_through_struct(Draft& draft) {
    const Element element = draft.draw_element();
    draft.declare(fmt::format("struct View$ {{ short salt; const {}* data; int step; }};", element.type));
    draft.add_parameter("View$ view$");
    draft.add({"salt$", Role::scalar, -300, 300, "view$.salt"});
    draft.add({"step$", Role::scalar, 1, 3, "view$.step"});
    draft.add({"view$.data", element, {draft.count() + " * step$"}});
    draft.write("acc += view$.salt;\n" + draft.fold(element, "view$.data[i * view$.step]"));
}

void read_row_in_helper(Draft& draft) {
    const Element element = draft.draw_element();
    add_taps(draft);
    draft.add({.name = "rows$", .element = element, .shape = {draft.count(), "taps$"}, .run = "taps$"});
    draft.declare(fmt::format(
        "__device__ unsigned fold$(const {}* row, int taps, unsigned acc) {{\n{}\n{}\nreturn acc;\n}}",
        element.type,
        draft.dice.one_of(
            {"for (int t = 0; t < taps; t++, row++)", "#pragma unroll 2\nfor (; taps--; row += 1)"}),
        draft.fold(element, draft.dice.one_of({"(*row)", "row[0]"}))));
    draft.write("acc = fold$(rows$ + i * taps$, taps$, acc);");
    // The same helper, on memory that no hint or texture can read.
    if (draft.dice.percent(50))
        draft.write(fmt::format("const {0} own$[2] = {{{1}, {1}}};\nacc = fold$(own$ + (acc & 1), 1, acc);",
                                element.type, replace_all(element.made, "@", "acc")));
}

void read_either(Draft& draft) {
    const Element element = draft.draw_element();
    for (const char* name : {"left$", "right$"}) draft.add(own_array(draft, name, element, false));
    draft.write(fmt::format("const {}* side$ = left$ + i;", element.type));
    draft.write(draft.fold(element, "(*(left$ + i))") + "\nif (acc >> 5 & 1) side$ = &right$[i];");
    draft.write(draft.fold(element, "side$[0]"));
    draft.write("acc += *reinterpret_cast<const unsigned char*>(right$ + i);");
}

void read_constant(Draft& draft) {
    const bool has_initialiser = draft.dice.percent(65);
    const bool is_set = !has_initialiser || draft.dice.percent(70);
    draft.declare(has_initialiser ? "__constant__ unsigned gain$[4] = {3, 1, 4, 1};"
                                  : "__constant__ unsigned gain$[4];");
    draft.write(draft.dice.one_of({"acc += gain$[i & 3];", "acc = acc * (gain$[0] | 1) + gain$[3];"}));
    if (!is_set) return;
    draft.kernel.variables.push_back({draft.named("gain$"), 4});
    draft.kernel.host_code +=
        draft.named("void set_gain$(const unsigned* to) { cudaMemcpyToSymbol(gain$, to, sizeof gain$); }\n");
    if (!has_initialiser || draft.dice.percent(30)) draft.symbols += draft.named("gain$ = { fill = 1 }\n");
}

// Whether a product and a sum are fused shows in the integer.
void round_floats(Draft& draft) {
    draft.kernel.rounds = true;
    draft.add({.name = "alpha$", .low = 1, .high = 30, .unit = 0.137}, "float");
    draft.add({"level$", real, draft.kernel.frame.shape, Array::Contents::fractions});
    draft.write(draft.dice.one_of({
        "const float step$ = alpha$ * w;\nconst float sum$ = level$[i] * 1000.0f + step$ + step$ * w;",
        "const float step$ = alpha$ * w;\nconst float sum$ = level$[i] + step$ + step$ * 77.0f;",
        "float sum$ = alpha$ * alpha$;\nfor (int t = 0; t < 5; t++) sum$ = sum$ * level$[i] + alpha$ * w;",
    }));
    draft.write("acc += static_cast<unsigned>(static_cast<long long>(floorf(sum$ * 65536.0f)));");
}

void add_exact_floats(Draft& draft) {
    draft.add({.name = "scale$", .low = -8, .high = 8, .unit = 0.25}, draft.dice.one_of({"float", "double"}));
    draft.add({"whole$", real, draft.kernel.frame.shape, Array::Contents::whole_floats});
    draft.write("acc += static_cast<int>(whole$[i] * scale$ + 0.5f);");
}

void read_built_ins(Draft& draft) {
    draft.write(draft.dice.one_of({
        "acc += threadIdx.x * 3 + threadIdx.y * 500 + blockIdx.x * 7001 + blockIdx.z;",
        "acc += gridDim.x * 11 + gridDim.y * 1300 + gridDim.z + blockDim.x * blockIdx.y + blockDim.y;",
        "if (threadIdx.x == blockDim.x - 1 || blockIdx.x == gridDim.x - 1) acc = ~acc;",
    }));
}

void read_built_ins_in_helper(Draft& draft) {
    draft.declare(
        "__device__ unsigned lane$() { return threadIdx.x * 3 + threadIdx.y + blockDim.x; }\n"
        "struct Place$ { unsigned salt; __device__ unsigned operator()() const "
        "{ return salt + lane$() * 7 + blockIdx.x * gridDim.x + blockIdx.y; } };");
    draft.write("const Place$ place$ = {acc};\nacc = place$() ^ lane$();");
}

void read_scalar(Draft& draft) {
    const std::string type = draft.dice.one_of({"signed char", "short", "int", "long long"});
    const std::int64_t most = type == "long long" ? std::int64_t{1} << 40 : 100;
    draft.add({"bias$", Role::scalar, -most, most}, type);
    draft.write("acc += static_cast<unsigned>(bias$ < 0 ? bias$ / 3 : bias$ >> 1);");
}

// Each round reads what the one before it stored.
void update_in_rounds(Draft& draft) {
    add_taps(draft);
    draft.add(own_array(draft, "seed$", word, false));
    draft.add(own_array(draft, "state$", word, true));
    draft.write("for (int r = 0; r < taps$; ++r) state$[i] = (r == 0 ? seed$[i] : state$[i]) + 1;");
}

void write_own(Draft& draft) {
    const Element element = draft.draw_element();
    draft.add(own_array(draft, "out$", element, true));
    draft.write(draft.dice.one_of({"", "", "if (acc >> 11 & 1) "}) + store(element, "out$[i]"));
}

void update_in_place(Draft& draft) {
    const Element element = draft.draw_element();
    draft.add(own_array(draft, "values$", element, true));
    draft.write(draft.fold(element, "values$[i]") + "\n" + store(element, "values$[i]"));
}

// The second read sees the store if the two are one buffer.
void write_and_read_again(Draft& draft) {
    const Element element = draft.draw_element();
    draft.add(own_array(draft, "in$", element, false));
    draft.add(own_array(draft, "out$", element, true));
    for (int pass = 0; pass < 2; pass++)
        draft.write(draft.fold(element, "in$[i]") + "\n" + store(element, "out$[i]"));
}

// Each step reads the last one's store if `to` is one element after `from`.
void copy_row(Draft& draft) {
    const Element element = draft.draw_element();
    add_taps(draft);
    for (const bool written : {false, true})
        draft.add({.name = written ? "to$" : "from$",
                   .element = element,
                   .shape = {draft.count(), "taps$ + 1"},
                   .written = written,
                   .run = "taps$ + 1",
                   .spare = 1});
    draft.write("for (int t = 0; t < taps$; t++) {\n" + draft.fold(element, "from$[i * (taps$ + 1) + t]") +
                "\n" + store(element, "to$[i * (taps$ + 1) + t]") + "\n}");
}

void scatter(Draft& draft) {
    const Element element = draft.draw_element();
    draft.add({"order$", word, draft.kernel.frame.shape, Array::Contents::permutation});
    draft.add({.name = "out$", .element = element, .shape = draft.kernel.frame.shape, .written = true});
    draft.write(store(element, "out$[order$[i]]"));
}

// Places repeat, and the last write must win.
void scatter_in_row(Draft& draft) {
    const Element element = draft.draw_element();
    add_taps(draft);
    draft.add({"places$", word, {"taps$"}, Array::Contents::indices, "taps$"});
    draft.add({.name = "out$",
               .element = element,
               .shape = {draft.count(), "taps$"},
               .written = true,
               .run = "taps$"});
    draft.write("for (int t = 0; t < taps$; t++, acc = acc * 5u + 99991u)\n" +
                store(element, "out$[i * taps$ + places$[t]]"));
}

void count_atomically(Draft& draft) {
    const auto bin = draft.dice.one_of<Element>({word, word, {"unsigned long long", 8, 8}});
    add_codes(draft, draft.kernel.frame.shape);
    draft.add({.name = "bins$", .element = bin, .shape = {"entries$"}, .written = true});
    draft.write(fmt::format("atomic{}(&bins$[codes$[i]], static_cast<{}>(acc));",
                            draft.dice.one_of({"Add", "Add", "Max", "Xor"}), bin.type));
}

using Part = void (*)(Draft&);

// One that is listed twice comes twice as often.
const std::vector<Part> readers{read_own,
                                look_up,
                                look_up,
                                look_up_by_hash,
                                look_up_if_asked,
                                look_up_if_asked,
                                read_neighbours,
                                read_row,
                                read_weights,
                                read_through_struct,
                                read_constant,
                                read_constant,
                                round_floats,
                                round_floats,
                                add_exact_floats,
                                read_built_ins,
                                read_scalar,
                                update_in_rounds,
                                read_row_in_helper,
                                read_either,
                                read_built_ins_in_helper};
// These store acc, without which the compiler would drop the readers.
const std::vector<Part> writers{write_own, write_own, update_in_place, write_and_read_again,
                                copy_row,  scatter,   scatter_in_row,  count_atomically};

}  // namespace

void add_parts(Draft& draft) {
    const auto add_some = [&](const std::vector<Part>& parts, int how_many) {
        for (int k = 0; k < how_many; k++) {
            draft.part++;
            random_item(draft.dice.engine, parts)(draft);
        }
    };
    add_some(readers, draft.dice.one_of({1, 2, 2, 3}));
    add_some(writers, draft.dice.one_of({1, 1, 1, 2}));
}

}  // namespace warptune::differential
