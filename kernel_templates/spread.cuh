// What a kernel needs once a team of threads shares each of its threads' loops. C++14, for NVRTC and nvcc.
#pragma once

namespace warptune {

template <class T>
__device__ __forceinline__ bool have_same_bits(T one, T other) {
    return one == other;
}
__device__ __forceinline__ bool have_same_bits(float one, float other) {
    return __float_as_int(one) == __float_as_int(other);
}
__device__ __forceinline__ bool have_same_bits(double one, double other) {
    return __double_as_longlong(one) == __double_as_longlong(other);
}

// A number in memory, kept in a register until the end of the scope. Nothing else may reach it meanwhile.
template <class T>
struct Held {
    T value = T();
    T stored = T();
    T* cell = nullptr;
    bool is_read = false;

    __device__ __forceinline__ T& operator()(T& number) {
        if (!is_read) {
            cell = &number;
            value = stored = number;
            is_read = true;
        }
        return value;
    }

    __device__ __forceinline__ ~Held() {
        if (is_read && !warptune::have_same_bits(value, stored)) *cell = value;
    }
};

// Comparisons. `prefers_low` says whether a loop that takes each value that passes ends with a minimum.
struct IsLess {
    static constexpr bool prefers_low = true;
    static constexpr bool passes_equal = false;
    template <class T>
    static __device__ __forceinline__ bool test(T left, T right) {
        return left < right;
    }
};
struct IsLessOrEqual {
    static constexpr bool prefers_low = true;
    static constexpr bool passes_equal = true;
    template <class T>
    static __device__ __forceinline__ bool test(T left, T right) {
        return left <= right;
    }
};
struct IsGreater {
    static constexpr bool prefers_low = false;
    static constexpr bool passes_equal = false;
    template <class T>
    static __device__ __forceinline__ bool test(T left, T right) {
        return left > right;
    }
};
struct IsGreaterOrEqual {
    static constexpr bool prefers_low = false;
    static constexpr bool passes_equal = true;
    template <class T>
    static __device__ __forceinline__ bool test(T left, T right) {
        return left >= right;
    }
};
struct IsUnequal {
    static constexpr bool passes_equal = false;
    template <class T>
    static __device__ __forceinline__ bool test(T left, T right) {
        return left != right;
    }
};
template <class Test>
struct Fails {
    static constexpr bool prefers_low = !Test::prefers_low;
    template <class T>
    static __device__ __forceinline__ bool test(T left, T right) {
        return !Test::test(left, right);
    }
};

// The lowest or the highest value of the argument's type.
template <class T>
__device__ __forceinline__ T end_of_type(T, bool is_highest) {
    const bool is_signed = T(~0ull) < T(1) && T(~0ull) != T(0);
    const unsigned long long highest = ~0ull >> (64 - 8 * sizeof(T) + is_signed);
    return T(is_highest ? highest : is_signed ? ~highest : 0);
}
__device__ __forceinline__ float end_of_type(float, bool is_highest) {
    return is_highest ? __int_as_float(0x7f800000) : -__int_as_float(0x7f800000);
}
__device__ __forceinline__ double end_of_type(double, bool is_highest) {
    return warptune::end_of_type(0.0f, is_highest);
}

// The values of a loop's counter. Unless they are `regular`, only the loop as written can find them: the
// counter wraps, its step is not positive, or it goes further than 2^30.
template <class Counter, class Test, bool CountsDown, class Compared, class Step>
struct CounterRange {
    using Wide = decltype(+Counter());

    Counter first;
    Compared bound;
    Step step;
    unsigned count = 0;
    bool is_regular = true;

