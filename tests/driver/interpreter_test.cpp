#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>

#include "tests/driver/harness.hpp"

namespace warptune::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using U = unsigned;
using L = long long;
using UL = unsigned long long;
__extension__ using Huge = __int128;

// An expression of a, b and c, as the device and as the host spell it.
template <typename T>
struct Formula {
    const char* device;
    T (*host)(T, T, T);
};

#define AS(device, ...)                                                \
    {                                                                  \
#device, []([[maybe_unused]] T a, [[maybe_unused]] T b,        \
                    [[maybe_unused]] T c) -> T { return __VA_ARGS__; } \
    }
#define SAME(expression) AS(expression, expression)

template <typename T>
void check(const std::string& type, const std::vector<Formula<T>>& formulas, const std::vector<T>& values,
           double tolerance = 0) {
    std::string source = "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n";
    if (!std::is_same_v<T, float>) source.clear();
    source +=
        "using U = unsigned; using L = long long; using UL = unsigned long long; using Huge = __int128;"
        "using T = " +
        type +
        "; KERNEL k(T* out, const T* in) { int i = blockIdx.x, n = gridDim.x;"
        "T a = in[i], b = in[i + 1], c = in[i + 2];";
    for (const Formula<T>& formula : formulas)
        source += std::string("out[i] = ") + formula.device + "; out += n;";
    const Program program(source + "}");
    const std::size_t count = values.size() - 2;
    const Buffer<T> in(values);
    const Buffer<T> out(count * formulas.size());
    must(program.launch("k", {.blocks = static_cast<U>(count)}, out.address(), in.address()));
    const std::vector<T> results = out.read();
    for (std::size_t f = 0; f < formulas.size(); f++)
        for (std::size_t i = 0; i < count; i++) {
            const T expected = formulas[f].host(values[i], values[i + 1], values[i + 2]);
            const T found = results[f * count + i];
            if (found == expected || (tolerance > 0 && std::fabs(found - expected) <= tolerance)) continue;
            ADD_FAILURE() << formulas[f].device << " of " << values[i] << ", " << values[i + 1] << ", "
                          << values[i + 2] << " is " << found << ", not " << expected;
            break;
        }
}

template <typename T>
std::vector<T> integers() {
    std::mt19937_64 random(1);
    std::vector<T> values = {0, 1, T(-1), T(-1), 0, T(-1) / 2, T(-1) / 2 + 1, 31, 32};
    while (values.size() < 300) values.push_back(static_cast<T>(static_cast<L>(random()) >> random() % 64));
    return values;
}

template <typename T>
std::vector<T> reals(T limit) {
    std::mt19937_64 random(1);
    std::vector<T> values = {0.5, 1.5, 2.5, -0.5, -2.5};
    while (values.size() < 300) values.push_back(std::uniform_real_distribution<T>(-limit, limit)(random));
    return values;
}

TEST(Interpreter, Computes32BitIntegers) {
    using T = U;
    check<T>("U",
             {SAME(a * b + c),
              SAME(a / (b | 1) + c % 7),
              SAME(int(a) / ((int(b) | 1) & ~2) % 1000),
              SAME(a << (b & 31) ^ c >> (a & 31)),
              SAME(int(a) >> (b & 31)),
              SAME(a >> 5 & 0x3ff),
              SAME(short(a) + static_cast<signed char>(b) * static_cast<unsigned short>(c)),
              SAME(int(a) < int(b) && b >= c ? ~a : a | c),
              AS(min(a, b), std::min(a, b)),
              AS(max(int(a), int(b)), std::max(int(a), int(b))),
              AS(__umulhi(a, b), UL{a} * b >> 32),
              AS(__mulhi(a, b), L{int(a)} * int(b) >> 32),
              AS(__clz(a), std::countl_zero(a)),
              AS(__popc(a), std::popcount(a)),
              AS(__ffs(a), a ? std::countr_zero(a) + 1 : 0),
              AS(__clz(__brev(a)), std::countr_zero(a)),
              AS(__umul24(a, b), (a & 0xffffff) * (b & 0xffffff)),
              AS(__funnelshift_l(a, a, b), std::rotl(a, int(b & 31))),
              AS(__funnelshift_rc(a, b, c), (UL{b} << 32 | a) >> std::min(c, 32U)),
              AS(__byte_perm(a, b, 0x4703), a >> 24 | (a & 0xff) << 8 | b >> 24 << 16 | b << 24),
              AS(__dp4a(int(a), 0x0100ff00, int(c)), c + (int(a) >> 24) - (int(a << 16) >> 24)),
              AS(__dp2a_lo(int(a), 0x0102ff00, int(c)), c - (int(a) >> 16)),
              AS(__dp2a_hi(a, 0x0102ff00U, c), c + 2 * (a & 0xffff) + (a >> 16)),
              AS(__usad(a, b, c), c + std::max(a, b) - std::min(a, b)),
              SAME(U(float(a) / 2)),
              AS(U(__uint2float_rz(a)), a & ~0U << std::max(0, 8 - std::countl_zero(a)))},
             integers<T>());
}

