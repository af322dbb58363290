#ifndef WARPTUNE_SAME_TEXT
namespace warptune_macros {
// Of a text without its spaces.
struct Digest {
    unsigned long long value, scale;
};
constexpr Digest join(Digest left, Digest right) {
    return {left.value * right.scale + right.value, left.scale * right.scale};
}
constexpr Digest digest(const char* text, size_t size) {
    return size > 1       ? join(digest(text, size / 2), digest(text + size / 2, size - size / 2))
           : *text == ' ' ? Digest{0, 1}
                          : Digest{static_cast<unsigned char>(*text), 1000003};
}
}  // namespace warptune_macros
#define WARPTUNE_DIGEST(...) warptune_macros::digest(#__VA_ARGS__, sizeof(#__VA_ARGS__)).value
#define WARPTUNE_SAME_TEXT(now, tuned) (WARPTUNE_DIGEST(now) == WARPTUNE_DIGEST(tuned))
#endif