    __device__ __forceinline__ CounterRange(Counter from, Compared to, Step by)
        : first(from), bound(to), step(by) {
        using Bits = unsigned long long;
        if (!has(first)) return;
        const Bits all = ~0ull >> (64 - 8 * sizeof(Compared));
        const Bits distance =
            (CountsDown ? Bits(Compared(first)) - Bits(bound) : Bits(bound) - Bits(Compared(first))) & all;
        is_regular = distance < 1u << 30 && Bits(step) - 1 < 1u << 30;
        if (!is_regular) return;
        count = (unsigned(distance) - !Test::passes_equal) / unsigned(step) + 1;
        const Bits way = count * unsigned(step);
        const Bits end = Bits(warptune::end_of_type(Counter(), !CountsDown));
        is_regular = way <= (CountsDown ? Bits(first) - end : end - Bits(first)) &&
                     !has(Counter(CountsDown ? Bits(first) - way : Bits(first) + way));
    }

    __device__ __forceinline__ bool has(Counter value) const { return Test::test(Compared(value), bound); }
    __device__ __forceinline__ Counter next(Counter value) const {
        return Counter(CountsDown ? value - step : value + step);
    }
    __device__ __forceinline__ Counter after(Counter value, unsigned steps) const {
        return Counter(CountsDown ? value - Wide(steps) * Wide(step) : value + Wide(steps) * Wide(step));
    }
    // Of each step, modulo 2^32.
    __device__ __forceinline__ unsigned change() const {
        return CountsDown ? 0u - unsigned(step) : unsigned(step);
    }

    __device__ __forceinline__ CounterRange split_if(bool are_independent) const {
        CounterRange range = *this;
        range.is_regular = is_regular && are_independent;
        return range;
    }
};

template <class Counter, class Test, class Bound, class Step>
__device__ __forceinline__ auto count_up(Counter first, Bound bound, Step step) {
    return CounterRange<Counter, Test, false, decltype(first + bound), decltype(+step)>(first, bound, step);
}

template <class Counter, class Test, class Bound, class Step>
__device__ __forceinline__ auto count_down(Counter first, Bound bound, Step step) {
    return CounterRange<Counter, Test, true, decltype(first + bound), decltype(+step)>(first, bound, step);
}

// The bytes that an access touches: in iteration k, from start + k * step + low up to start + k * step +
// high. Indices may wrap, so addresses are known only modulo 2^32, and nothing is known of bytes that lie
// further apart.
struct Footprint {
    unsigned start;
    long long step;
    long long last;  // iteration
    long long size;
    long long low = 0;
    long long high;
    long long period = 0;  // the step of its inner loop, if it has just one
    int inner_loops = 0;
    bool is_known = true;

    template <class Range>
    __device__ __forceinline__ Footprint(const Range& range, unsigned at_zero, unsigned per_count,
                                         unsigned size_bytes)
        : start(at_zero + per_count * unsigned(range.first)),
          step(int(per_count * range.change())),
          last(range.count - 1ll),
          size(size_bytes),
          high(size_bytes) {}

    template <class Range>
    __device__ __forceinline__ Footprint across(const Range& inner, unsigned per_count) const {
        const long long inner_step = int(per_count * inner.change());
        const long long way = inner.count > 0 ? inner_step * (inner.count - 1) : 0;
        Footprint wider = *this;
        wider.start += per_count * unsigned(inner.first);
        wider.is_known = is_known && inner.is_regular && length(way) < 1ll << 32;
        if (!wider.is_known) return wider;
        wider.low += lower(way, 0);
        wider.high += higher(way, 0);
        wider.period = ++wider.inner_loops == 1 ? length(inner_step) : 0;
        return wider;
    }

    // Whether no two iterations share a byte.
    __device__ __forceinline__ bool is_apart() const {
        return is_known && end_from(0) - begin_from(0) <= 1ll << 32 &&
               (length(step) >= high - low || (length(step) >= size && (last + 1) * length(step) <= period));
    }

