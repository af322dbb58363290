// Other forms of a kernel's divisions, steps and powers. C++14, for NVRTC and nvcc.
#pragma once

namespace warptune {

// A divisor from 1 to 2^31, with `multiplier` = (2^63 - 1) / divisor. Results are exact for every dividend.
template <class T>
struct Divisor {
    T value;
    unsigned long long multiplier;

    // The top of a product with 2^63 / value, rounded up. That rounding adds less than 1 / value.
    __device__ __forceinline__ unsigned into(unsigned dividend) const {
        const unsigned long long factor = multiplier + 1;
        const unsigned long long high = static_cast<unsigned>(factor >> 32);
        return static_cast<unsigned>((high * dividend + __umulhi(static_cast<unsigned>(factor), dividend)) >>
                                     31);
    }

    // These take any type as it is, so that no operator template of the user's fits better.
    template <class Left>
    friend __device__ __forceinline__ T operator/(Left left, Divisor by) {
        const T dividend = static_cast<T>(left);
        const unsigned low = static_cast<unsigned>(dividend);
        if (sizeof(T) > sizeof(low))
            return dividend == static_cast<T>(low) ? static_cast<T>(by.into(low)) : dividend / by.value;
        const bool is_negative = static_cast<T>(-1) < static_cast<T>(1) && static_cast<int>(low) < 0;
        const unsigned quotient = by.into(is_negative ? 0u - low : low);
        return static_cast<T>(is_negative ? 0u - quotient : quotient);
    }

    template <class Left>
    friend __device__ __forceinline__ T operator%(Left left, Divisor by) {
        const T dividend = static_cast<T>(left);
        return dividend - dividend / by * by.value;
    }

    template <class Left>
    friend __device__ __forceinline__ Left& operator/=(Left& left, Divisor by) {
        left = static_cast<Left>(static_cast<T>(left) / by);
        return left;
    }

    template <class Left>
    friend __device__ __forceinline__ Left& operator%=(Left& left, Divisor by) {
        left = static_cast<Left>(static_cast<T>(left) % by);
        return left;
    }
};

// `T` is the type that the division is done in.
template <class T, class Value>
__device__ __forceinline__ Divisor<T> divisor(Value value, unsigned long long multiplier) {
    return {static_cast<T>(value), multiplier};
}

// The step, or as much of it as takes a 32-bit counter to the end of its type. Neither is negative.
template <class Counter, class Step>
__device__ __forceinline__ Counter safe_step(Counter counter, Step step) {
    const unsigned room =
        (static_cast<Counter>(-1) < static_cast<Counter>(1) ? 0x7fffffffu : 0xffffffffu) - counter;
    return static_cast<Counter>(static_cast<unsigned>(step) < room ? static_cast<unsigned>(step) : room);
}

template <int Exponent>
__device__ __forceinline__ float whole_power(float base) {
    float power = base;
#pragma unroll
    for (int k = 1; k < Exponent; ++k) power *= base;
    return power;
}

}  // namespace warptune
