// Integer arithmetic and the instructions that work on bits.
#include <algorithm>

#include "tests/driver/decoder.hpp"

namespace warptune::sim {
namespace {

Word wide_product(Mode m, Word a, Word b) {
    return m.type.extend(a) * m.type.extend(b);
}

Word high_product(Mode m, Word a, Word b) {
    if (m.type.bits < 64) return wide_product(m, a, b) >> m.type.bits;
    __extension__ using Wide = unsigned __int128;
    const Word high = static_cast<Word>(Wide{a} * b >> 64);
    return high - (m.type.less(a, 0) ? b : 0) - (m.type.less(b, 0) ? a : 0);
}

Word product_24(Mode m, Word a, Word b) {
    m.type.bits = 24;
    return wide_product(m, a, b);
}

// Division by zero gives all ones, as it does on the hardware.
Word quotient(Mode m, Word a, Word b) {
    if (m.type.truncate(b) == 0) return ~Word{0};
    if (!m.type.is_signed()) return m.type.truncate(a) / m.type.truncate(b);
    return m.type.sign_extend(b) == -1 ? 0 - a : m.type.sign_extend(a) / m.type.sign_extend(b);
}

Word saturated(Mode m, Word value) {
    const auto limit = static_cast<std::int64_t>(m.type.largest());
    return std::clamp(static_cast<std::int64_t>(value), -limit - 1, limit);
}

Word shift_right(Mode m, Word a, Word by) {
    by = u32.truncate(by);
    if (m.type.is_signed()) return m.type.sign_extend(a) >> std::min<Word>(by, 63);
    return by >= 64 ? 0 : m.type.truncate(a) >> by;
}

Word shift_left(Word a, Word by) {
    return u32.truncate(by) >= 64 ? 0 : a << u32.truncate(by);
}

Word both_halves(Word low, Word high) {
    return high << 32 | u32.truncate(low);
}

Word funnel_clamp(Word by) {
    return std::min<Word>(u32.truncate(by), 32);
}

Word extract_field(Mode m, Word a, Word position, Word length) {
    if ((length & 0xff) == 0) return 0;
    const Type field{.bits = static_cast<std::uint8_t>(std::min<Word>(length & 0xff, 64)),
                     .kind = m.type.kind};
    return field.extend(shift_right(m, a, position & 0xff));
}

Word insert_field(Word field, Word into, Word position, Word length) {
    const Word mask = shift_left(low_mask(length & 0xff), position & 0xff);
    return (into & ~mask) | (shift_left(field, position & 0xff) & mask);
}

// -1 if every bit equals the sign.
Word highest_bit(Mode m, Word a) {
    return 63 - static_cast<Word>(std::countl_zero(m.type.truncate(m.type.less(a, 0) ? ~a : a)));
}

Word reversed(Mode m, Word a) {
    Word result = 0;
    for (int bit = 0; bit < m.type.bits; bit++) result = result << 1 | (a >> bit & 1);
    return result;
}

Word permuted(Word a, Word b, Word selectors) {
    Word result = 0;
    for (int i = 0; i < 4; i++, selectors >>= 4) {
        const Word byte = both_halves(a, b) >> (8 * (selectors & 7)) & 0xff;
        result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << (8 * i);
    }
    return result;
}

Word looked_up(Word a, Word b, Word c, Word table) {
    Word result = 0;
    for (int row = 0; row < 8; row++)
        if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

// The bytes of `a` are signed if `m.type` is, and those of `b` if `m.from` is.
Word dot_product(Mode m, Word a, Word b, Word total) {
    m.type.bits = m.from.bits = 8;
    for (int shift = 0; shift < 32; shift += 8)
        total += m.type.extend(a >> shift) * m.from.extend(b >> shift);
    return total;
}

// The same for the halves of `a` and the two low bytes of `b`.
Word half_dot_product(Mode m, Word a, Word b, Word total) {
    m.type.bits = 16;
    m.from.bits = 8;
    return total + m.type.extend(a) * m.from.extend(b) + m.type.extend(a >> 16) * m.from.extend(b >> 8);
}

// By opcode, and then the modifiers that choose among its forms.
const std::map<std::string, Handler>& integer_operations() {
    using W = Word;
    static const std::map<std::string, Handler> operations = {
        {"add", lanewise([](Mode, W a, W b) { return a + b; })},
        {"sub", lanewise([](Mode, W a, W b) { return a - b; })},
        {"add.sat",
         lanewise([](Mode m, W a, W b) { return saturated(m, m.type.extend(a) + m.type.extend(b)); })},
        {"sub.sat",
         lanewise([](Mode m, W a, W b) { return saturated(m, m.type.extend(a) - m.type.extend(b)); })},
        {"mul.lo", lanewise([](Mode, W a, W b) { return a * b; })},
        {"mul.hi", lanewise([](Mode m, W a, W b) { return high_product(m, a, b); })},
        {"mul.wide", lanewise([](Mode m, W a, W b) { return wide_product(m, a, b); })},
        {"mad.lo", lanewise([](Mode, W a, W b, W c) { return a * b + c; })},
        {"mad.hi", lanewise([](Mode m, W a, W b, W c) { return high_product(m, a, b) + c; })},
        {"mad.wide", lanewise([](Mode m, W a, W b, W c) { return wide_product(m, a, b) + c; })},
        {"mul24.lo", lanewise([](Mode m, W a, W b) { return product_24(m, a, b); })},
        {"mad24.lo", lanewise([](Mode m, W a, W b, W c) { return product_24(m, a, b) + c; })},
        {"div", lanewise([](Mode m, W a, W b) { return quotient(m, a, b); })},
        {"rem", lanewise([](Mode m, W a, W b) { return a - quotient(m, a, b) * b; })},
        {"neg", lanewise([](Mode, W a) { return 0 - a; })},
        {"abs", lanewise([](Mode m, W a) { return m.type.less(a, 0) ? 0 - a : a; })},
        {"min", lanewise([](Mode m, W a, W b) { return m.type.less(a, b) ? a : b; })},
        {"max", lanewise([](Mode m, W a, W b) { return m.type.less(a, b) ? b : a; })},
        {"sad", lanewise([](Mode m, W a, W b, W c) { return c + (m.type.less(a, b) ? b - a : a - b); })},
        {"dp4a", lanewise([](Mode m, W a, W b, W c) { return dot_product(m, a, b, c); })},
        {"dp2a.lo", lanewise([](Mode m, W a, W b, W c) { return half_dot_product(m, a, b, c); })},
        {"dp2a.hi", lanewise([](Mode m, W a, W b, W c) { return half_dot_product(m, a, b >> 16, c); })},
        {"and", lanewise([](Mode, W a, W b) { return a & b; })},
        {"or", lanewise([](Mode, W a, W b) { return a | b; })},
        {"xor", lanewise([](Mode, W a, W b) { return a ^ b; })},
        {"not", lanewise([](Mode, W a) { return ~a; })},
        {"cnot", lanewise([](Mode m, W a) { return m.type.truncate(a) == 0; })},
        {"lop3", lanewise([](Mode, W a, W b, W c, W table) { return looked_up(a, b, c, table); })},
        {"shl", lanewise([](Mode, W a, W by) { return shift_left(a, by); })},
        {"shr", lanewise([](Mode m, W a, W by) { return shift_right(m, a, by); })},
        {"shf.l.wrap", lanewise([](Mode, W a, W b, W by) { return both_halves(a, b) << (by & 31) >> 32; })},
        {"shf.r.wrap", lanewise([](Mode, W a, W b, W by) { return both_halves(a, b) >> (by & 31); })},
        {"shf.l.clamp",
         lanewise([](Mode, W a, W b, W by) { return both_halves(a, b) << funnel_clamp(by) >> 32; })},
        {"shf.r.clamp", lanewise([](Mode, W a, W b, W by) { return both_halves(a, b) >> funnel_clamp(by); })},
        {"bfe", lanewise([](Mode m, W a, W at, W length) { return extract_field(m, a, at, length); })},
        {"bfi", lanewise([](Mode, W a, W b, W at, W length) { return insert_field(a, b, at, length); })},
        {"bfind", lanewise([](Mode m, W a) { return highest_bit(m, a); })},
        {"bfind.shiftamt", lanewise([](Mode m, W a) {
             const W bit = highest_bit(m, a);
             return bit == ~W{0} ? bit : m.type.bits - 1 - bit;
         })},
        {"clz", lanewise([](Mode m, W a) { return m.type.bits - 1 - highest_bit(m, a); })},
        {"popc", lanewise([](Mode m, W a) { return std::popcount(m.type.truncate(a)); })},
        {"brev", lanewise([](Mode m, W a) { return reversed(m, a); })},
        {"prmt", lanewise([](Mode, W a, W b, W selectors) { return permuted(a, b, selectors); })}};
    return operations;
}

Handler take_operation(Decoder& decoder, std::string name) {
    for (const std::string_view form : {"lo", "hi", "wide", "sat", "l", "r", "wrap", "clamp", "shiftamt"})
        if (decoder.take(form)) name.append(".").append(form);
    const auto found = integer_operations().find(name);
    decoder.expect(found != integer_operations().end());
    return found->second;
}

// The flag holds the carry of a + b, or of a + ~b + 1 for a subtraction: no borrow, that is.
void decode_with_carry(Decoder& decoder, Mode mode, bool reads_carry, bool writes_carry) {
    const bool subtracts = decoder.opcode().starts_with("sub");
    Slot a = decoder.source(1);
    Slot b = decoder.source(2);
    if (subtracts) b = decoder.compute(integer_operations().at("not"), mode, {b});
    if (decoder.opcode().starts_with("mad")) {
        a = decoder.compute(take_operation(decoder, "mul"), mode, {a, b});
        b = decoder.source(3);
    }
    const Slot carry = reads_carry ? decoder.carry() : decoder.constant(subtracts);
    const Handler add = lanewise([](Mode, Word x, Word y, Word in) { return x + y + in; });
    const Handler carry_out = lanewise([](Mode m, Word x, Word total, Word in) {
        return m.type.truncate(total) < m.type.truncate(x) || (in && m.type.truncate(total - x) == 0);
    });
    const Slot total = decoder.compute(add, mode, {a, b, carry});
    if (writes_carry) decoder.emit(carry_out, mode, decoder.carry(), {a, total, carry});
    decoder.move(decoder.destination(), total);
}

}  // namespace

bool decode_integer(Decoder& decoder) {
    const Mode mode{.type = decoder.take_type(),
                    .from = decoder.opcode().starts_with("dp") ? decoder.take_type() : u64};
    const bool reads_carry = decoder.instruction().is_any({"addc", "subc", "madc"});
    const bool writes_carry = decoder.take("cc");
    if (reads_carry || writes_carry) {
        decode_with_carry(decoder, mode, reads_carry, writes_carry);
    } else {
        decoder.emit_lanewise(take_operation(decoder, std::string(decoder.opcode())), mode);
    }
    return true;
}

}  // namespace warptune::sim