    // Whether no iteration shares a byte with another iteration of the other.
    __device__ __forceinline__ bool is_apart(const Footprint& other) const {
        const long long shift = int(other.start - start);
        const long long span = higher(end_from(0), other.end_from(0) + shift) -
                               lower(begin_from(0), other.begin_from(0) + shift);
        if (!is_known || !other.is_known || span > 1ll << 32) return false;
        const long long width = higher(high, other.high + shift) - lower(low, other.low + shift);
        if (step == other.step && length(step) >= width) return true;
        // A row and a column may begin at the same element.
        const int from = lower(length(step), length(other.step)) >= width;
        return end_from(from) <= other.begin_from(from) + shift ||
               other.end_from(from) + shift <= begin_from(from);
    }

    __device__ __forceinline__ long long begin_from(int first) const {
        return lower(first * step, last * step) + low;
    }
    __device__ __forceinline__ long long end_from(int first) const {
        return higher(first * step, last * step) + high;
    }
    static __device__ __forceinline__ long long lower(long long one, long long other) {
        return one < other ? one : other;
    }
    static __device__ __forceinline__ long long higher(long long one, long long other) {
        return one < other ? other : one;
    }
    static __device__ __forceinline__ long long length(long long way) { return way < 0 ? -way : way; }
};

template <class T>
__device__ __forceinline__ unsigned low_bits(const T* pointer) {
    return unsigned(reinterpret_cast<unsigned long long>(pointer));
}

// Operations whose order does not matter. A part of an integer sum may overflow where the whole does not.
struct SumOf {
    template <class T>
    static __device__ __forceinline__ T identity(T) {
        return T(-0.0f);
    }
    template <class T>
    static __device__ __forceinline__ T fold(T one, T other) {
        return T(0ull + one + other);
    }
    static __device__ __forceinline__ float fold(float one, float other) { return one + other; }
    static __device__ __forceinline__ double fold(double one, double other) { return one + other; }
};
struct ProductOf {
    template <class T>
    static __device__ __forceinline__ T identity(T) {
        return T(1);
    }
    template <class T>
    static __device__ __forceinline__ T fold(T one, T other) {
        return T(1ull * one * other);
    }
    static __device__ __forceinline__ float fold(float one, float other) { return one * other; }
    static __device__ __forceinline__ double fold(double one, double other) { return one * other; }
};
struct AndOf {
    template <class T>
    static __device__ __forceinline__ T identity(T) {
        return T(~0ull);
    }
    template <class T>
    static __device__ __forceinline__ T fold(T one, T other) {
        return T(one & other);
    }
};
struct OrOf {
    template <class T>
    static __device__ __forceinline__ T identity(T) {
        return T(0);
    }
    template <class T>
    static __device__ __forceinline__ T fold(T one, T other) {
        return T(one | other);
    }
};
struct XorOf {
    template <class T>
    static __device__ __forceinline__ T identity(T) {
        return T(0);
    }
    template <class T>
    static __device__ __forceinline__ T fold(T one, T other) {
        return T(one ^ other);
    }
};
// Of floats, as fmin and fmax do: they pass over a NaN.
template <bool IsMin>
struct ExtremeOf {
    template <class T>
    static __device__ __forceinline__ T identity(T type) {
        return warptune::end_of_type(type, IsMin);
    }
    static __device__ __forceinline__ float identity(float) { return __int_as_float(0x7fffffff); }
    static __device__ __forceinline__ double identity(double) {
        return __longlong_as_double(0x7fffffffffffffffll);
    }
    template <class T>
    static __device__ __forceinline__ T fold(T one, T other) {
        return (other < one) == IsMin ? other : one;
    }
    static __device__ __forceinline__ float fold(float one, float other) {
        return IsMin ? fminf(one, other) : fmaxf(one, other);
    }
    static __device__ __forceinline__ double fold(double one, double other) {
        return IsMin ? fmin(one, other) : fmax(one, other);
    }
};
using MinOf = ExtremeOf<true>;
using MaxOf = ExtremeOf<false>;

// Each of the next three is one thread's part of a reduction. The loop updates `value` in place of its own
// variable, `note` follows each iteration, and `merge` adds another thread's part. Each is at most 8 bytes a
// field.
template <class Operation, class T>
struct Folded {
    T value = Operation::identity(T());