TEST(Interpreter, Computes64BitIntegers) {
    using T = UL;
    check<T>("UL",
             {SAME(a * b - c), SAME(a / (b | 1) + c % 1000003), SAME(L(a) / 10 + L(b) % (L(c >> 1) | 1)),
              SAME(L(a) >> (b & 63) ^ c << (a & 63)), SAME(L(int(a)) * int(b) + UL(U(a)) * U(c)),
              SAME(a << 13 | a >> 51), AS(__mul64hi(a, b), Huge{L(a)} * L(b) >> 64),
              SAME(UL(((Huge(a >> 2) << 64 | b) + c) >> 64)), SAME(UL(((Huge(a >> 2) << 64 | b) - c) >> 60)),
              AS(__clzll(a) + __popcll(b), std::countl_zero(a) + std::popcount(b)), SAME(UL(double(a) / 2)),
              SAME(L(float(L(a)) / 2))},
             integers<T>());
}

TEST(Interpreter, ComputesFloats) {
    using T = float;
    // Rounds to `bits` significant bits, with ties to even.
    static constexpr auto rounded = [](double a, int bits) {
        return std::ldexp(std::nearbyint(std::ldexp(a, bits - 1 - std::ilogb(a))), std::ilogb(a) + 1 - bits);
    };
    static constexpr auto upwards = [](double exact) {
        return float(exact) < exact ? std::nextafter(float(exact), INFINITY) : float(exact);
    };
    check<T>(
        "float",
        {SAME(a / b - c),
         SAME(fmaf(a, b, c)),
         SAME(sqrtf(fabsf(a))),
         SAME(fminf(a, fmaxf(b, -c))),
         SAME(floorf(a) + ceilf(b) + truncf(c)),
         SAME(rintf(a)),
         SAME(roundf(a)),
         SAME(int(a)),
         SAME(copysignf(a, b)),
         SAME(!(a < b) ? a : c),
         SAME(fmodf(a, b)),
         AS(__fmul_ru(a, b), upwards(double{a} * b)),
         AS(__fadd_rd(a, b), -upwards(-double{a} - b)),
         AS(__saturatef(a / 50), std::clamp(a / 50, 0.F, 1.F)),
         AS(__float2int_rz(a * 1e9f), float(std::clamp<double>(std::trunc(a * 1e9F), INT32_MIN, INT32_MAX))),
         AS(__float2uint_rd(a), std::max(0.F, std::floor(a))),
         AS(__half2float(a), rounded(a, 11)),
         AS(__half2float(a * 1e-7f), std::nearbyint(a * 1e-7F * 0x1p24) * 0x1p-24),
         AS(__half2float(fabsf(a) + 7e4f), INFINITY),
         AS(__half2float(__float2half_rz(fabsf(a) + 7e4f)), 65504),
         AS(__bfloat162float(__hmul(__nv_bfloat16(a), __nv_bfloat16(b))),
            rounded(rounded(a, 8) * rounded(b, 8), 8)),
         AS(__high2float(__hadd2(__floats2half2_rn(c, a), __floats2half2_rn(a, b))),
            rounded(rounded(a, 11) + rounded(b, 11), 11)),
         AS(__high2float(__hlt2(__floats2half2_rn(c, a), __floats2half2_rn(c, b))),
            rounded(a, 11) < rounded(b, 11)),
         AS(__half(a) < __half(b), rounded(a, 11) < rounded(b, 11))},
        reals<T>(100));
    check<T>(
        "float",
        {SAME(sinf(a * 1e6f)), SAME(expf(a / 100)), SAME(logf(fabsf(a))), SAME(atan2f(a, b)), SAME(tanhf(a))},
        reals<T>(100), 1e-5);
}

