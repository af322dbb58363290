// <cmath>'s rule for integer and mixed arguments: they all become double. NVRTC has only float and double
// overloads, which make sqrt(2) ambiguous and fmax(x, 0) a float.
#pragma once

// clang-format off
template <class T> struct __warptune_number {};
#define __WARPTUNE_INTEGER(T) \
    template <> struct __warptune_number<T> { typedef double any; typedef double integer; };
__WARPTUNE_INTEGER(bool) __WARPTUNE_INTEGER(char) __WARPTUNE_INTEGER(signed char) __WARPTUNE_INTEGER(unsigned char)
__WARPTUNE_INTEGER(short) __WARPTUNE_INTEGER(unsigned short) __WARPTUNE_INTEGER(int) __WARPTUNE_INTEGER(unsigned)
__WARPTUNE_INTEGER(long) __WARPTUNE_INTEGER(unsigned long) __WARPTUNE_INTEGER(long long)
__WARPTUNE_INTEGER(unsigned long long)
template <> struct __warptune_number<float> { typedef double any; };
template <> struct __warptune_number<double> { typedef double any; };
#undef __WARPTUNE_INTEGER

#define __WARPTUNE_ONE(name) \
    template <class T, class Wide = typename __warptune_number<T>::integer> \
    __device__ inline auto name(T x) -> decltype(name(Wide())) { return name(Wide(x)); }
__WARPTUNE_ONE(acos) __WARPTUNE_ONE(acosh) __WARPTUNE_ONE(asin) __WARPTUNE_ONE(asinh)
__WARPTUNE_ONE(atan) __WARPTUNE_ONE(atanh) __WARPTUNE_ONE(cbrt) __WARPTUNE_ONE(ceil)
__WARPTUNE_ONE(cos) __WARPTUNE_ONE(cosh) __WARPTUNE_ONE(erf) __WARPTUNE_ONE(erfc)
__WARPTUNE_ONE(exp) __WARPTUNE_ONE(exp2) __WARPTUNE_ONE(expm1) __WARPTUNE_ONE(fabs)
__WARPTUNE_ONE(floor) __WARPTUNE_ONE(ilogb) __WARPTUNE_ONE(isfinite) __WARPTUNE_ONE(isinf)
__WARPTUNE_ONE(isnan) __WARPTUNE_ONE(lgamma) __WARPTUNE_ONE(llrint) __WARPTUNE_ONE(llround)
__WARPTUNE_ONE(log) __WARPTUNE_ONE(log10) __WARPTUNE_ONE(log1p) __WARPTUNE_ONE(log2)
__WARPTUNE_ONE(logb) __WARPTUNE_ONE(lrint) __WARPTUNE_ONE(lround) __WARPTUNE_ONE(nearbyint)
__WARPTUNE_ONE(rint) __WARPTUNE_ONE(round) __WARPTUNE_ONE(signbit) __WARPTUNE_ONE(sin)
__WARPTUNE_ONE(sinh) __WARPTUNE_ONE(sqrt) __WARPTUNE_ONE(tan) __WARPTUNE_ONE(tanh)
__WARPTUNE_ONE(tgamma) __WARPTUNE_ONE(trunc)
#undef __WARPTUNE_ONE

// NVRTC's own pow(float, int) is a float, and no other overload can be a better match, so pow gets a new name.
__device__ __forceinline__ float __warptune_pow(float x, float y) { return pow(x, y); }
__device__ __forceinline__ double __warptune_pow(double x, double y) { return pow(x, y); }
#define pow __warptune_pow

#define __WARPTUNE_TWO(name) \
    template <class A, class B, class = typename __warptune_number<A>::any, class = typename __warptune_number<B>::any> \
    __device__ __forceinline__ double name(A x, B y) { return name(double(x), double(y)); }
__WARPTUNE_TWO(atan2) __WARPTUNE_TWO(copysign) __WARPTUNE_TWO(fdim) __WARPTUNE_TWO(fmax)
__WARPTUNE_TWO(fmin) __WARPTUNE_TWO(fmod) __WARPTUNE_TWO(hypot) __WARPTUNE_TWO(nextafter)
__WARPTUNE_TWO(remainder) __WARPTUNE_TWO(pow)
#undef __WARPTUNE_TWO

template <class A, class B, class C, class = typename __warptune_number<A>::any,
          class = typename __warptune_number<B>::any, class = typename __warptune_number<C>::any>
__device__ inline double fma(A x, B y, C z) { return fma(double(x), double(y), double(z)); }
// clang-format on