    __device__ __forceinline__ void note(unsigned) {}
    __device__ __forceinline__ void merge(const Folded& other) {
        value = Operation::fold(value, other.value);
    }
    __device__ __forceinline__ bool needs_order() const { return false; }

    __device__ __forceinline__ bool is_set() const {
        return !warptune::have_same_bits(value, Operation::identity(T()));
    }
    __device__ __forceinline__ T onto(T before) const { return Operation::fold(before, value); }
};

template <class... Types>
struct Companions {};
template <class T, class... Others>
struct Companions<T, Others...> {
    T value = T();
    Companions<Others...> next;
};

// The first of the best values, by a strict comparison, with what was set along with it.
template <class Test, class T, class... With>
struct FirstBest {
    T value = warptune::end_of_type(T(), Test::prefers_low);
    T noted = warptune::end_of_type(T(), Test::prefers_low);
    unsigned iteration = ~0u;
    Companions<With...> with;

    __device__ __forceinline__ void note(unsigned k) {
        if (value != noted) iteration = k;
        noted = value;
    }
    __device__ __forceinline__ void merge(const FirstBest& other) {
        if (Test::test(other.value, value) || (other.value == value && other.iteration < iteration))
            *this = other;
    }
    __device__ __forceinline__ bool needs_order() const { return false; }

    __device__ __forceinline__ bool is_set() const { return iteration != ~0u; }
    __device__ __forceinline__ bool beats(T before) const { return Test::test(value, before); }
};

// The best of floats, where the loop takes a value that ties or is NaN. The order then matters if there is a
// NaN, or if the best are 0.0 and -0.0.
template <class Test, class T>
struct Picked {
    T value = warptune::end_of_type(T(), Test::prefers_low);
    bool has_run = false;
    bool is_unordered = false;

    __device__ __forceinline__ void note(unsigned) {
        has_run = true;
        is_unordered |= value != value;
    }
    __device__ __forceinline__ void merge(const Picked& other) {
        has_run |= other.has_run;
        is_unordered |=
            other.is_unordered || (value == other.value && !warptune::have_same_bits(value, other.value));
        if (Test::test(other.value, value)) value = other.value;
    }
    __device__ __forceinline__ bool needs_order() const { return is_unordered; }

    // An update that takes no NaN may be under a condition, so that a loop runs and never touches its cell.
    __device__ __forceinline__ bool is_set() const {
        const bool takes_nan = Test::test(MinOf::identity(T()), T());
        return takes_nan ? has_run : value != Picked().value;
    }
    // In order, a NaN has replaced all that came before it.
    __device__ __forceinline__ bool beats(T before) const {
        return is_unordered || Test::test(value, before);
    }
};

// Where a pointer or an index is after that many steps.
template <class T, class Step>
__device__ __forceinline__ T* moved(T* first, long long steps, Step step) {
    return first + steps * static_cast<long long>(step);
}
template <class T, class Step>
__device__ __forceinline__ T moved(T first, long long steps, Step step) {
    return T(first + 1ull * steps * step);
}

// A body that has cursors takes the iteration's number too.
template <class Body, class Counter>
__device__ __forceinline__ auto run_iteration(Body& body, Counter counter, long long)
    -> decltype(body(counter)) {
    body(counter);
}
template <class Body, class Counter>
__device__ __forceinline__ auto run_iteration(Body& body, Counter counter, long long k)
    -> decltype(body(counter, k)) {
    body(counter, k);
}

template <class... Results>
__device__ __forceinline__ void for_all(Results...) {}

template <class Range, class Body, class... Parts>
__device__ __forceinline__ void run_in_order(const Range& range, Body& body, Parts&... parts) {
    long long k = 0;
#pragma unroll 1
    for (auto counter = range.first; range.has(counter); counter = range.next(counter)) {
        warptune::run_iteration(body, counter, k++);
        warptune::for_all((parts.note(0), 0)...);
    }
}

// Runs every Stride-th iteration, in batches with no test inside, so that their loads can be issued together.
template <unsigned Stride, unsigned Batch>
struct Batches {
    template <class Range, class Body, class... Parts>
    static __device__ __forceinline__ void run_one(const Range& range, unsigned& k, Body& body,
                                                   Parts&... parts) {
        const auto first = range.after(range.first, k);
#pragma unroll
        for (unsigned n = 0; n < Batch; n++) {
            warptune::run_iteration(body, range.after(first, n * Stride), k + n * Stride);
            warptune::for_all((parts.note(k + n * Stride), 0)...);
        }
        k += Batch * Stride;
    }