TEST(Interpreter, ComputesDoubles) {
    using T = double;
    check<T>("double",
             {SAME(a / b - c), SAME(fma(a, b, c)), SAME(sqrt(fabs(a))), SAME(float(a)), SAME(L(a * 1e9))},
             reals<T>(100));
    check<T>("double",
             {SAME(cos(a * 1e9)), SAME(log(fabs(a))), SAME(pow(fabs(a), b / 100)), SAME(erf(a / 50))},
             reals<T>(100), 1e-9);
}

std::vector<int> counting(std::size_t length) {
    std::vector<int> values(length);
    std::iota(values.begin(), values.end(), 0);
    return values;
}

// Runs `body` with one block, whose thread i starts with out[i] = i.
std::vector<int> after(const std::string& body, Shape shape, const std::string& before = "") {
    const Program program(before + "\nKERNEL k(int* out) { int i = threadIdx.y * blockDim.x + threadIdx.x;" +
                          body + "}");
    const Buffer<int> out(counting(shape.threads * shape.rows));
    must(program.launch("k", shape, out.address()));
    return out.read();
}

TEST(Interpreter, ThreadsMeetAtBarriers) {
    const std::string reduce = R"(extern __shared__ int sums[]; __shared__ int last;
        sums[i] = out[i];
        if (i == 119) last = i;
        for (int half = 64; half > 0; half /= 2) {
            __syncthreads();
            if (i < half && i + half < 120) sums[i] += sums[i + half];
        }
        int odd = __syncthreads_count(i & 1);
        out[i] = sums[0] + last + odd + __syncthreads_and(i < 119) + __syncthreads_or(i == 77);)";
    EXPECT_THAT(after(reduce, {.threads = 24, .shared_bytes = 480, .rows = 5}),
                Each(119 * 60 + 119 + 60 + 1));
}

TEST(Interpreter, LanesExchangeValuesAfterDiverging) {
    const std::string exchange = R"(int v = 0;
        for (int k = 0; k < out[i]; k++) v += __builtin_expect(k == 40, 0) ? out[0] : 1;
        int sum = v;
        for (int by = 2; by > 0; by /= 2) sum += __shfl_xor_sync(0xff, sum, by, 4);
        out[i] = sum * 10000 + __shfl_up_sync(0xff, v, 1, 4) * 1000 + __shfl_down_sync(0xff, v, 2, 4) * 100 +
                 __shfl_sync(0xff, v, 1, 4) * 10 + __popc(__ballot_sync(0xff, v > 4));)";
    EXPECT_THAT(after(exchange, {.threads = 8}),
                ElementsAre(60213, 60313, 61213, 62313, 224653, 224753, 225653, 226753));
    EXPECT_THAT(
        after(
            "out[i] = __match_any_sync(15, i / 2) + 100 * __reduce_add_sync(15, i) + 1000 * __activemask();",
            {.threads = 4}),
        ElementsAre(15603, 15603, 15612, 15612));
}

TEST(Interpreter, ALockIsHandedOnWithinAWarp) {
    const std::string locked = R"(
        while (atomicCAS(&lock, 0, 1) != 0) {}
        total = total + 1;
        atomicExch(&lock, 0);
        atomicAdd(&real, 0.5f); atomicMin(&least, -i); atomicInc(&ring, 9);
        __syncthreads();
        out[i] = total + real + least + ring;)";
    EXPECT_THAT(after(locked, {.threads = 64},
                      "__device__ int lock, least; __device__ volatile int total = 1000;"
                      "__device__ float real; __device__ unsigned ring;"),
                Each(1064 + 32 - 63 + 4));
}

