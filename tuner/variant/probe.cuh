// Makes the compiler describe a type: the mangled name of `show<describe<T>>` spells out the answers.

// These are the errors for naming private and protected members and bases. Making those public instead would
// change how classes are laid out.
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diag_suppress 265, 269, 410
#else
#pragma diag_suppress 265, 269, 410
#endif

namespace warptune_probe {

template <class T>
struct bare {
    using type = T;
};
template <class T>
struct bare<const T> {
    using type = T;
};
template <class T>
struct bare<volatile T> {
    using type = T;
};
template <class T>
struct bare<const volatile T> {
    using type = T;
};
template <class T>
struct bare<T* __restrict__> {
    using type = T*;
};
template <class T>
struct bare<T* const __restrict__> {
    using type = T*;
};

template <class T>
struct innermost {
    using type = typename bare<T>::type;
};
template <class T, unsigned long long N>
struct innermost<T[N]> : innermost<T> {};

template <class T>
struct pointee {
    using type = void;
};
template <class T>
struct pointee<T*> {
    using type = typename bare<T>::type;
};

template <class T, bool = __is_enum(T)>
struct underlying {
    using type = T;
};
template <class T>
struct underlying<T, true> {
    using type = __underlying_type(T);
};

template <class T, class = void>
struct layout {
    static constexpr unsigned long long size = 0, align = 1;
    static constexpr bool is_empty = false;
};
template <class T>
struct layout<T, decltype(void(sizeof(T)))> {
    static constexpr unsigned long long size = sizeof(T), align = alignof(T);
    static constexpr bool is_empty = __is_empty(T);
};

template <int K, class... Types>
struct nth {
    using type = void;
};
template <class First, class... Rest>
struct nth<0, First, Rest...> {
    using type = First;
};
template <int K, class First, class... Rest>
struct nth<K, First, Rest...> : nth<K - 1, Rest...> {};

template <int K, class Kernel>
struct parameter;
template <int K, class... Types>
struct parameter<K, void (*)(Types...)> : nth<K, Types...> {};

// A warptune::Input stands for a pointer to what it yields.
template <class T>
__device__ T& any();
template <class T>
__device__ const T* address_for(const T&);
template <class Input>
using as_pointer = decltype(address_for(any<Input>()[0]));

template <class Declared, class Inner, unsigned long long Size, unsigned long long Align,
          unsigned long long InnerSize, unsigned long long Offset, bool IsEmpty>
struct facts {};

template <class T, unsigned long long Offset = 0, class Inner = typename innermost<T>::type>
using describe = facts<typename bare<T>::type, typename underlying<Inner>::type, layout<T>::size,
                       layout<T>::align, layout<Inner>::size, Offset, layout<Inner>::is_empty>;

// Not a kernel, since those cannot be instantiated with private or unnamed types.
template <int Question, class Facts>
__device__ __noinline__ void show() {
    asm volatile("// %0" ::"n"(Question));
}

}  // namespace warptune_probe