    // For fewer than twice Batch.
    template <class Range, class Body, class... Parts>
    static __device__ __forceinline__ void finish(const Range& range, unsigned k, Body& body,
                                                  Parts&... parts) {
        if (k + (Batch - 1) * Stride < range.count) run_one(range, k, body, parts...);
        Batches<Stride, Batch / 2>::finish(range, k, body, parts...);
    }

    template <class Range, class Body, class... Parts>
    static __device__ __forceinline__ void run(const Range& range, unsigned member, Body& body,
                                               Parts&... parts) {
        if (range.is_regular) {
            unsigned k = member;
#pragma unroll 1
            while (k + (Batch - 1) * Stride < range.count) run_one(range, k, body, parts...);
            Batches<Stride, Batch / 2>::finish(range, k, body, parts...);
        } else if (member == 0) {
            warptune::run_in_order(range, body, parts...);
        }
    }
};
template <unsigned Stride>
struct Batches<Stride, 0> {
    template <class... Arguments>
    static __device__ __forceinline__ void finish(Arguments&...) {}
};

// A part as words, to pass between threads.
template <class Part>
struct PartWords {
    static constexpr unsigned count = (sizeof(Part) + 3) / 4;
    unsigned word[count] = {};

    __device__ __forceinline__ explicit PartWords(const Part& part) { memcpy(word, &part, sizeof(Part)); }
    __device__ __forceinline__ Part part() const {
        Part made;
        memcpy(&made, word, sizeof(Part));
        return made;
    }
};

// Merges the parts of the lanes whose numbers differ only in the bits from First up to End.
template <unsigned First, unsigned End, class Part>
__device__ __forceinline__ void merge_lanes(unsigned mask, Part& part) {
#pragma unroll
    for (unsigned bit = First; bit < End; bit *= 2) {
        PartWords<Part> other(part);
#pragma unroll
        for (unsigned k = 0; k < other.count; k++) other.word[k] = __shfl_xor_sync(mask, other.word[k], bit);
        part.merge(other.part());
    }
}

// A team of neighbouring lanes of a warp. All of them make each call.
template <unsigned Members>
struct LaneTeam {
    unsigned member;
    unsigned mask;

    static __device__ __forceinline__ LaneTeam of(unsigned thread) {
        return {thread % Members, ~0u >> (32 - Members) << (thread % 32 / Members * Members)};
    }

    // Leaves every member with the whole of each part.
    template <unsigned Batch, class Range, class Body, class... Parts>
    __device__ __forceinline__ void split(const Range& range, Body body, Parts&... parts) const {
        __syncwarp(mask);
        Batches<Members, Batch>::run(range, member, body, parts...);
        __syncwarp(mask);
        bool needs_order = false;
        const bool each[] = {false, (needs_order |= join(parts))...};
        static_cast<void>(each);
        if (!needs_order) return;
        // Such a loop stores nothing, so each member can run it all.
        warptune::for_all((parts = Parts(), 0)...);
        warptune::run_in_order(range, body, parts...);
    }

