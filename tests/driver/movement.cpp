// Instructions that move, compare and choose values, and the special registers.
#include <chrono>

#include "tests/driver/decoder.hpp"

namespace warptune::sim {
namespace {

// The handler that sets each lane's out[0] to `Function(warp, lane, axis)`.
template <typename Function>
Handler reader(Function) {
    return [](const Step& step, Warp& warp, Mask lanes) {
        Lanes& out = warp.registers[step.out[0]];
        for_each_lane(lanes, [&](int lane) { out[lane] = Function{}(warp, lane, step.detail); });
    };
}

template <Word TicksPerNanosecond>
void read_clock(const Step& step, Warp& warp, Mask lanes) {
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    for_each_lane(lanes,
                  [&](int lane) { warp.registers[step.out[0]][lane] = now.count() * TicksPerNanosecond; });
    warp.polled = true;
}

void read_thread_index(const Step& step, Warp& warp, Mask lanes) {
    const Dimensions& block = warp.block.launch.block;
    const auto stride = static_cast<unsigned>(Dimensions{1, block[0], block[0] * block[1]}[step.detail]);
    const auto extent = static_cast<unsigned>(block[step.detail]);
    const auto first = static_cast<unsigned>(warp.index * warp_size);
    Lanes& out = warp.registers[step.out[0]];
    for_each_lane(lanes, [&](int lane) { out[lane] = (first + lane) / stride % extent; });
}

void decode_move(Decoder& decoder) {
    const Type type = decoder.take_type();
    const std::vector<ptx::Operand>& to = decoder.operand(0).parts;
    const std::vector<ptx::Operand>& from = decoder.operand(1).parts;
    if (!to.empty()) {
        const Slot whole = decoder.source(1, type);
        for (std::size_t i = 0; i < to.size(); i++)
            decoder.move(decoder.destination(to[i]), decoder.shifted_right(whole, i * type.bits / to.size()));
    } else if (!from.empty()) {
        Slot whole = decoder.source(from[0]);
        for (std::size_t i = 1; i < from.size(); i++)
            whole = decoder.joined(whole, decoder.source(from[i]), i * type.bits / from.size());
        decoder.move(decoder.destination(), whole);
    } else {
        decoder.move(decoder.destination(), decoder.source(1, type));
    }
}

// A comparison is the set of outcomes that satisfy it.
enum Outcome : Word { less = 1, equal = 2, greater = 4, unordered = 8 };

Word take_comparison(Decoder& decoder) {
    static const std::map<std::string_view, Word> comparisons = {{"eq", equal},
                                                                 {"ne", less | greater},
                                                                 {"lt", less},
                                                                 {"le", less | equal},
                                                                 {"gt", greater},
                                                                 {"ge", greater | equal},
                                                                 {"lo", less},
                                                                 {"ls", less | equal},
                                                                 {"hi", greater},
                                                                 {"hs", greater | equal},
                                                                 {"num", less | equal | greater},
                                                                 {"nan", unordered}};
    for (const auto& [name, outcomes] : comparisons) {
        if (decoder.take(name)) return outcomes;
        if (decoder.take(std::string(name) + 'u')) return outcomes | unordered;
    }
    decoder.expect(false);
    return 0;
}

Handler comparer(Type type) {
    if (!type.is_float())
        return lanewise([](Mode m, Word a, Word b, Word wanted) {
            return (wanted & (m.type.less(a, b) ? less : m.type.less(b, a) ? greater : equal)) != 0;
        });
    return lanewise([](Mode m, Word a, Word b, Word wanted) {
        const double x = m.read(a);
        const double y = m.read(b);
        return (wanted & (x < y ? less : x > y ? greater : x == y ? equal : unordered)) != 0;
    });
}

// Null where the instruction combines its comparison with nothing.
Handler take_combiner(Decoder& decoder) {
    if (decoder.take("and")) return lanewise([](Mode, Word a, Word b) { return a & b; });
    if (decoder.take("or")) return lanewise([](Mode, Word a, Word b) { return a | b; });
    if (decoder.take("xor")) return lanewise([](Mode, Word a, Word b) { return a ^ b; });
    return nullptr;
}

Handler chooser() {
    return lanewise([](Mode, Word a, Word b, Word truth) { return truth & 1 ? a : b; });
}

// A second result is that of the high halves, if the values are packed, and otherwise the opposite one.
void decode_comparison(Decoder& decoder) {
    const bool to_predicate = decoder.opcode() == "setp";
    const Type result = to_predicate ? predicate : decoder.take_type();
    const Mode mode{.type = decoder.take_type(), .flush_subnormals = decoder.take("ftz")};
    const bool packed = mode.type.packed;
    const Word wanted = take_comparison(decoder);
    const Handler combine = take_combiner(decoder);
    const auto test = [&](Slot out, bool is_second) {
        std::array<Slot, 4> in{decoder.source(1, mode.type), decoder.source(2, mode.type),
                               decoder.constant(is_second && !packed ? ~wanted : wanted)};
        if (is_second && packed)
            in = {decoder.shifted_right(in[0], 16), decoder.shifted_right(in[1], 16), in[2]};
        if (!combine) return decoder.emit(comparer(mode.type), mode, out, in).out[0];
        const Slot compared = decoder.compute(comparer(mode.type), mode, in);
        return decoder.emit(combine, {}, out, {compared, decoder.source(3, predicate)}).out[0];
    };
    const auto [first, second] = decoder.destinations();
    if (to_predicate) {
        if (second != discard) test(second, true);
        test(first, false);
        return;
    }
    const Slot yes = decoder.constant(result.is_float() ? Mode{.type = result}.write(1) : ~Word{0});
    const auto answer = [&](bool high) {
        return decoder.compute(chooser(), {}, {yes, decoder.constant(0), test(decoder.temporary(), high)});
    };
    decoder.move(first, packed ? decoder.joined(answer(false), answer(true), 16) : answer(false));
}

}  // namespace

Handler special_register(std::string_view name) {
    using Axis = std::size_t;
    static const std::map<std::string_view, Handler> readers = {
        {"%tid", read_thread_index},
        {"%ntid", reader([](Warp& warp, int, Axis axis) { return warp.block.launch.block[axis]; })},
        {"%ctaid", reader([](Warp& warp, int, Axis axis) { return warp.block.index[axis]; })},
        {"%nctaid", reader([](Warp& warp, int, Axis axis) { return warp.block.launch.grid[axis]; })},
        {"%laneid", reader([](Warp&, int lane, Axis) { return lane; })},
        {"%warpid", reader([](Warp& warp, int, Axis) { return warp.index; })},
        {"%smid", reader([](Warp& warp, int, Axis) { return warp.block.index[0] % multiprocessors; })},
        {"%nsmid", reader([](Warp&, int, Axis) { return multiprocessors; })},
        {"%lanemask_eq", reader([](Warp&, int lane, Axis) { return Word{1} << lane; })},
        {"%lanemask_lt", reader([](Warp&, int lane, Axis) { return low_mask(lane); })},
        {"%lanemask_le", reader([](Warp&, int lane, Axis) { return low_mask(lane + 1); })},
        {"%lanemask_ge", reader([](Warp&, int lane, Axis) { return ~low_mask(lane); })},
        {"%lanemask_gt", reader([](Warp&, int lane, Axis) { return ~low_mask(lane + 1); })},
        {"%dynamic_smem_size",
         reader([](Warp& warp, int, Axis) { return warp.block.launch.dynamic_shared_bytes; })},
        // Counts steps, so that what a probe samples by it is the same on every run.
        {"%clock", reader([](Warp& warp, int, Axis) { return warp.block.work.steps; })},
        {"%clock64", read_clock<clock_ghz>},
        {"%globaltimer", read_clock<1>}};
    const auto found = readers.find(name);
    return found == readers.end() ? nullptr : found->second;
}

bool decode_movement(Decoder& decoder) {
    if (decoder.opcode() == "mov") {
        decode_move(decoder);
    } else if (decoder.opcode() == "selp") {
        decoder.emit_lanewise(chooser(), {.type = decoder.take_type()});
    } else if (decoder.instruction().is_any({"setp", "set"})) {
        decode_comparison(decoder);
    } else {
        return false;
    }
    return true;
}

}  // namespace warptune::sim