TEST(Interpreter, CallsFunctions) {
    const std::string functions = R"(struct Pair { char tag; double value; };
        __device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
        __device__ __noinline__ Pair swapped(Pair p, int* count) { ++*count; return {char(p.value), double(p.tag)}; }
        __device__ int twice(int n) { return 2 * n; }
        __constant__ int primes[] = {2, 3, 5, 7};
        __device__ int digits[] = {3, 1, 4, 1, 5}, *from_third = digits + 2;
        __device__ int (*table[])(int) = {fibonacci, twice};)";
    EXPECT_THAT(after("out[i] = table[i % 2](i + 8);", {.threads = 4}, functions),
                ElementsAre(21, 18, 55, 22));
    EXPECT_THAT(after(R"(int counts[3] = {}; Pair p = swapped({char(i), 7}, counts + out[i]);
                         out[i] = p.tag * 1000 + p.value * 100 + counts[1] * 10 + primes[i] * from_third[i];)",
                      {.threads = 3}, functions),
                ElementsAre(7008, 7113, 7225));
}

TEST(Interpreter, RunsInlinePtx) {
    const std::string body = R"(int v;
        asm("{ t: .branchtargets a, b; brx.idx %1, t; a: bfi.b32 %0, 5, 0xf00, 4, 4; bra e;"
            "b: lop3.b32 %0, 0xf0, 0xcc, 0xaa, 0x96; e: }" : "=r"(v) : "r"(i));
        out[i] = v;)";
    EXPECT_THAT(after(body, {.threads = 2}), ElementsAre(0xf50, 0x96));
}

TEST(Interpreter, AnAsynchronousCopyLandsWhenWaitedFor) {
    const std::string body = R"(__shared__ __align__(16) volatile int staged[4];
        staged[i] = -1;
        __syncthreads();
        unsigned to = __cvta_generic_to_shared((int*)staged);
        if (i == 0) asm volatile("cp.async.cg.shared.global [%0], [%1], 16, 12;" :: "r"(to), "l"(out));
        __syncthreads();
        int before = staged[i];
        asm volatile("cp.async.wait_all;");
        __syncthreads();
        out[i] = 10 * staged[i] + before;)";
    EXPECT_THAT(after(body, {.threads = 4}), ElementsAre(-1, 9, 19, -1));
}

TEST(Interpreter, FetchesFromLinearTextures) {
    const Program program(R"(KERNEL k(int2* out, cudaTextureObject_t t) {
        short2 texel = tex1Dfetch<short2>(t, int(threadIdx.x) - 1);
        __stcs(out + threadIdx.x, make_int2(texel.x, texel.y)); })");
    const Buffer<short> texels({1, -2, 3, -4, 5, -6});
    CUDA_RESOURCE_DESC resource{.resType = CU_RESOURCE_TYPE_LINEAR};
    resource.res.linear = {texels.address(), CU_AD_FORMAT_SIGNED_INT16, 2, 8};
    const CUDA_TEXTURE_DESC options{.flags = CU_TRSF_READ_AS_INTEGER};
    CUtexObject texture = 0;
    must(cuTexObjectCreate(&texture, &resource, &options, nullptr));
    const Buffer<int> out(8);
    must(program.launch("k", {.threads = 4}, out.address(), texture));
    EXPECT_THAT(out.read(), ElementsAre(0, 0, 1, -2, 3, -4, 0, 0));
    must(cuTexObjectDestroy(texture));

    const Buffer<int> too_long((1 << 14) + 1);
    resource.res.linear = {too_long.address(), CU_AD_FORMAT_SIGNED_INT32, 1, (4 << 14) + 4};
    EXPECT_EQ(cuTexObjectCreate(&texture, &resource, &options, nullptr), CUDA_ERROR_INVALID_VALUE);
    resource.res.linear = {too_long.address() + 256, CU_AD_FORMAT_SIGNED_INT32, 1, 4};
    EXPECT_EQ(cuTexObjectCreate(&texture, &resource, &options, nullptr), CUDA_ERROR_INVALID_VALUE);
}

}  // namespace
}  // namespace warptune::testing