    template <class Statement>
    __device__ __forceinline__ void once(Statement statement) const {
        __syncwarp(mask);
        if (member == 0) statement();
        __syncwarp(mask);
    }

    __device__ __forceinline__ bool goes_on_alone() const {
        __syncwarp(mask);
        return member == 0;
    }

    // All take the leader's result, since the compiler may round the members' differently.
    template <class Part>
    __device__ __forceinline__ bool join(Part& part) const {
        warptune::merge_lanes<1, Members>(mask, part);
        PartWords<Part> whole(part);
#pragma unroll
        for (unsigned k = 0; k < whole.count; k++)
            whole.word[k] = __shfl_sync(mask, whole.word[k], 0, Members);
        part = whole.part();
        return part.needs_order();
    }
};

template <unsigned Words>
__device__ __forceinline__ unsigned* words_of_block() {
    __shared__ unsigned words[Words];
    return words;
}

// A team with Members threads in each of Blocks blocks, Stride apart in a block of Threads. The body is run
// once for each phase, and the members meet between those.
template <unsigned Members, unsigned Stride, unsigned Threads, unsigned Blocks>
struct BlockTeam {
    static constexpr unsigned teams = Threads / Members;  // in a block

    unsigned member;  // among those of all its blocks
    unsigned phase;

    static __device__ __forceinline__ BlockTeam of(unsigned thread, unsigned block) {
        return {block * Members + thread / Stride % Members, 0};
    }

    template <unsigned Batch, class Range, class Body, class... Parts>
    __device__ __forceinline__ void split(const Range& range, Body body, Parts&... parts) const {
        Batches<Members * Blocks, Batch>::run(range, member, body, parts...);
    }

    template <class Statement>
    __device__ __forceinline__ void once(unsigned in_phase, Statement statement) const {
        if (leads_in(in_phase)) statement();
    }

    __device__ __forceinline__ bool leads_in(unsigned in_phase) const {
        return phase == in_phase && member == 0;
    }

    // Leaves each member with the parts of all those in its block. Every thread of the block calls these
    // three.
    template <class Part>
    __device__ __forceinline__ void join(Part& part) const {
        constexpr unsigned width = Members * Stride;
        constexpr unsigned apart = Stride > 32 ? Stride : 32;
        warptune::merge_lanes<Stride, (width < 32 ? width : 32)>(~0u, part);
        PartWords<Part> own(part);
        unsigned* const words = warptune::words_of_block<PartWords<Part>::count * Threads>();
        __syncthreads();
#pragma unroll
        for (unsigned k = 0; k < own.count; k++) words[k * Threads + threadIdx.x] = own.word[k];
        __syncthreads();
        const unsigned leader = threadIdx.x - member % Members * Stride;
        part = Part();
#pragma unroll
        for (unsigned offset = 0; offset < width; offset += apart) {
#pragma unroll
            for (unsigned k = 0; k < own.count; k++) own.word[k] = words[k * Threads + leader + offset];
            part.merge(own.part());
        }
    }

    // `tile` numbers the blocks that hold the same teams.
    template <class Part>
    __device__ __forceinline__ void save(Part& part, void* scratch, size_t tile) const {
        join(part);
        if (member % Members == 0) slots_of<Part>(scratch, tile)[member / Members * teams] = part;
    }

    // In a later launch, leaves each member with the parts of the whole team.
    template <class Part>
    __device__ __forceinline__ void gather(Part& part, void* scratch, size_t tile) const {
#pragma unroll 4
        for (unsigned block = member % Members; block < Blocks; block += Members)
            part.merge(slots_of<Part>(scratch, tile)[block * teams]);
        join(part);
    }

    template <class Part>
    static __device__ __forceinline__ Part* slots_of(void* scratch, size_t tile) {
        return static_cast<Part*>(scratch) + tile * (Blocks * teams) +
               (Stride == 1 ? threadIdx.x / Members : threadIdx.x % Stride);
    }
};

}  // namespace warptune
